#include <bit>

#include "plan/graph_builder.hpp"
#include "plan/key/format.hpp"
#include "plan/key/tape.hpp"

namespace fusemat::plan {
namespace {

class Reader {
 public:
  explicit Reader(Key key) : rest_(key) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  template <class T = std::int64_t>
  T next() {
    const std::int64_t word = rest_.front();
    rest_ = rest_.subspan(1);
    if constexpr (std::is_pointer_v<T>) {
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

 private:
  Key rest_;
};

void read_attribute(Reader& reader, const GraphBuilder& graph, Value& value) {
  switch (value.op) {
    case Op::Data:
      if (!value.foreign) break;
      value.alignment = reader.next<int>();
      value.strides = reader.dims(value.shape.size());
      break;
    case Op::Const: value.word = reader.next<int>(); break;
    case Op::View:
    case Op::Wrap:
    case Op::Clamp:
    case Op::Mirror:
    case Op::Paste:
      while (value.slices.size() < graph[value.operands[0]].shape.size()) {
        value.slices.push_back(
            {reader.next<int>(), reader.next(), reader.next(), reader.next<int>(), reader.next<int>()});
      }
      break;
    case Op::Reduce:
    case Op::Scan:
    case Op::Gather:
    case Op::Scatter:
      value.along = {reader.next<detail::AxisSet>(), reader.next<Fold>(), reader.next<const detail::Indexing*>()};
      break;
    case Op::Call: value.function = reader.next<const detail::UserFunction*>(); break;
    case Op::Routine:
      value.use.routine = reader.next<const routines::Routine*>();
      for (std::int64_t& option : value.use.options) option = reader.next();
      break;
    case Op::Result: value.result = reader.next<int>(); break;
    default: break;
  }
}

Value read_value(Reader& reader, const GraphBuilder& graph, const std::vector<ValueId>& of_node) {
  const std::int64_t word = reader.next();
  const auto field = [&](int shift) { return static_cast<std::uint8_t>(word >> shift); };
  const auto has = [&](std::int64_t flags) { return (word & flags) != 0; };

  Value value({.op = static_cast<Op>(field(header::op)),
               .type = static_cast<DType>(field(header::type)),
               .shape = reader.dims(field(header::rank))});
  for (int k = 0; k < field(header::operand_count); ++k) value.operands.push_back(of_node[reader.next()]);
  value.mode = {has(header::fused) || value.operands.empty(), has(header::fast), has(header::inner)};
  value.recorded = true;
  value.output = has(header::wanted | header::kept);
  value.wanted = has(header::wanted);
  value.assigned = has(header::assigned);
  value.dying = has(header::dying);
  value.writes = has(header::writes);
  value.through = has(header::through);
  value.foreign = has(header::foreign);
  value.zero = has(header::zero);
  read_attribute(reader, graph, value);
  return value;
}

}  // namespace

Decoded decode(Key key) {
  Reader reader(key.subspan(2));
  const std::int64_t index_limit = reader.next();
  reader.next();  // `may_be_cut`
  GraphBuilder graph;
  std::vector<ValueId> of_node;
  while (!reader.done()) of_node.push_back(graph.add(read_value(reader, graph, of_node)));
  return {std::move(graph).finish(std::move(of_node)), index_limit};
}

}  // namespace fusemat::plan
