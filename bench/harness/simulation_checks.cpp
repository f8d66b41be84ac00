#include <fmt/format.h>

#include <cmath>

#include "harness/box.hpp"
#include "harness/checks.hpp"
#include "harness/compare.hpp"

namespace bench::checks {
namespace {

/// Sets each place of `field` to `rule` of it, all from the old values.
template <class Rule>
void update(const Box& box, Field& field, Rule rule) {
  Field next = field;
  box.for_each([&](Place p) { next[p] = rule(p); });
  field = std::move(next);
}

/// Walls copy their neighbours, and so each holds what the nearest place inside does.
Place nearest_inside(const Box& box, Place p) {
  return {0, std::clamp<Index>(p[1], 1, box.extents[1] - 2), std::clamp<Index>(p[2], 1, box.extents[2] - 2)};
}

/// Takes a step for each of `changes`, and leaves the largest change of that step there.
Field relax(const Inputs& in, const Box& box, std::vector<double>& changes) {
  Field u(box, in[0]);
  const Field source(box, in[1]);
  for (double& change : changes) {
    update(box, u, [&](Place p) {
      const Place inner = nearest_inside(box, p);
      const double next = (u.sum_of_neighbours(inner, 2) - source[inner]) / 4;
      change = std::max(change, std::abs(next - u[p]));
      return next;
    });
  }
  return u;
}

void compare_relaxed(const Inputs& in, const Result& result, Index steps) {
  const auto run = [&](const Box& box) {
    std::vector<double> changes(steps);
    return Fields{relax(in, box, changes)};
  };
  compare_fields({Box::whole(in[0].shape), steps + 1, Ends::Walls, run, 1e-10}, {result});
}

}  // namespace

void wave_survey(const Inputs& in, const Results& results) {
  constexpr Index steps = 64;
  const Box grid = Box::whole(in[0].shape);
  const Place source{0, 100, (in[0].cols() + 1) / 2};
  const auto run = [&](const Box& box, Index count) {
    Field old(box, in[0]);
    Field u(box, in[1]);
    const Field speed(box, in[2]);
    for (Index step = 0; step < count; ++step) {
      update(box, old, [&, at_source = box.local(source)](Place place) {
        const Place p = nearest_inside(box, place);
        return 2 * u[p] - old[p] + 0.1 * speed[p] * u.laplacian(p, 2) + (p == at_source ? in[3](step) : 0);
      });
      std::swap(old, u);
    }
    return Fields{old, u};
  };
  constexpr double tolerance = 1e-2;  // the field grows to about 50, and so do its rounding errors with each step
  compare_fields({grid, steps + 1, Ends::Walls, [&](const Box& box) { return run(box, steps); }, tolerance},
                 {results.at(0), results.at(1)}, {source});
  const auto recorded = [&](Index i) {
    const Place place{0, 8, i % in[0].cols()};
    const Box box = grid.around(place, steps + 1, Ends::Walls);
    return run(box, i / in[0].cols() + 1)[1][box.local(place)];
  };
  compare(results.at(2), in[4].size(), recorded, {.steps = steps * steps * steps, .absolute = tolerance});
}

// The largest change depends on the whole grid, so a large one has only the first worked out. The rest cannot rise,
// since each change is a mean of earlier ones, nor fall below the mean change, which is a quarter of the mean source.
void relax_residual(const Inputs& in, const Results& results) {
  constexpr Index steps = 48;
  compare_relaxed(in, results.at(0), steps);
  const Result& history = results.at(1);
  expect_size(history, steps);
  std::vector<double> changes(std::clamp<Index>((1 << 24) / in[0].size(), 1, steps));
  relax(in, Box::whole(in[0].shape), changes);
  for (Index step = 0; step < steps; ++step) {
    const bool is_known = step < std::ssize(changes);
    const double expected = is_known ? changes[step] : std::clamp(history.at(step), 0.24, history.at(step - 1));
    expect_near(fmt::format("the change in step {}", step), history.at(step), expected, 1e-10);
  }
}

void relax_small(const Inputs& in, const Results& results) { compare_relaxed(in, results.at(0), 500); }

void gray_scott(const Inputs& in, const Results& results) {
  constexpr Index steps = 40;
  const auto run = [&](const Box& box) {
    Field u(box, in[0]);
    Field v(box, in[1]);
    for (Index step = 0; step < steps; ++step) {
      Field reaction = u;
      box.for_each([&](Place p) { reaction[p] *= v[p] * v[p]; });
      update(box, u,
             [&](Place p) { return u[p] + 0.1 * (0.16 * u.laplacian(p, 2) - reaction[p] + 0.035 * (1 - u[p])); });
      update(box, v, [&](Place p) { return v[p] + 0.1 * (0.08 * v.laplacian(p, 2) + reaction[p] - 0.1 * v[p]); });
    }
    return Fields{u, v};
  };
  compare_fields({Box::whole(in[0].shape), steps, Ends::Periodic, run, 1e-5}, results);
}

void heat_periodic_3d(const Inputs& in, const Results& results) {
  constexpr Index steps = 16;
  const auto run = [&](const Box& box) {
    Field u(box, in[0]);
    for (Index step = 0; step < steps; ++step) update(box, u, [&](Place p) { return u[p] + 0.1 * u.laplacian(p, 3); });
    return Fields{u};
  };
  compare_fields({Box::whole(in[0].shape), steps, Ends::Periodic, run, 1e-5}, results);
}

void maxwell_3d(const Inputs& in, const Results& results) {
  constexpr Index steps = 12;
  const auto run = [&](const Box& box) {
    Fields f;
    for (const Input& input : in) f.emplace_back(box, input);
    const auto half_step = [&](int written, int read, int by) {
      const auto slope = [&](Place p, int of, int axis) { return f[read + of].beside(p, axis, by) - f[read + of][p]; };
      for (int i = 0; i < 3; ++i) {
        const int j = (i + 1) % 3;
        const int k = (i + 2) % 3;
        box.for_each([&](Place p) { f[written + i][p] -= 0.5 * (slope(p, k, j) - slope(p, j, k)); });
      }
    };
    for (Index step = 0; step < steps; ++step) {
      half_step(3, 0, 1);
      half_step(0, 3, -1);
    }
    return f;
  };
  compare_fields({Box::whole(in[0].shape), steps, Ends::Periodic, run}, results);
}

void lattice_gas(const Inputs& in, const Results& results) {
  constexpr Index steps = 12;
  constexpr std::array weights{4. / 9, 1. / 9, 1. / 36};
  const Box grid = Box::whole({in[0].shape[1], in[0].shape[2]});
  const auto step = [&](const Box& box, const Fields& f) {
    Fields next = f;
    box.for_each([&](Place p) {
      double density = 0;
      for (const Field& each : f) density += each[p];
      const double u = (f[6][p] + f[7][p] + f[8][p] - f[0][p] - f[1][p] - f[2][p]) / density;
      const double v = (f[2][p] + f[5][p] + f[8][p] - f[0][p] - f[3][p] - f[6][p]) / density;
      for (int q = 0; q < 9; ++q) {
        const int i = q / 3 - 1;
        const int j = q % 3 - 1;
        const double along = 3 * (i * u + j * v);
        const double settled =
            weights[i * i + j * j] * density * (1 + along + along * along / 2 - 1.5 * (u * u + v * v));
        next[q][f[q].moved(f[q].moved(p, 1, i), 2, j)] = f[q][p] + 0.8 * (settled - f[q][p]);
      }
    });
    return next;
  };
  const auto run = [&](const Box& box) {
    Fields f;
    for (int q = 0; q < 9; ++q) f.emplace_back(box, in[0], q * grid.size());
    for (Index turn = 0; turn < steps; ++turn) f = step(box, f);
    return f;
  };
  expect_size(results.at(0), in[0].size());
  Results planes;
  for (int q = 0; q < 9; ++q)
    planes.push_back({grid.size(), [&, q](Index i) { return results[0].at(q * grid.size() + i); }});
  compare_fields({grid, steps, Ends::Periodic, run}, planes);
}

void substitution(const Inputs& in, const Results& results) {
  const Index n = in[1].size();
  std::vector<double> x(n);
  for (Index k = 0; k < n; ++k) {
    double rest = in[1](k);
    for (Index j = 0; j < k; ++j) rest -= in[0].positive_definite(k, j) * x[j];
    x[k] = rest / in[0].positive_definite(k, k);
  }
  compare(results.at(0), n, [&](Index k) { return x[k]; }, {.relative = 0, .absolute = 1e-12 / static_cast<double>(n)});
}

void many_arrays(const Inputs& in, const Results& results) {
  for (std::size_t k = 0; k < in.size(); ++k)
    compare(results.at(k), in[k].size(), [&](Index i) { return 0.99 * in[k](i) + 0.5; });
}

}  // namespace bench::checks
