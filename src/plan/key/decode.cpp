#include <bit>
#include <map>

#include "plan/key/format.hpp"
#include "plan/key/tape.hpp"

namespace fusemat::plan {
namespace {

class Reader {
 public:
  explicit Reader(Key key) : rest_(key) {}

  [[nodiscard]] Key rest() const { return rest_; }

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

void read_attribute(Reader& reader, const Graph& graph, Value& value) {
  switch (value.op) {
    case Op::Data:
      if (!value.foreign) break;
      value.alignment = reader.next<int>();
      value.strides = reader.dims(value.shape.size());
      break;
    case Op::Const: value.word = reader.next<int>(); break;
    case Op::View:
    case Op::Paste:
      while (value.slices.size() < graph.operand(value, 0).shape.size()) {
        value.slices.push_back(
            {reader.next<int>(), reader.next(), reader.next(), reader.next<int>(), reader.next<int>()});
      }
      break;
    case Op::Reduce:
    case Op::Scan:
    case Op::Gather:
    case Op::Scatter:
      value.along = {reader.next<detail::AxisSet>(), reader.next<Fold>(), reader.next(),
                     reader.next<const detail::Indexing*>()};
      break;
    case Op::Call: value.function = reader.next<const detail::UserFunction*>(); break;
    default: break;
  }
}

Value read_value(Reader& reader, const Graph& graph) {
  const std::int64_t word = reader.next();
  const auto field = [&](int shift) { return static_cast<std::uint8_t>(word >> shift); };
  const auto has = [&](std::int64_t flags) { return (word & flags) != 0; };

  Value value;
  value.op = static_cast<Op>(field(header::op));
  value.type = static_cast<DType>(field(header::type));
  value.shape = reader.dims(field(header::rank));
  value.strides = row_major_strides(value.shape);
  for (int k = 0; k < field(header::operand_count); ++k) value.operands.push_back(graph.canonical(reader.next<int>()));
  value.mode = {has(header::fused) || value.operands.empty(), has(header::fast), has(header::inner)};
  value.output = has(header::wanted | header::kept);
  value.wanted = has(header::wanted);
  value.assigned = has(header::assigned);
  value.dying = has(header::dying);
  value.in_place = has(header::in_place);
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
  Decoded decoded;
  decoded.narrow_index_limit = reader.next();

  Graph& graph = decoded.graph;
  std::map<std::vector<std::int64_t>, ValueId> seen;
  while (!reader.rest().empty()) {
    const Key start = reader.rest();
    Value value = read_value(reader, graph);
    if (value.op != Op::Data) {  // also with fusion off, or a formula kept in `auto` would run once for each use
      std::vector<std::int64_t> words(start.data(), start.data() + (start.size() - reader.rest().size()));
      words.front() &= ~header::fate;
      std::ranges::copy(value.operands, words.begin() + 1 + value.shape.size());
      if (const auto [twin, is_new] = seen.try_emplace(std::move(words), graph.size()); !is_new) {
        value.same_as = twin->second;
        Value& first = graph[value.same_as];
        first.output = first.output || value.output;
        first.wanted = first.wanted || value.wanted;
        first.assigned = first.assigned || value.assigned;
      }
    }
    graph.values.push_back(std::move(value));
  }
  return decoded;
}

}  // namespace fusemat::plan
