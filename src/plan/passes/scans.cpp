#include "jit/kernel.hpp"
#include "plan/passes/passes.hpp"
#include "plan/passes/rewriter.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {
namespace {

bool runs_along_rows(const Dims& shape, int axis) { return row_major_strides(shape)[axis] == 1; }

/// 0 to leave the scan whole.
std::int64_t chunk_for(const Dims& shape, int axis) {
  const std::int64_t length = shape[axis];
  const std::int64_t lines = element_count(shape) / length;
  const bool of_rows = runs_along_rows(shape, axis);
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

/// One pass, in which a block takes each chunk of a row.
ValueId linked(Rewriter& graph, const Value& scan) {
  const std::int64_t length = scan.shape[scan.axis()];
  Definition chunks = scan;
  chunks.chunk = tuning::linked_chunk_bytes / size_of(scan.type);
  chunks.links = true;
  const std::int64_t words = jit::board_words(scan.type, scan.size() / length, ceil_div(length, chunks.chunk));
  chunks.operands.push_back(graph.literal(0, DType::UInt64, {words}));
  return graph.step(std::move(chunks));
}

}  // namespace

Graph cut_scans(Graph graph, const jit::Target& target) {
  const auto is_long = [](const Graph& old, ValueId id) {
    return old[id].op == Op::Scan && chunk_for(old[id].shape, old[id].axis()) != 0;
  };
  return Rewriter::rewrite(std::move(graph), is_long, [&](Rewriter& rewriter, const Value& scan) {
    const bool of_rows = runs_along_rows(scan.shape, scan.axis());
    if (target.is_gpu() && of_rows && size_of(scan.type) >= tuning::narrowest_linked) return linked(rewriter, scan);
    return scanned(rewriter, scan.along.fold, scan.operands[0], scan.axis());
  });
}

}  // namespace fusemat::plan
