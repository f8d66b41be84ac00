// scan, iterate and iterate_while, against the plain loops that they stand for.

#include <array>
#include <complex>
#include <tuple>

#include "support/counts.hpp"
#include "support/expect.hpp"
#include "support/explanation.hpp"

using namespace fusemat;

namespace {

template <class T = float>
Matrix<T> samples(std::int64_t rows, std::int64_t cols) {
  return tabulate<T>({rows, cols}, [](std::int64_t k) { return k * 7919 % 101; });
}

const auto smooth = [](const auto& y, const auto& x) { return 0.5F * y + x; };

/// `scan(smooth, 0.F, x, ...)`, on the host.
template <class T>
Matrix<float> smoothed(const Matrix<T>& x, int along, bool from_end = false) {
  std::vector<float> y = cast<float>(x).to_vector();
  const std::int64_t stride = along == 0 ? x.cols() : 1;
  for (std::int64_t turn = 0; turn < x.size(); ++turn) {
    const std::int64_t k = from_end ? x.size() - 1 - turn : turn;
    const bool is_first = k / stride % x.shape(along) == (from_end ? x.shape(along) - 1 : 0);
    if (!is_first) y[k] += 0.5F * y[from_end ? k + stride : k - stride];
  }
  return from_host(y, x.shape());
}

}  // namespace

TEST_CASE("scan goes along either axis, either way, at any length") {
  for (const auto& [rows, cols] : {std::pair{1, 1}, {1, 70}, {37, 3}, {70, 64}, {33, 101}}) {
    const Matrix<float> x = samples(rows, cols);
    Expect expect;
    expect(scan(smooth, 0.F, x), smoothed(x, 1));
    expect(scan(smooth, 0.F, x, axis(0)), smoothed(x, 0));
    expect(scan(smooth, 0.F, x, backwards), smoothed(x, 1, true));
    expect(scan(smooth, 0.F, x, backwards, axis(0)), smoothed(x, 0, true));
  }
}

TEST_CASE("lines of any element size move whole") {
  const Matrix<std::uint8_t> bytes = samples<std::uint8_t>(40, 100);
  const Matrix<double> doubles = samples<double>(40, 100);
  const auto [a, b] = scan([](const auto& state, const auto& x,
                              const auto& z) { return std::pair{smooth(state.first, x), cast<bfloat16>(z)}; },
                           std::pair{0.F, bfloat16(0)}, bytes, doubles);
  static_assert(yields<float, decltype(a)> && yields<bfloat16, decltype(b)>);
  Expect expect;
  expect(a, smoothed(bytes, 1));
  expect(b, cast<bfloat16>(doubles));
}

TEST_CASE("what is around a scan fuses with it") {
  const Matrix<float> x = samples(50, 40);
  const Matrix<float> plain = smoothed(Matrix<float>(2 * x), 1);
  const auto in_one_kernel = [&](auto result, const auto& expected) {
    CHECK(peak_bytes_of([&] { CHECK(launches_of([&] { eval(result); }) == 1); }) < 4 * result.size() + 1024);
    check(result, expected);
  };
  in_one_kernel(Matrix<float>(scan(smooth, 0.F, 2 * x) - x), plain - x);
  in_one_kernel(Vector<float>(max(scan(smooth, 0.F, 2 * x), axis(1))), max(plain, axis(1)));
  in_one_kernel(Vector<float>(scan(smooth, 0.F, 2 * x)(all, -1)), plain(all, -1));
  in_one_kernel(Matrix<float>(scan(smooth, 0.F, 2 * x)(all, range(1, none, 3))), plain(all, range(1, none, 3)));
  Matrix<float> twice = scan(smooth, 0.F, scan(smooth, 0.F, 2 * x));
  in_one_kernel(std::move(twice), smoothed(plain, 1));
}

TEST_CASE("a scan's result can be used in any way") {
  const Fusion fusion{on_then_off()};
  const Matrix<float> x = samples(20, 20);
  const Matrix<float> forth = smoothed(x, 1);
  const Matrix<float> back = smoothed(x, 1, true);
  Expect expect;
  expect(scan(smooth, 0.F, x) + scan(smooth, 0.F, x, backwards), forth + back);
  expect(argmax(scan(smooth, 0.F, x, backwards), axis(1)), argmax(back, axis(1)));
  expect(max(scan(smooth, 0.F, x), axis(0)), max(forth, axis(0)));
  const Matrix<float> y = scan(smooth, 0.F, x);
  expect(y - min(y, axis(1), keep_dims) + transpose(y), forth - min(forth, axis(1), keep_dims) + transpose(forth));
  expect(scan([](const auto& top, const auto& next) { return max(top, next); }, min(x, axis(1)), x),
         cummax(x, axis(1)));
}

