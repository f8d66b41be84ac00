// That `explain` reads like the program.

#include "graph/routine_nodes.hpp"
#include "support/expect.hpp"
#include "support/explanation.hpp"

using namespace fusemat;

TEST_CASE("explain gives the axes of reductions and scans") {
  const Matrix<float> x = named(counting<float>({6, 8}), "x");
  CHECK(statements_in(explain(softmax(x, axis(1)))) ==
        "t0 = exp(x - max(x, axis(1), keep_dims)); out0 = t0 / sum(t0, axis(1), keep_dims)");
  CHECK(statements_in(explain(sum(x))) == "out0 = sum(x)");
  CHECK(statements_in(explain(argmin(x, axis(0)))) == "out0 = argmin(x, axis(0))");
  CHECK(statements_in(explain(min(reshape(x, {2, 3, 8}), axes(0, 2)))) ==
        "out0 = min(reshape(x, {2, 3, 8}), axes(0, 2))");
  CHECK(statements_in(explain(cumsum(x, axis(-1)))) == "out0 = cumsum(x, axis(1))");
}

#define CHECK_SPELLED(...) CHECK(statements_in(explain(__VA_ARGS__)) == "out0 = " #__VA_ARGS__)

TEST_CASE("explain spells views, operators and gathers as they were written") {
  const Vector<float> a = named(counting<float>({100}), "a");
  const Vector<int> i = named(counting<int>({5}), "i");
  const Matrix<float> x = named(counting<float>({6, 6}), "x");
  const Matrix<int> j = named(counting<int>({6, 2}), "j");
  const Array<float, 3> c = named(counting<float>({4, 3, 4}), "c");
  CHECK_SPELLED(a(range(1, 100)) - a(range(0, 99)));
  CHECK_SPELLED(a(range(40, 59, 3)));
  CHECK_SPELLED(a(range(99, none, -1)));
  CHECK_SPELLED(a(range(70, 49, -2)));
  CHECK_SPELLED(x(all, 3) + x(4));
  CHECK_SPELLED(c(2, range(1, 3)));
  CHECK_SPELLED(a(all, new_axis) * a);
  CHECK_SPELLED(c(all, new_axis, all, 2));
  CHECK_SPELLED(transpose(x) - x);
  CHECK_SPELLED(transpose(c, axes(1, 2, 0)));
  CHECK_SPELLED(diagonal(x));
  CHECK_SPELLED(diagonal(c, 0, axes(0, 2)));
  CHECK_SPELLED(broadcast_to(x(2), {3, 6}));
  CHECK_SPELLED(broadcast_to(a(all, new_axis), {2, 100, 3}));
  CHECK_SPELLED(a - (a - 2) * -a);
  CHECK_SPELLED(where((a > 1) && !(a == 3), a, -0.5));
  CHECK_SPELLED((i << 2) ^ i % 3);
  CHECK_SPELLED(take(a, i));
  CHECK_SPELLED(take(x, i, axis(1)));
  CHECK_SPELLED(take_along_axis(x, j, axis(1)));
}

TEST_CASE("explain gives a late length as it is, and its bytes as a bound") {
  const Vector<float> v = named(counting<float>({100}), "v");
  const std::string text = explain(sum(v(range(3, 43))));
  CHECK(text.find("sum(v(range(3, 43)))") != std::string::npos);
  CHECK(text.find("moves  at most 260 bytes") != std::string::npos);
}

TEST_CASE("explain shows writes as statements") {
  const Vector<int> i = named(counting<int>({5}), "i");
  const auto after = [](const auto& write) {
    Matrix<int> m = named(counting<int>({8, 40}), "m");
    write(m);
    return statements_in(explain(m));
  };
  CHECK(after([](Matrix<int>& m) { m(5, range(10, 15)) = 7; }) == "out0 = move(m); out0(5, range(10, 15)) = 7");
  CHECK(after([&](Matrix<int>& m) { scatter_add(m, i, 2, axis(1)); }) ==
        "out0 = move(m); scatter_add(out0, i, 2, axis(1))");
  CHECK(after([&](Matrix<int>& m) { put(m, i, 2, axis(1)); }).ends_with("put(out0, i, 2, axis(1))"));
  CHECK(statements_in(explain(concatenate(i, i * 2))) ==
        "out0 = full({10}, 0); out0(range(0, 5)) = i; out0(range(5, 10)) = i * 2");

  const Vector<int> original = named(counting<int>({100}), "original");
  Vector<int> copy = original;
  copy(50) = 1;
  CHECK(statements_in(explain(copy)) == "out0 = original; out0(50) = 1");
}

TEST_CASE("explain shows a product as it was written, whether or not a library computes it") {
  const Matrix<float> x = named(counting<float>({6, 8}), "x");
  const Matrix<float> w = named(counting<float>({16, 8}), "w");
  const Vector<float> b = named(counting<float>({16}), "b");
  CHECK(statements_in(explain(tanh(matmul(x, transpose(w)) + b))) ==
        "temp0 = matmul(x, transpose(w)) + b; out0 = tanh(temp0)");
  const Matrix<int> m = named(counting<int>({4, 4}), "m");
  CHECK_SPELLED(matmul(m, m) + 1);
}

TEST_CASE("explain shows any library call by its name, with each of its results") {
  static constexpr routines::Routine factorise{
      .name = "factorise", .accepts = [](int, const routines::Strided&) { return true; }, .results = 3};
  const Matrix<float> a = named(counting<float>({4, 4}), "A");
  std::array operands{detail::node_of(transpose(a))};
  const std::vector<detail::ResultForm> forms(3, {detail::DType::Float32, {4, 4}});
  std::vector<detail::Ref> results = record_routine(factorise, operands, forms, {});
  const Matrix<float> q(std::move(results[0]));
  const Matrix<float> r(std::move(results[2]));
  results.clear();
  CHECK(statements_in(explain(q, r)) == "out0, _, out1 = factorise(transpose(A))");
}

TEST_CASE("explain names the numbers that a stored array no longer knows") {
  const Vector<float> a = named(counting<float>({100}), "a");
  const auto formula = [&] { return a(range(30, 50)) * 2.5F; };
  CHECK(statements_in(explain(formula)) == "out0 = a(range(30, 50)) * 2.5");
  CHECK(statements_in(explain(eval(formula()))) == "out0 = a(range(start0, start0 + 20)) * scalar0");
}

TEST_CASE("explain abridges a long formula") {
  Vector<float> y = named(counting<float>({8}), "y");
  for (int turn = 0; turn < 20; ++turn) y = y * y;
  const std::string statements = statements_in(explain(y));
  CHECK(statements.starts_with("t0 = y * y; t1 = t0 * t0;"));
  CHECK(statements.ends_with("t8 = t7 * t7; ... 9 more lines; t18 = t17 * t17; out0 = t18 * t18"));
}
