#include "fusemat/detail/ops/access.hpp"
#include "fusemat/detail/ops/arrange.hpp"
#include "fusemat/detail/ops/order.hpp"
#include "queries.hpp"

namespace differential {
namespace {

namespace fd = fusemat::detail;

fd::ops::Over over_axes(const Statement& statement) {
  Dims axes;
  for (int axis = 0; axis < fd::max_rank; ++axis) {
    if (fd::contains(statement.axes, axis)) axes.push_back(axis);
  }
  return {axes};
}

/// With ones after it, up to the statement's shape.
fd::Ref padded_for(const Statement& statement, fd::Ref value) {
  fd::ops::Margins margins{Dims::filled(statement.shape.size(), 0), Dims::filled(statement.shape.size(), 0)};
  margins.after[statement.axis] = statement.shape[statement.axis] - value->shape[statement.axis];
  return fd::ops::pad(std::move(value), margins, fd::Number(true));
}

fd::Ref through_mask(fd::Ref source, fd::Ref mask, int first_axis) {
  std::vector<fd::Subscript> subscripts(first_axis + mask->shape.size(), fd::Subscript(fusemat::all));
  for (std::size_t k = first_axis; k < subscripts.size(); ++k) subscripts[k].by_array = true;
  return fd::ops::subscript(std::move(source), subscripts, {std::move(mask)});
}

}  // namespace

fd::Ref ask_library(const Statement& s, fd::Ref source, fd::Ref other) {
  switch (s.query) {
    case Query::TopK: {
      const fd::ops::Paired top = fd::ops::top_k(source, s.shape[s.axis], {s.axis, !sorts_down(s.fold)});
      return sorts_places(s.fold) ? top.others : top.values;
    }
    case Query::Median: return fd::ops::median(std::move(source), over_axes(s));
    case Query::NanMedian: return fd::ops::nanmedian(std::move(source), over_axes(s));
    case Query::Quantiles: return fd::ops::quantiles(std::move(source), shares_of(s), over_axes(s));
    case Query::Unique: return padded_for(s, fd::ops::unique(std::move(source)));
    case Query::UniqueCounts: return padded_for(s, fd::ops::unique_counts(std::move(source)).others);
    case Query::UniqueInverse: return fd::ops::unique_inverse(std::move(source)).others;
    case Query::IsIn: return fd::ops::isin(source, std::move(other));
    case Query::Nonzero: return padded_for(s, fd::ops::nonzero(std::move(source)));
    case Query::Compress: return padded_for(s, fd::ops::compress(std::move(other), std::move(source), s.axis));
    default: return padded_for(s, through_mask(std::move(source), std::move(other), s.axis));
  }
}

}  // namespace differential