TEST_CASE("inputs and states may have shapes of their own") {
  const Array<float, 3> pairs = counting<float>({4, 3, 2});
  const Vector<float> steps{1, 2, 3, 4};
  const auto [time, total] =
      scan([](const auto& t, const auto& sum, auto pair,
              const auto& step) { return std::tuple{t + step, sum + pair(all, 1) - pair(all, 0) + t}; },
           std::tuple{Scalar<float>{}, zeros<float>(3)}, pairs, steps, axis(0));
  Expect expect;
  expect(time, {1, 3, 6, 10});
  expect(total, broadcast_to(Matrix<float>{{1}, {3}, {7}, {14}}, {4, 3}));
  const auto add = [](const Vector<float>& y, const Scalar<float>& x) { return y + x; };
  expect(scan(add, Vector<float>{0, 10}, steps, axis(0)), {{1, 11}, {3, 13}, {6, 16}, {10, 20}});
  expect(scan(add, Vector<float>{0, 10}, steps), {{1, 3, 6, 10}, {11, 13, 16, 20}});
}

TEST_CASE("a state takes the type and the shape that the body gives it") {
  const Vector<double> rates{1, 2};
  int calls = 0;
  const auto grown = iterate([&](const auto& s) { return ++calls, s + rates; }, 0, 3);
  static_assert(std::same_as<decltype(grown), const Vector<double>>);
  check(grown, {3, 6});
  CHECK(calls == 2);
  check(iterate([&](const auto& s) { return ++calls, s + rates; }, rates, 3), {4, 8});
  CHECK(calls == 3);
  CHECK_REFUSED(ValueError, "element-wise", iterate([&](const auto& s) { return s - mean(s) + rates; }, 0., 3));
}

TEST_CASE("all the states of a loop are computed once, whichever is read first") {
  const auto start = std::array{Vector<int>{0, 2}, Vector<int>{1, 1}};
  const auto [a, b] = iterate([](const auto& pair) { return std::tuple{pair[1], pair[0] + pair[1]}; }, start, 10);
  CHECK(launches_of([&, &a = a, &b = b] {
          CHECK(b.to_vector() == std::vector{89, 199});
          CHECK(a.to_vector() == std::vector{55, 123});
        }) == 1);
  CHECK(statements_in(explain(
            iterate([](const auto& x, const auto& y) { return std::pair{y, 2 * x}; }, std::pair{a, b}, 7).second)) ==
        "state0 = in0; state1 = in1; for 7 turns:; state0, state1 = state1, 2 * state0; out0 = state0; "
        "out1 = state1");
}

TEST_CASE("draws in a body are those of the plain loop") {
  for (const std::int64_t paths : {1, 6, 64}) {
    Random rng{7};
    Random plain_rng{7};
    const auto step = [paths](Random& own, const Vector<float>& s) -> Vector<float> {
      const Vector<float> shock = own.normal<float>(paths);
      const Matrix<float> jumps = own.uniform<float>({paths, 2});
      return s * exp(0.01F * shock) + jumps(all, 1) + cast<float>(Random{3}.integers(0, 3, paths));
    };
    Vector<float> plain = ones<float>(paths);
    for (int turn = 0; turn < 5; ++turn) eval(plain = step(plain_rng, plain));
    check(iterate([&](const auto& s) { return step(rng, s); }, ones<float>(paths), 5), plain);
    CHECK(rng.state() == plain_rng.state());
  }
}

TEST_CASE("a generator moves on by the limit, and not at all if the loop is refused") {
  Random rng{1};
  const auto walk = [&](const auto& x) { return x + rng.uniform<float>(8); };
  (void)iterate_while([](const auto& x) { return x < 1; }, walk, zeros<float>(8), 100);
  CHECK(rng.state().position == 200);
  check(iterate(walk, ones<float>(8), 0), ones<float>(8));
  CHECK_REFUSED(ValueError, "element-wise", iterate([&](const auto& x) { return flip(walk(x)); }, zeros<float>(8), 3));
  CHECK_REFUSED(ValueError, "same generator",
                iterate([&](const auto& x) { return x + rng.spawn().uniform(8); }, zeros<float>(8), 3));
  CHECK(rng.state().position == 200);
}

TEST_CASE("each element stops on its own, or at the limit") {
  const auto collatz = [](const auto& n, const auto& steps) {
    return std::tuple{where(n % 2 == 0, n / 2, 3 * n + 1), steps + 1};
  };
  const auto steps_within = [&](std::int64_t limit) {
    return std::get<1>(iterate_while([](const auto& n, const auto& /*steps*/) { return n > 1; }, collatz,
                                     std::tuple{Vector<int>{1, 2, 3, 27, 6}, 0}, limit));
  };
  Expect expect;
  expect(steps_within(INT64_MAX), {0, 1, 7, 111, 8});
  expect(steps_within(7), {0, 1, 7, 7, 7});
  expect(steps_within(0), zeros<int>(5));
}

