#pragma once

// Time-stepping programs other than the heat equation, each as one step on its fields.

#include "formulas.hpp"

namespace bench::formulas {

using Fields = std::array<Matrix, 2>;

/// The interior of `a`, moved by at most one element each way.
inline auto shifted(const Matrix& a, int down, int right) {
  return a(range(1 + down, a.rows() - 1 + down), range(1 + right, a.cols() - 1 + right));
}

inline void wave_step(Fields& fields) {
  auto& [height, speed] = fields;
  speed(range(1, -1), range(1, -1)) += 0.2 * laplacian(height);
  height += speed;
}

inline void nine_point_step(Fields& fields) {
  Matrix& u = fields[0];
  auto corners = shifted(u, -1, -1) + shifted(u, -1, 1) + shifted(u, 1, -1) + shifted(u, 1, 1);
  u(range(1, -1), range(1, -1)) = 0.2 * sum_of_neighbours(u) + 0.05 * corners;
}

inline void blur_gradient_step(Fields& fields) {
  const Matrix image = pad(fields[0], 1);
  const Matrix blurred = pad(0.125 * sum_of_neighbours(image) + 0.5 * fields[0], 1);
  auto dx = shifted(blurred, 0, 1) - shifted(blurred, 0, -1);
  auto dy = shifted(blurred, 1, 0) - shifted(blurred, -1, 0);
  fields[0] = abs(dx) + abs(dy);
}

/// Gray and Scott's pair.
inline void reaction_diffusion_step(Fields& fields) {
  const auto [u, v] = fields;
  auto reaction = shifted(u, 0, 0) * shifted(v, 0, 0) * shifted(v, 0, 0);
  fields[0](range(1, -1), range(1, -1)) += 0.16 * laplacian(u) - 0.1 * reaction + 0.035 * (1 - shifted(u, 0, 0));
  fields[1](range(1, -1), range(1, -1)) += 0.08 * laplacian(v) + 0.1 * reaction - 0.1 * shifted(v, 0, 0);
}

struct Stencil {
  const char* name;
  void (*step)(Fields&);

  /// As a plain loop or, if `one_by_one`, with each step evaluated before the next is written.
  [[nodiscard]] Fields run(Fields fields, int steps, bool one_by_one) const {
    for (int turn = 0; turn < steps; ++turn) {
      step(fields);
      if (one_by_one) fm::eval(fields[0], fields[1]);
    }
    fm::eval(fields[0], fields[1]);
    return fields;
  }
};

inline constexpr std::array stencils{Stencil{"wave", wave_step}, Stencil{"nine_point", nine_point_step},
                                     Stencil{"blur_gradient", blur_gradient_step},
                                     Stencil{"reaction_diffusion", reaction_diffusion_step}};

}  // namespace bench::formulas
