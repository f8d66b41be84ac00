#include "jit/kernel.hpp"
#include "plan/passes/passes.hpp"
#include "plan/passes/rewriter.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {
namespace {

/// How many lines have their elements side by side, such as the coordinates of points.
std::int64_t interleaved_lines(const Dims& shape, int axis) { return row_major_strides(shape)[axis]; }

/// 0 to leave the scan whole.
std::int64_t chunk_for(const Dims& shape, int axis) {
  const std::int64_t length = shape[axis];
  const std::int64_t lines = element_count(shape) / length;
  const bool of_rows = interleaved_lines(shape, axis) == 1;
  const std::int64_t shortest = of_rows ? tuning::row_chunk : tuning::shortest_column_chunk;
  const std::int64_t enough_lines = of_rows ? tuning::enough_scanned_rows : tuning::column_chunks / 2;
  if (lines >= enough_lines || length <= tuning::fewest_chunks * shortest) return 0;
  return of_rows ? shortest : std::max(shortest, element_count(shape) / tuning::column_chunks);
}

ValueId scanned(Rewriter& graph, Fold fold, ValueId source, int axis);

/// A scan in chunks, each of which starts from the scan of the totals before it.
class ChunkedScan {
 public:
  ChunkedScan(Rewriter& graph, Fold fold, ValueId source, int axis, std::int64_t chunk)
      : graph_(graph),
        fold_(fold),
        source_(source),
        shape_(graph[source].shape),
        axis_(axis),
        chunk_(chunk),
        earlier_((shape_[axis] - 1) / chunk),
        chunks_(graph.cut(source, axis, earlier_, chunk)),
        ends_(scanned(graph, fold, graph.reduce(fold, chunks_, axis + 1), axis)) {}

  ValueId write() {
    const DType type = graph_[source_].type;
    const ValueId running = graph_.step({.op = Op::Scan,
                                         .type = type,
                                         .shape = shape_,
                                         .operands = {source_, starts()},
                                         .along = {1U << axis_, fold_},
                                         .chunk = chunk_});
    return fold_ == Fold::Sum && kind_of(type) == detail::Kind::Float ? meeting_ends(running) : running;
  }

 private:
  [[nodiscard]] Dims with_axis(const Dims& extents) const { return replace_axis(shape_, axis_, extents); }

  /// What each chunk goes on from. For the first, that is the identity of the fold.
  ValueId starts() {
    const DType type = graph_[source_].type;
    const ValueId padded = graph_.pad(ends_, axis_, 1, 0, multiplies(fold_) || fold_ == Fold::Min ? 1 : 0);
    if (!is_among(fold_, Fold::Min, Fold::Max) || type == DType::Bool) return padded;
    // Literals are whole numbers, but their quotient can be an infinity, which saturates on its way to an integer.
    const ValueId infinity = graph_.apply(
        Op::Divide, {graph_.literal(fold_ == Fold::Min ? 1 : -1, DType::Float32), graph_.literal(0, DType::Float32)});
    const ValueId is_first =
        graph_.apply(Op::Equal, {graph_.positions(axis_, with_axis({earlier_ + 1})), graph_.literal(0, DType::Int64)});
    return graph_.apply(Op::Where, {is_first, graph_.cast(infinity, type), padded});
  }

  /// `values`, which broadcasts to whole chunks, at each element of the source.
  ValueId at_elements(ValueId values) {
    const ValueId whole = graph_.broadcast(values, with_axis({earlier_ + 1, chunk_}));
    return graph_.slice(graph_.reshape(whole, with_axis({(earlier_ + 1) * chunk_})), axis_, 0, shape_[axis_]);
  }

  /// The value of each chunk at its elements, with `last` in the chunk that nothing follows.
  ValueId spread(ValueId of_chunks, std::int64_t last) {
    return at_elements(graph_.reshape(graph_.pad(of_chunks, axis_, 0, 1, last), with_axis({earlier_ + 1, 1})));
  }

  /// A chunk's total was summed in another order than its elements, so the next chunk may start a rounding error away
  /// from where this one ends. An element after which no term is negative is therefore held below that start, and one
  /// after which none is positive above it.
  ValueId meeting_ends(ValueId running) {
    const Dims along_chunk = replace_axis(Dims::filled(shape_.size() + 1, 1), axis_ + 1, {chunk_});
    const ValueId place = graph_.cast(graph_.positions(axis_ + 1, along_chunk), DType::Int32);
    const ValueId zero = graph_.literal(0, graph_[source_].type);
    const ValueId end = spread(ends_, 0);
    for (const auto& [against, past] : {std::pair{Op::Less, Op::Greater}, {Op::Greater, Op::Less}}) {
      const ValueId goes_against = graph_.cast(graph_.apply(against, {chunks_, zero}), DType::Int32);
      const ValueId last = graph_.reduce(Fold::Max, graph_.apply(Op::Multiply, {goes_against, place}), axis_ + 1);
      const ValueId is_after = graph_.apply(Op::GreaterEqual, {at_elements(place), spread(last, chunk_)});
      const ValueId overshoots = graph_.apply(Op::LogicalAnd, {is_after, graph_.apply(past, {running, end})});
      running = graph_.apply(Op::Where, {overshoots, end, running});
    }
    return running;
  }

