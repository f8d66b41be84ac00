// Elimination down each line, and substitution back up it.

#include "fusemat/detail/ops/recurrence.hpp"
#include "ops/loop_steps.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

constexpr std::string_view solving = "solve_tridiagonal";

class Diagonals {
 public:
  Diagonals(const Dims& shape, int axis, DType type) : shape_(shape), axis_(axis), type_(type) {}

  /// With every axis, and all of the one that is solved along. `unused` is the place that lies outside the matrix.
  [[nodiscard]] Ref along_axis(Ref diagonal, std::string_view name, std::optional<std::int64_t> unused = {}) const {
    const Dims given = diagonal->shape;
    const std::int64_t length = shape_[axis_];
    const Dims ones = Dims::filled(shape_.size(), 1);
    diagonal = cast_to(std::move(diagonal), type_);
    diagonal =
        given.size() == 1 ? reshape(diagonal, replace_axis(ones, axis_, given)) : with_rank(diagonal, ones.size());
    if (unused && diagonal->shape[axis_] == length - 1)
      diagonal = padded_with_zeros(std::move(diagonal), axis_, *unused == 0 ? 1 : 0, *unused == 0 ? 0 : 1);
    if (Dims both = shape_; !broadcast_into(both, diagonal->shape) || both != shape_) {
      fail<ShapeError>(solving, "the {} diagonal {} does not fit the right-hand side {} along axis {}", name,
                       shape_text(given), shape_text(shape_), axis_);
    }
    diagonal = broadcast_to(diagonal, replace_axis(diagonal->shape, axis_, {length}), solving);
    if (!unused) return diagonal;
    return step(Op::Where, step(Op::Equal, positions_along(axis_, ones.size(), length), *unused), 0, diagonal);
  }

 private:
  Dims shape_;
  int axis_;
  DType type_;
};

}  // namespace

Ref solve_tridiagonal(Ref lower, Ref middle, Ref upper, Ref right, DType type, std::int64_t axis) {
  const Dims shape = right->shape;
  const int along = checked_axis(axis, shape, solving);
  const Diagonals diagonals(shape, along, type);
  const std::vector rows{
      diagonals.along_axis(std::move(lower), "lower", 0), diagonals.along_axis(std::move(middle), "middle"),
      diagonals.along_axis(std::move(upper), "upper", shape[along] - 1), cast_to(std::move(right), type)};
  const auto zeros = [&](const Dims& whole) { return constant(type, {}, replace_axis(whole, along, {})); };

  const auto eliminate = [](std::span<const Ref> above, std::span<const Ref> row) {
    const Ref pivot = row[1] - row[0] * above[0];
    return std::vector{row[2] / pivot, (row[3] - row[0] * above[1]) / pivot};
  };
  const Dims of_matrices =
      broadcast_shapes(broadcast_shapes(rows[0]->shape, rows[1]->shape, solving), rows[2]->shape, solving);
  const std::vector reduced = looped(solving, eliminate, {zeros(of_matrices), zeros(shape)}, rows, {.axis = along});

  const auto substitute = [](std::span<const Ref> below, std::span<const Ref> row) {
    return std::vector{row[1] - row[0] * below[0]};
  };
  return looped(solving, substitute, {zeros(shape)}, reduced, {.axis = along, .backwards = true})[0];
}

}  // namespace fusemat::detail::ops
