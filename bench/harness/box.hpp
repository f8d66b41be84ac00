#pragma once

// After some steps a cell depends only on the cells within some reach of it. So a check runs a simulation on a small
// box around each sample, as if that were the whole grid: what goes wrong at the sides of the box does not get there.

#include <array>

#include "harness/input.hpp"

namespace bench::checks {

/// Planes, rows and columns. A matrix has one plane.
using Place = std::array<Index, 3>;

enum class Ends : std::uint8_t { Walls, Periodic };

/// A part of a grid.
struct Box {
  Place grid, origin, extents;

  /// The whole of a grid of rank 2 or 3.
  static Box whole(const Shape& shape);
  /// The part of this whole grid within `reach` of `centre`.
  [[nodiscard]] Box around(Place centre, Index reach, Ends ends) const;

  [[nodiscard]] Index size() const { return extents[0] * extents[1] * extents[2]; }
  /// Where a place of the grid lies in the box, or beyond its extents.
  [[nodiscard]] Place local(Place in_grid) const;
  /// The row-major position in the grid of a place of the box.
  [[nodiscard]] Index position(Place in_box) const;

  template <class Visit>
  void for_each(Visit visit) const {
    for (Place p{}; p[0] < extents[0]; ++p[0]) {
      for (p[1] = 0; p[1] < extents[1]; ++p[1]) {
        for (p[2] = 0; p[2] < extents[2]; ++p[2]) visit(p);
      }
    }
  }

  friend bool operator==(const Box&, const Box&) = default;
};

/// A number for each place of a box.
class Field {
 public:
  /// That part of `input`, or of the grid that begins at position `first` of it.
  Field(const Box& box, const Input& input, Index first = 0);

  double& operator[](Place p) { return cells_[offset(p)]; }
  double operator[](Place p) const { return cells_[offset(p)]; }

  /// One place on along `axis`, or back if `by` is -1, going round the box.
  [[nodiscard]] double beside(Place p, int axis, int by) const { return (*this)[moved(p, axis, by)]; }
  [[nodiscard]] Place moved(Place p, int axis, int by) const {
    p[axis] += by;
    p[axis] += p[axis] < 0 ? extents_[axis] : p[axis] == extents_[axis] ? -extents_[axis] : 0;
    return p;
  }
  /// Over the last `rank` axes.
  [[nodiscard]] double sum_of_neighbours(Place p, int rank) const {
    double total = 0;
    for (int axis = 3 - rank; axis < 3; ++axis) total += beside(p, axis, -1) + beside(p, axis, 1);
    return total;
  }
  [[nodiscard]] double laplacian(Place p, int rank) const { return sum_of_neighbours(p, rank) - 2 * rank * (*this)[p]; }

 private:
  [[nodiscard]] Index offset(Place p) const { return (p[0] * extents_[1] + p[1]) * extents_[2] + p[2]; }

  Place extents_;
  std::vector<double> cells_;
};

using Fields = std::vector<Field>;

/// How to work out a simulation on the host.
struct Model {
  Box grid;
  Index reach;
  Ends ends;
  std::function<Fields(const Box&)> run;
  double tolerance = 1e-4;
};

/// Compares `results`, one for each field, at the corners, at some places on the edges and within, and at `more`.
void compare_fields(const Model& model, const Results& results, std::vector<Place> more = {});

}  // namespace bench::checks