  Rewriter& graph_;
  Fold fold_;
  ValueId source_;
  Dims shape_;
  int axis_;
  std::int64_t chunk_;
  std::int64_t earlier_;  ///< how many chunks come before the last
  ValueId chunks_;        ///< those, along an axis of their own
  ValueId ends_;          ///< the scan at the end of each
};

ValueId scanned(Rewriter& graph, Fold fold, ValueId source, int axis) {
  const Value& terms = graph[source];
  if (const std::int64_t chunk = chunk_for(terms.shape, axis); chunk != 0) {
    return ChunkedScan(graph, fold, source, axis, chunk).write();
  }
  return graph.step(
      {.op = Op::Scan, .type = terms.type, .shape = terms.shape, .operands = {source}, .along = {1U << axis, fold}});
}

bool can_link(const Value& scan) {
  const std::int64_t lines = interleaved_lines(scan.shape, scan.axis());
  return lines <= tuning::most_linked_lines && 4 * lines * size_of(scan.type) <= tuning::linked_bytes_of_points &&
         lines * scan.shape[scan.axis()] > tuning::fewest_chunks * tuning::row_chunk;
}

/// The bytes, up to those of a register, of the widest elements that `graph` loads or stores many of.
int widest_moved(const Graph& graph) {
  int bytes = 1;
  for (const Value& value : graph.values) {
    if ((value.op == Op::Data || value.output) && value.size() > tuning::row_chunk)
      bytes = std::max(bytes, std::min(4, size_of(value.type)));
  }
  return bytes;
}

/// The zeros in which the blocks of so many rows tell each other their totals, which are `lines` of `type`.
ValueId board_for(Rewriter& graph, DType type, int lines, std::int64_t rows, std::int64_t blocks_each) {
  return graph.literal(0, DType::UInt64, {lines * jit::board_words(type, rows, blocks_each)});
}

/// One pass, in which a block takes each chunk of a row. Lines that are interleaved make one row. Narrow elements of a
/// single line share registers, unless they are made from or into `widest` ones.
ValueId linked(Rewriter& graph, const Value& scan, int widest) {
  const auto lines = static_cast<int>(interleaved_lines(scan.shape, scan.axis()));
  const std::int64_t length = lines * scan.shape[scan.axis()];
  const std::int64_t rows = scan.size() / length;
  const int bytes = std::max(size_of(scan.type), lines > 1 ? 4 : widest);
  const int points =
      lines > 1 ? tuning::linked_bytes_of_points / (4 * lines * bytes) * 4 : tuning::linked_bytes / bytes;

  Definition chunks = scan;
  if (lines > 1) {
    chunks.shape = {rows, length};
    chunks.along.axes = 1U << 1;
  }
  chunks.chunk = std::int64_t{points} * lines * tuning::block_threads;
  chunks.links = true;
  chunks.interleaved = lines;
  chunks.operands = {graph.reshape(scan.operands[0], chunks.shape),
                     board_for(graph, scan.type, lines, rows, ceil_div(length, chunks.chunk))};
  return graph.reshape(graph.step(std::move(chunks)), scan.shape);
}

/// Likewise for a packing, each of whose elements gets the flag of its row. A thread's flags must fit a register.
ValueId linked_packing(Rewriter& graph, Definition packing) {
  const Value rows = graph[packing.operands[0]];
  const std::int64_t count = rows.shape[0];
  const auto row = static_cast<int>(rows.size() / count);
  const int bytes = rows.op == Op::Iota ? 1 : size_of(rows.type);  // positions need not be held
  const int elements = std::min(32, tuning::linked_bytes / bytes);
  const ValueId flags = graph.broadcast(graph.reshape(packing.operands[1], {count, 1}), {count, row});

  packing.chunk = std::int64_t{elements / row} * row * tuning::packing_threads;
  packing.links = true;
  packing.interleaved = row;
  packing.operands = {graph.reshape(packing.operands[0], {rows.size()}),
                      board_for(graph, DType::Int32, 1, 1, ceil_div(rows.size(), packing.chunk)),
                      graph.reshape(flags, {rows.size()})};
  return graph.step(std::move(packing));
}

}  // namespace

Graph cut_scans(Graph graph, const jit::Target& target) {
  int widest = 0;  // once there is a long scan
  const auto is_long = [&](const Graph& old, ValueId id) {
    const Value& scan = old[id];
    if (scan.op != Op::Scan || (!scan.packs() && chunk_for(scan.shape, scan.axis()) == 0)) return false;
    if (widest == 0) widest = widest_moved(old);
    return true;
  };
  return Rewriter::rewrite(std::move(graph), is_long, [&](Rewriter& rewriter, const Value& scan) {
    if (scan.packs()) return linked_packing(rewriter, scan);
    if (target.is_gpu() && can_link(scan)) return linked(rewriter, scan, widest);
    return scanned(rewriter, scan.along.fold, scan.operands[0], scan.axis());
  });
}

}  // namespace fusemat::plan
