#include "harness/box.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>

#include "harness/compare.hpp"

namespace bench::checks {
namespace {

/// Each way to be first, last or anywhere along each axis, and a few more anywhere.
std::vector<Place> telling_places(const Place& grid) {
  std::mt19937_64 generator;
  const auto along = [&](int axis, Index choice) {
    return choice == 0 ? 0 : choice == 1 ? grid[axis] - 1 : static_cast<Index>(generator() % grid[axis]);
  };
  std::vector<Place> places;
  Box::whole({grid[0] == 1 ? 1 : 3, 4, 4}).for_each([&](Place choice) {
    places.push_back({along(0, choice[0]), along(1, choice[1]), along(2, choice[2])});
  });
  return places;
}

}  // namespace

Box Box::whole(const Shape& shape) {
  Place grid{1, 1, 1};
  std::ranges::copy_backward(shape, grid.end());
  return {grid, {}, grid};
}

Box Box::around(Place centre, Index reach, Ends ends) const {
  Box box = *this;
  for (int axis = 0; axis < 3; ++axis) {
    // Boxes that would be much of the grid cost more, all together, than the whole does once.
    if (grid[axis] <= 4 * reach) continue;
    box.extents[axis] = 2 * reach + 1;
    box.origin[axis] = ends == Ends::Walls ? std::clamp<Index>(centre[axis] - reach, 0, grid[axis] - box.extents[axis])
                                           : (centre[axis] - reach + grid[axis]) % grid[axis];
  }
  return box;
}

Place Box::local(Place in_grid) const {
  for (int axis = 0; axis < 3; ++axis) in_grid[axis] = (in_grid[axis] - origin[axis] + grid[axis]) % grid[axis];
  return in_grid;
}

Index Box::position(Place in_box) const {
  Index position = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const Index along = origin[axis] + in_box[axis];
    position = position * grid[axis] + (along < grid[axis] ? along : along - grid[axis]);
  }
  return position;
}

Field::Field(const Box& box, const Input& input, Index first) : extents_(box.extents) {
  cells_.reserve(box.size());
  box.for_each([&](Place p) { cells_.push_back(input(first + box.position(p))); });
}

void compare_fields(const Model& model, const Results& results, std::vector<Place> more) {
  for (const Result& result : results) expect_size(result, model.grid.size());
  std::ranges::copy(telling_places(model.grid.extents), std::back_inserter(more));
  std::optional<Box> box;
  Fields fields;
  for (const Place& place : more) {
    if (const Box needed = model.grid.around(place, model.reach, model.ends); box != needed)
      fields = model.run(box.emplace(needed));
    for (std::size_t k = 0; k < fields.size(); ++k) {
      expect_near(fmt::format("field {} at ({})", k, fmt::join(place, ", ")),
                  results.at(k).at(model.grid.position(place)), fields[k][box->local(place)], model.tolerance);
    }
  }
}

}  // namespace bench::checks
