#pragma once

#include "fusemat/detail/ops/reduce.hpp"
#include "ops/finite.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {

/// One call of a reducing function: its axes, checked against its source.
class Reduction {
 public:
  Reduction(const Ref& source, const Over& over, std::string_view what);

  [[nodiscard]] AxisSet axes() const { return axes_; }
  [[nodiscard]] const Dims& result_shape() const { return result_shape_; }
  /// How many elements fold into each result.
  [[nodiscard]] std::int64_t count() const { return count_; }

  /// Folds `value`, which has the shape of the source, to the shape that the caller asked for.
  [[nodiscard]] Ref fold(Fold how, Ref value, Mode mode = inner_mode()) const;
  /// Likewise, over axes that are not empty, to a shape that broadcasts against the source.
  [[nodiscard]] Ref fold_to_broadcast(Fold how, Ref value) const {
    return reduce(how, std::move(value), axes_, inner_mode());
  }

  [[nodiscard]] Ref finish(Ref folded) const { return checked_(reshape(std::move(folded), result_shape_)); }

  /// A result that is `value` everywhere, as one over an empty axis is.
  [[nodiscard]] Ref finish_with(const Number& value, DType type) const;

 private:
  std::string_view what_;
  FiniteCheck checked_;
  std::optional<Device> device_;
  AxisSet axes_;
  std::int64_t count_;
  Folded folded_;
  Dims result_shape_;
};

}  // namespace fusemat::detail::ops
