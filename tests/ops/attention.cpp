#include <cmath>
#include <functional>

#include "support/plain.hpp"

using namespace fusemat;

namespace {

/// Gives the new score, or -inf to hide the key.
using Change = std::function<double(double score, std::int64_t i, std::int64_t j)>;

/// Of one batch axis, which is that of the queries.
template <class T>
auto plain_attention(const Array<T, 3>& queries, const Array<T, 3>& keys, const Array<T, 3>& values,
                     const Change& change) {
  const Plain q(queries), k(keys), v(values);
  std::vector<double> weights(k.shape[1]);
  const auto weigh_keys = [&](std::int64_t batch, std::int64_t i) {
    for (std::int64_t j = 0; j < k.shape[1]; ++j) {
      double score = 0;
      for (std::int64_t d = 0; d < q.shape[2]; ++d) score += q({batch, i, d}) * k({batch % k.shape[0], j, d});
      weights[j] = std::exp(change(score, i, j));
    }
  };
  using Result = detail::ElementOf<decltype(queries * keys)>;
  return by_index<Result, 3>({q.shape[0], q.shape[1], v.shape[2]}, [&](const Shape<3>& at) {
    if (at[2] == 0) weigh_keys(at[0], at[1]);
    double weighted = 0;
    double total = 0;
    for (std::int64_t j = 0; j < k.shape[1]; ++j) {
      weighted += weights[j] * v({at[0] % v.shape[0], j, at[2]});
      total += weights[j];
    }
    return total == 0 ? 0 : weighted / total;
  });
}

/// The weights may round to a 16-bit type.
template <class T>
constexpr double tolerance = sizeof(T) == 2 ? 4e-3 : 1e-5;

}  // namespace

TEST_CASE("causal attention aligns the last query with the last key") {
  const fm::Fusion fusion{on_then_off()};
  const Matrix<float> values{{3}, {6}, {12}};
  Expect expect;
  expect.near(attention(zeros<float>({2, 1}), ones<float>({3, 1}), values, causal), {{4.5F}, {7}});
  expect.near(attention(zeros<float>({4, 1}), ones<float>({3, 1}), values, causal), {{0}, {3}, {4.5F}, {7}});
}

TEST_CASE("a masked score has no effect, and a row with every key masked gives zeros") {
  const Matrix<float> one{{1}};
  const Matrix<float> zero{{0}, {0}};
  const Matrix<bool> mask{{true, true}, {false, false}};
  const auto revive = [](const auto& score, const auto& /*i*/, const auto& /*j*/) { return fmax(score, 0); };
  Expect expect;
  expect.near(attention(zero, zero, Matrix<float>{{2}, {4}}, masked_by(mask)), {{3}, {0}});
  expect.near(attention(zero, zero, Matrix<float>{{2}, {4}}, masked_by(mask), revive), {{3}, {0}});
  expect.near(attention(zero, zero, Matrix<float>{{2}, {4}}, masked_by(mask), masked_by(mask(all, 0))), {{2}, {0}});
  expect.near(attention(one, Matrix<float>{{1}, {NAN}}, Matrix<float>{{5}, {9}}, masked_by(mask(all, 0))), {{5}});
  expect.near(attention(one, Matrix<float>{{1}, {NAN}}, Matrix<float>{{5}, {9}}), {{NAN}});
  expect.near(attention(one, Matrix<float>{{1e4F}, {-1e4F}}, Matrix<float>{{5}, {9}}), {{5}});
}

TEST_CASE_TEMPLATE("attention equals plain sums", T, float, double, bfloat16, float16) {
  const auto q = eighths<T>({2, 70, 20});
  const auto k = eighths<T>({1, 83, 20}, 1);
  const auto v = eighths<T>({2, 83, 9}, 2);
  const auto plain = [](double score, auto /*i*/, auto /*j*/) { return score / std::sqrt(20); };
  const auto before = [](double score, auto i, auto j) { return j <= i + 13 ? 0.5 * score : -HUGE_VAL; };
  Expect expect;
  expect.near(attention(q, k(0), v), plain_attention(q, k, v, plain), tolerance<T>);
  expect.near(attention(q, k, v, scaled_by(0.5), causal), plain_attention(q, k, v, before), tolerance<T>);
}

