// Simulations as people write them. Each runs as a plain loop, and must equal its unfused steps on the CPU bit for bit.

#include "devices/backend.hpp"
#include "support/counts.hpp"
#include "support/driver.hpp"
#include "support/expect.hpp"

using namespace fusemat;

namespace {

constexpr auto lo = range(none, -2), mid = range(1, -1), hi = range(2, none);

/// Rows enough for a grid of `columns` to be walked down, and few enough to be cut into tiles.
std::array<std::int64_t, 2> row_counts(std::int64_t columns) {
  return {std::int64_t{16384} * devices::backend(current_device()).target().multiprocessors / columns + 37, 45};
}

template <class T, std::size_t Rank>
Array<T, Rank> noise(const std::int64_t (&shape)[Rank], std::uint64_t seed) {
  return eval(cast<T>(Random{seed}.uniform<float>(std::to_array(shape)) * (std::is_integral_v<T> ? 2 : 1)));
}

/// Runs `step(turn, arrays...)` on both devices, and gives the launches of the plain loop.
template <class Step, class... Arrays>
std::int64_t launches_of_loop(int turns, const Step& step, Arrays... arrays) {
  std::tuple expected{eval(to_device(arrays, Device::cpu()))...};
  for (int turn = 0; turn < turns; ++turn) {
    const UseDevice cpu(Device::cpu());
    std::apply([&](auto&... each) { step(turn, each...), eval(each...); }, expected);
  }
  const std::int64_t launches = launches_of([&] {
    for (int turn = 0; turn < turns; ++turn) step(turn, arrays...);
    eval(arrays...);
  });
  std::apply(
      [&](const auto&... each) {
        CHECK(std::vector{(arrays.to_vector() == each.to_vector())...} == std::vector(sizeof...(arrays), true));
      },
      expected);
  return launches;
}

template <class A>
auto around(const A& u) {
  return u(lo, mid) + u(hi, mid) + u(mid, lo) + u(mid, hi);
}

template <class A>
void copy_edges(A& u) {
  u(0) = u(1);
  u(-1) = u(-2);
  u(all, 0) = u(all, 1);
  u(all, -1) = u(all, -2);
}

void check_at_most(std::int64_t launches, std::int64_t most) {
  if (on_gpu()) CHECK(launches <= most);
}

}  // namespace

TEST_CASE("a wave with copied edges, a source and a recorded row") {
  for (const std::int64_t rows : row_counts(252)) {
    const Matrix<float> speed = noise<float>({rows, 252}, 1);
    const Vector<float> pulse = noise<float>({4}, 2);
    const auto step = [&](int turn, Matrix<float>& old, Matrix<float>& u, const Matrix<float>& c,
                          const Vector<float>& source, Matrix<float>& trace) {
      old(mid, mid) = 2 * u(mid, mid) - old(mid, mid) + 0.1f * c(mid, mid) * (around(u) - 4 * u(mid, mid));
      old(20, 124) += source(turn);
      copy_edges(old);
      trace(turn) = old(8);
      std::swap(old, u);
    };
    check_at_most(launches_of_loop(4, step, noise<float>({rows, 252}, 3), noise<float>({rows, 252}, 4), speed, pulse,
                                   noise<float>({4, 252}, 5)),
                  2 + 4);
  }
}

TEST_CASE("a relaxation in double that records its largest change") {
  for (const std::int64_t rows : row_counts(131)) {
    const auto step = [](int turn, Matrix<double>& u, const Matrix<double>& source, Vector<double>& history) {
      Matrix<double> next = u;
      next(mid, mid) = 0.25 * (around(u) - source(mid, mid));
      copy_edges(next);
      history(turn) = max(abs(next - u));
      u = next;
    };
    check_at_most(
        launches_of_loop(4, step, noise<double>({rows, 131}, 1), noise<double>({rows, 131}, 2), noise<double>({4}, 3)),
        2 + 4);
  }
}

TEST_CASE("two fields that wrap round") {
  const auto step = [](int, Matrix<float>& u, Matrix<float>& v) {
    const auto spread = [](const Matrix<float>& a) -> Matrix<float> {
      return roll(a, 1, axis(0)) + roll(a, -1, axis(0)) + roll(a, 1, axis(1)) + roll(a, -1, axis(1)) - 4 * a;
    };
    const Matrix<float> reaction = u * v * v;
    u += 0.1f * (0.16f * spread(u) - reaction + 0.035f * (1 - u));
    v += 0.1f * (0.08f * spread(v) + reaction - 0.1f * v);
  };
  for (const std::int64_t columns : {128, 243}) {
    for (const std::int64_t rows : row_counts(columns)) {
      check_at_most(launches_of_loop(4, step, noise<float>({rows, columns}, 1), noise<float>({rows, columns}, 2)), 2);
    }
  }
}

TEST_CASE("every mode of padding is a shift") {
  for (const pad_mode mode : {pad_mode::edge, pad_mode::reflect, pad_mode::symmetric, pad_mode::wrap}) {
    const auto near = [&](int, Matrix<float>& u) { u = 0.25f * around(pad(u, 1, mode)); };
    const auto wide = [&](int, Matrix<float>& u) { u -= pad(u, 2, mode)(range(4, none), range(none, -4)); };
    const auto [many_rows, few_rows] = row_counts(220);
    check_at_most(launches_of_loop(4, near, noise<float>({many_rows, 220}, 1)), 2);
    check_at_most(launches_of_loop(3, wide, noise<float>({few_rows, 70}, 2)), 3);
  }
}

