#include "places.hpp"

namespace differential {

Places places(const Dims& shape, const Dims& strides, std::int64_t first) {
  Places all{first};
  for (int axis = 0; axis < shape.size(); ++axis) {
    Places longer;
    longer.reserve(all.size() * shape[axis]);
    for (const std::int64_t place : all) {
      for (std::int64_t i = 0; i < shape[axis]; ++i) longer.push_back(place + i * strides[axis]);
    }
    all = std::move(longer);
  }
  return all;
}

std::pair<Places, Places> lines_of(const Dims& shape, AxisSet axes) {
  Dims kept = shape;
  Dims folded = shape;
  for (int axis = 0; axis < shape.size(); ++axis) (fusemat::detail::contains(axes, axis) ? kept : folded)[axis] = 1;
  return {places(kept, row_major_strides(shape)), places(folded, row_major_strides(shape))};
}

std::vector<Cell> select(const Tensor& source, const Places& places, std::int64_t first) {
  std::vector<Cell> cells;
  cells.reserve(places.size());
  for (const std::int64_t place : places) cells.push_back(source.cells[first + place]);
  return cells;
}

}  // namespace differential
