#include <bit>

#include "plan/graph_builder.hpp"
#include "plan/key/format.hpp"
#include "plan/key/loop_key.hpp"

namespace fusemat::plan {
namespace {

class Reader {
 public:
  /// Its words count from `first_word`. `hidden_values` counts those in the bodies of all loops.
  Reader(Key key, int first_word, ValueId& hidden_values)
      : rest_(key), first_word_(first_word), hidden_values_(hidden_values) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  template <class T = std::int64_t>
  T next() {
    const std::int64_t word = rest_.front();
    rest_ = rest_.subspan(1);
    if constexpr (std::is_pointer_v<T> || std::is_class_v<T>) {
      return std::bit_cast<T>(word);
    } else {
      return static_cast<T>(word);
    }
  }

  Dims dims(int count) {
    Dims dims;
    while (dims.size() < count) dims.push_back(next());
    return dims;
  }

  /// Or -1.
  int word() {
    const int own = next<int>();
    return own < 0 ? own : first_word_ + own;
  }

  /// For the key of the loop that comes next.
  Reader nested() {
    const int first_word = word();
    const auto length = next<std::size_t>();
    return {std::exchange(rest_, rest_.subspan(length)).first(length), first_word, hidden_values_};
  }

  ValueId number_hidden(ValueId count) { return std::exchange(hidden_values_, hidden_values_ + count); }

 private:
  Key rest_;
  int first_word_;
  ValueId& hidden_values_;
};

Decoded read_graph(Reader& reader);

void read_loop(Reader reader, Value& value) {
  Loop loop{.turns = reader.next(), .axis = reader.next<int>(), .backwards = reader.next<bool>()};
  value.result = reader.next<int>();
  loop.next.resize(reader.next<std::size_t>());
  for (ValueId& position : loop.next) position = reader.next<int>();
  loop.condition = reader.next<int>();
  loop.body = read_graph(reader).graph;
  const auto find = [&](ValueId& position) { position = position < 0 ? no_value : loop.body.of_node[position]; };
  std::ranges::for_each(loop.next, find);
  find(loop.condition);
  loop.first_hidden = reader.number_hidden(loop.body.size());
  value.loop = std::make_shared<const Loop>(std::move(loop));
}

Slice read_slice(Reader& reader) {
  const int axis = reader.next<int>();
  const bool is_late = axis >= Dims::capacity;
  const std::int64_t start = is_late ? reader.word() : reader.next();
  const std::int64_t step = reader.next();
  if (!is_late) return {axis, step, start};
  return {axis - late_pick, step, 0, static_cast<int>(start), reader.next<int>(), reader.word()};
}

void read_attribute(Reader& reader, const GraphBuilder& graph, Value& value) {
  switch (value.op) {
    case Op::Data:
      if (!value.foreign) break;
      value.alignment = reader.next<int>();
      value.strides = reader.dims(value.shape.size());
      break;
    case Op::Const: value.word = reader.word(); break;
    case Op::View:
    case Op::Wrap:
    case Op::Clamp:
    case Op::Mirror:
    case Op::Symmetric:
    case Op::Paste:
      while (value.slices.size() < graph[value.operands[0]].shape.size()) value.slices.push_back(read_slice(reader));
      break;
    case Op::Reduce:
    case Op::Scan:
    case Op::Order:
    case Op::Attend:
    case Op::Gather:
    case Op::Check:
    case Op::Scatter:
      value.along = {reader.next<detail::AxisSet>(), reader.next<Fold>(), reader.next<const detail::Indexing*>()};
      break;
    case Op::Call: value.function = reader.next<const detail::UserFunction*>(); break;
    case Op::Routine:
      value.use.routine = reader.next<const routines::Routine*>();
      for (std::int64_t& option : value.use.options) option = reader.next();
      break;
    case Op::Result:
    case Op::State: value.result = reader.next<int>(); break;
    case Op::Loop: read_loop(reader.nested(), value); break;
    case Op::Argument:
      value.result = reader.next<int>();
      value.along.axes = reader.next<detail::AxisSet>();
      break;
    default: break;
  }
}

Value read_value(Reader& reader, const GraphBuilder& graph, const std::vector<ValueId>& of_node) {
  const auto header = reader.next<Header>();
  const auto has = [&](std::uint32_t flags) { return (header.flags & flags) != 0; };

  Value value({.op = header.op, .type = header.type, .shape = reader.dims(header.rank)});
  for (int k = 0; k < header.operand_count; ++k) value.operands.push_back(of_node[reader.next()]);
  value.mode = {has(Header::Fused) || value.operands.empty(), has(Header::Fast), has(Header::Inner)};
  value.recorded = !has(Header::Spaced);
  value.output = has(Header::Wanted | Header::Kept);
  value.wanted = has(Header::Wanted);
  value.assigned = has(Header::Assigned);
  value.dying = has(Header::Dying);
  value.writes = has(Header::Writes);
  value.through = has(Header::Through);
  value.foreign = has(Header::Foreign);
  value.zero = has(Header::Zero);
  read_attribute(reader, graph, value);
  if (value.op == Op::View || value.op == Op::Paste) value.apart = reader.next<int>();
  if (has(Header::LateLengths)) {
    const int axes = graph[value.operands[0]].shape.size() + (value.op == Op::Routine ? 1 : 0);
    while (value.lengths.size() < axes) value.lengths.push_back(reader.next<int>());
  }
  return value;
}

Decoded read_graph(Reader& reader) {
  reader.dims(2);  // `device_of`
  const std::int64_t index_limit = reader.next();
  reader.next();  // `cutting_of`
  GraphBuilder graph;
  std::vector<ValueId> of_node;
  std::vector<ValueId> kept_by_node;
  while (!reader.done()) {
    Value value = read_value(reader, graph, of_node);
    const bool is_recorded = value.recorded;
    of_node.push_back(graph.add(std::move(value)));
    kept_by_node.push_back(is_recorded ? of_node.back() : no_value);
  }
  return {std::move(graph).finish(std::move(kept_by_node)), index_limit};
}

}  // namespace

Decoded decode(Key key) {
  ValueId hidden_values = first_hidden_value;
  Reader reader(key, 0, hidden_values);
  return read_graph(reader);
}

Loop decode(const detail::LoopNode& node) {
  ValueId hidden_values = first_hidden_value;
  Value value({});
  read_loop({node.key, 0, hidden_values}, value);
  return *value.loop;
}

}  // namespace fusemat::plan