TEST_CASE("a line, with an absorbing end") {
  const auto step = [](int, Vector<double>& old, Vector<double>& u) {
    old(mid) = 2 * u(mid) - old(mid) + 0.5 * (u(lo) + u(hi) - 2 * u(mid));
    old(0) = u(1) + 0.3 * (old(1) - u(0));
    old(-1) = 0;
    std::swap(old, u);
  };
  for (const std::int64_t length : {33, 5001}) {
    check_at_most(launches_of_loop(6, step, noise<double>({length}, 1), noise<double>({length}, 2)), 2);
  }
}

TEST_CASE("three axes that wrap, or have walls") {
  using Box = Array<float, 3>;
  const std::int64_t planes = row_counts(3000)[0];
  const auto periodic = [](int, Box& u) {
    Box change = -6 * u;
    for (int k = 0; k < 3; ++k) change += roll(u, 1, axis(k)) + roll(u, -1, axis(k));
    u += 0.1f * change;
  };
  check_at_most(launches_of_loop(4, periodic, noise<float>({planes, 50, 124}, 1)), 2);

  const auto walled = [](int, Box& u) {
    u(mid, mid, mid) = 0.16f * (u(lo, mid, mid) + u(hi, mid, mid) + u(mid, lo, mid) + u(mid, hi, mid) +
                                u(mid, mid, lo) + u(mid, mid, hi));
    u(0) = 1;
    u(all, 0) = u(all, 1);
    u(all, all, -1) = u(all, all, -2);
  };
  check_at_most(launches_of_loop(4, walled, noise<float>({planes, 61, 55}, 2)), 2);
}

TEST_CASE("a batch, and channels after the grid") {
  using Stack = Array<float, 3>;
  const auto batched = [](int, Stack& u) {
    u(all, mid, mid) = 0.25f * (u(all, lo, mid) + u(all, hi, mid) + u(all, mid, lo) + u(all, mid, hi));
  };
  const auto coloured = [](int, Stack& u) { u(mid, mid) = 0.25f * around(u); };
  for (const std::int64_t rows : row_counts(100)) {
    check_at_most(launches_of_loop(4, batched, noise<float>({3, rows, 100}, 1)), 2);
    check_at_most(launches_of_loop(4, coloured, noise<float>({rows, 100, 3}, 2)), 2);
  }
}

TEST_CASE("channels that mix and then stream apart") {
  const auto step = [](int, Array<int, 3>& f) {
    const Matrix<int> density = cast<int>(sum(f, axis(0)));
    std::vector<Matrix<int>> moved;
    for (int q = 0; q < 4; ++q) moved.push_back(roll(density % 7 + q * f(q), q < 2 ? 1 : -1, axis(q % 2)));
    f = stack(moved, axis(0));
  };
  for (const std::int64_t rows : row_counts(96))
    check_at_most(launches_of_loop(4, step, noise<int>({4, rows, 96}, 1)), 2);
}

TEST_CASE("staggered fields of three shapes") {
  const auto step = [](int turn, Matrix<float>& ex, Matrix<float>& ey, Matrix<float>& hz) {
    const auto first = range(none, -1), rest = range(1, none);
    ey(mid, all) -= 0.5f * (hz(rest, all) - hz(first, all));
    ey(0, all) = static_cast<float>(turn);
    ex(all, mid) -= 0.5f * (hz(all, rest) - hz(all, first));
    hz -= 0.7f * (ex(all, rest) - ex(all, first) + ey(rest, all) - ey(first, all));
  };
  for (const std::int64_t rows : row_counts(119)) {
    check_at_most(launches_of_loop(4, step, noise<float>({rows, 120}, 1), noise<float>({rows + 1, 119}, 2),
                                   noise<float>({rows, 119}, 3)),
                  2);
  }
}

TEST_CASE("an automaton on bytes, with its population counted") {
  using Cells = Matrix<std::uint8_t>;
  const auto step = [](int turn, Cells& cells, Vector<std::int64_t>& alive) {
    const Cells rows = cells + roll(cells, 1, axis(0)) + roll(cells, -1, axis(0));
    const Cells near = rows + roll(rows, 1, axis(1)) + roll(rows, -1, axis(1));
    cells = cast<std::uint8_t>((near == 3) | ((near == 4) & (cells == 1)));
    alive(turn) = count_nonzero(cells);
  };
  for (const std::int64_t rows : row_counts(201)) {
    check_at_most(launches_of_loop(4, step, noise<std::uint8_t>({rows, 201}, 1), noise<std::int64_t>({4}, 2)), 2 + 4);
  }
}

TEST_CASE("the CPU sweeps grids that outgrow its cache" * doctest::test_suite("host")) {
  const auto step = [](int turn, Matrix<float>& u, Matrix<float>& v, const Matrix<float>& gain, Matrix<float>& trace) {
    const Matrix<float> reaction = gain * u * v;
    u += 0.1f * (roll(u, 1, axis(1)) + roll(u, -1, axis(0)) - reaction);
    v(mid, mid) += 0.1f * (around(v) + reaction(mid, mid));
    v(all, 0) = v(all, 1);
    trace(turn) = v(all, 9);
    trace(turn, 0) = max(u);
  };
  const auto field = [](std::uint64_t seed) { return noise<float>({250, 1901}, seed); };
  CHECK(launches_of_loop(4, step, field(1), field(2), field(3), noise<float>({4, 250}, 4)) <= 2 + 2 * 4);
}

TEST_CASE("a user's function in a sweep sees only elements that exist") {
  const Function<float(float)> positive("positive", {"x"}, "while (!(x > 2)) {} return x;");
  const auto step = [&](int, Matrix<float>& u) {
    u(mid, mid) = positive(0.25f * around(u));
    copy_edges(u);
  };
  for (const std::int64_t rows : row_counts(150)) {
    check_at_most(launches_of_loop(4, step, eval(noise<float>({rows, 150}, 1) + 3)), 2);
  }
}