TEST_CASE("a body looks up tables, and only an element that still runs can have a bad index") {
  const Vector<int> successor{1, 2, 3, 4};
  const Vector<int> weights{10, 20, 30, 40, 50};
  const Matrix<int> first{{0, 3}, {2, 4}};
  const auto follow = [&](const auto& node, const auto& cost) {
    return std::pair{take(successor, node), cost + weights(node)};
  };
  check(iterate_while([](const auto& node, const auto& /*cost*/) { return node < 4; }, follow, std::pair{first, 0}, 9)
            .second,
        {{100, 40}, {70, 0}});
  CHECK_REFUSED(IndexError, "of extent 4", iterate(follow, std::pair{first, 0}, 1).second.to_vector());
}

TEST_CASE("loops lie one inside another") {
  const Matrix<double> x = samples<double>(35, 19) + 1;
  Random rng{5};
  Random plain_rng{5};
  const auto step = [](Random& own, const auto& y, const auto& next) {
    const Vector<double> wanted = y + next;
    return iterate_while([&](const auto& root) { return abs(root * root - wanted) > 1e-3; },
                         [&](const auto& root) { return (root + wanted / root) / 2 + 1e-6 * own.uniform<double>(35); },
                         wanted, 30);
  };
  Matrix<double> plain = zeros_like(x);
  Vector<double> y = zeros<double>(35);
  for (int turn = 0; turn < x.cols(); ++turn) eval(plain(all, turn) = y = step(plain_rng, y, x(all, turn)));
  check(scan([&](const auto& state, const auto& next) { return step(rng, state, next); }, 0., x), plain);
  CHECK(rng.state() == plain_rng.state());
}

TEST_CASE("a loop reads spans as they are when it is written") {
  Vector<float> memory{1, 2};
  const Span<float, 1> span = memory.mutable_span();
  const auto [a, b] = iterate([&](const auto& x, const auto& y) { return std::pair{Vector<float>(x + span), y + x}; },
                              std::pair{span, 0.F}, 2);
  span = iterate([](const auto& x) { return x * x; }, span + 1, 2);
  Expect expect;
  expect(a, {3, 6});
  expect(b, {3, 6});
  expect(span, {16, 81});
}

TEST_CASE("empty loops") {
  Expect expect;
  expect(scan(smooth, 0.F, zeros<float>({3, 0})), zeros<float>({3, 0}));
  expect(scan(smooth, 0.F, zeros<float>({0, 3})), zeros<float>({0, 3}));
  const auto [x, turns] = iterate([](const auto& own, const auto& count) { return std::pair{own, count + 1}; },
                                  std::pair{Vector<float>{}, 0}, 4);
  expect(x, Vector<float>{});
  expect(turns, Scalar<int>(4));
}

TEST_CASE("a body that is not element-wise is refused") {
  const Matrix<float> m = samples(3, 3);
  const auto refused = [&](auto body) { CHECK_REFUSED(ValueError, "write a plain loop", iterate(body, m, 2)); };
  refused([](const auto& x) { return roll(x, 1, axis(0)); });
  refused([](const auto& x) { return transpose(x); });
  refused([](auto x) { return x - x(0); });
  refused([](const auto& x) { return x / sum(x); });
  refused([](const auto& x) { return matmul(x, x); });
  refused([](const auto& x) { return take(x, Vector<int>{2, 0, 1}, axis(0)); });
  refused([](const auto& x) { return scan(smooth, 0.F, x); });
  refused([](auto x) { return x * x(0, 0).item(); });
  CHECK_REFUSED(ValueError, "other elements",
                iterate([](auto x, const auto& top) { return std::pair{x, top + x(0, 0)}; }, std::pair{m, 0.F}, 2));

  Matrix<float> leaked;
  check(iterate([&](const auto& x) { return leaked = x + 1; }, m, 2), m + 2);
  CHECK_REFUSED(ValueError, "recorded once", leaked.to_vector());
  CHECK_REFUSED(ValueError, "another body", iterate([&](const auto& x) { return x + leaked; }, m, 2));
  CHECK_REFUSED(ValueError, "-1", iterate([](auto x) { return x; }, m, -1));
  CHECK_REFUSED(ShapeError, "{3, 3} and {2}",
                scan([](const auto& y, const auto& a, const auto& b) { return y + a + b; }, 0.F, m, ones<float>(2)));
  CHECK_REFUSED(ShapeError, "{2, 3}", iterate([](auto x) { return x(range(0, 2)); }, m, 2));
}

TEST_CASE("CheckFinite looks at a loop's result") {
  const CheckFinite checking{true};
  const auto square_it = [](const auto& x) { return x * x; };
  check(iterate(square_it, Vector<float>{2}, 2), {16});
  CHECK_REFUSED(FloatingPointError, "iterate", iterate(square_it, Vector<float>{2}, 9));
}