TEST_CASE("a callable changes the scaled scores, and is called once") {
  const auto q = eighths<float>({3, 40, 16});
  const auto k = eighths<float>({3, 67, 16}, 1);
  const auto v = eighths<float>({3, 67, 16}, 2);
  int calls = 0;
  const auto change = [&](const Array<float, 3>& score, const auto& i, const auto& j) {
    ++calls;
    return 2 * tanh(score / 2) - 0.1F * abs(i - j);
  };
  const auto expected = [](double score, auto i, auto j) {
    return j % 3 == 0 ? -HUGE_VAL : 2 * std::tanh(score / 8) - 0.1 * static_cast<double>(std::abs(i - j));
  };
  Expect{}.near(attention(q, k, v, change, masked_by(arange(67) % 3 != 0)), plain_attention(q, k, v, expected));
  CHECK(calls == 1);
}

TEST_CASE("attention takes mixed types, spans and empty axes") {
  const Matrix<float> zero{{0}, {0}};
  const Array<float, 3> values{{{2}, {4}}, {{6}, {10}}};
  const Array<bool, 3> mask{{{true, true}}, {{false, true}}};
  const Vector<float> bias{0, -INFINITY};
  const auto biased = [&](const auto& /*score*/, const auto& /*i*/, const auto& /*j*/) { return bias.span(); };
  Expect expect;
  expect.near(attention(zero, zero, values, masked_by(mask.span())), {{{3}, {3}}, {{10}, {10}}});
  expect.near(attention(zero.span(), zero, values(0), biased), {{2}, {2}});
  expect.near(attention(cast<bfloat16>(zero), cast<float16>(zero), cast<int>(values(0))), Matrix<double>{{3}, {3}});
  expect.near(attention(zeros<float>({1, 0}), zeros<float>({2, 0}), values(0)), {{3}});
  expect(attention(zero, zeros<float>({0, 1}), zeros<float>({0, 3}), causal), zeros<float>({2, 3}));
  expect(attention(zeros<float>({0, 1}), zero, values), zeros<float>({2, 0, 1}));
  static_assert(decltype(attention(zero, zero, zero, biased))::borrows);
  static_assert(!decltype(attention(zero, zero, zero, causal, masked_by(mask)))::borrows);
}

TEST_CASE("attention reads values that are bytes") {
  const auto q = eighths<float>({1, 129, 32});
  const auto k = eighths<float>({1, 200, 32}, 1);
  const auto v = tabulate<std::int8_t>({1, 200, 3}, [](std::int64_t at) { return at % 7 - 3; });
  const auto plain = [](double score, auto /*i*/, auto /*j*/) { return score; };
  Expect{}.near(attention(q, k, v, scaled_by(1)), plain_attention(q, k, eval(cast<float>(v)), plain));
}

TEST_CASE("the hidden scores are no fault under CheckFinite") {
  const Matrix<float> one{{1}, {1}, {1}};
  const CheckFinite checking;
  check(attention(one, one(range(0, 2)), one(range(0, 2)), causal), {{0}, {1}, {1}});
  CHECK_REFUSED(FloatingPointError, "attention: made an infinity", attention(1e30F * one, 1e30F * one, one));
}

TEST_CASE("attention that does not fit is refused") {
  const auto q = zeros<float>({2, 4});
  const auto k = zeros<float>({3, 4});
  CHECK_REFUSED(ShapeError, "attention: the queries {2, 4} and the keys {3, 5} differ in width",
                attention(q, zeros<float>({3, 5}), k));
  CHECK_REFUSED(ShapeError, "attention: the keys {3, 4} and the values {2, 4} differ in number", attention(q, k, q));
  CHECK_REFUSED(ShapeError, "the batch axes of the shapes {2, 2, 4}, {3, 4} and {5, 3, 4} do not broadcast",
                attention(zeros<float>({2, 2, 4}), k, zeros<float>({5, 3, 4})));
  CHECK_REFUSED(ShapeError, "the shape {3, 2} of the mask does not broadcast to that of the scores, {2, 3}",
                attention(q, k, k, masked_by(zeros<bool>({3, 2}))));
  CHECK_REFUSED(
      ShapeError, "the shape {3, 2} of the callable's result does not broadcast",
      attention(q, k, k, [](const auto& score, const auto& /*i*/, const auto& /*j*/) { return transpose(score); }));
}
