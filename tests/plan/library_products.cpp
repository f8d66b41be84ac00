// What a product in BLAS copies, widens and stores. The elements are eighths, so every sum is exact.

#include <cmath>

#include "support/counts.hpp"
#include "support/driver.hpp"
#include "support/explanation.hpp"
#include "support/plain.hpp"

using namespace fusemat;

namespace {

/// `matmul` of operands of one rank, by loops on the host.
template <class A, class B, int Rank>
Array<float, Rank> product_by_loops(const Array<A, Rank>& left, const Array<B, Rank>& right) {
  const Plain a(left);
  const Plain b(right);
  auto shape = a.shape;
  for (int axis = 0; axis < Rank - 2; ++axis) shape[axis] = std::max(shape[axis], b.shape[axis]);
  shape[Rank - 1] = b.shape[Rank - 1];
  return by_index<float>(shape, [&](const auto& index) {
    auto in_a = index;
    auto in_b = index;
    for (int axis = 0; axis < Rank - 2; ++axis) {
      in_a[axis] %= a.shape[axis];
      in_b[axis] %= b.shape[axis];
    }
    double sum = 0;
    for (std::int64_t k = 0; k < a.shape[Rank - 1]; ++k) {
      in_a[Rank - 1] = in_b[Rank - 2] = k;
      sum += a(in_a) * b(in_b);
    }
    return sum;
  });
}

/// Whether one call of the library computes `result`, with no kernel and so no other array.
template <class E>
bool is_one_call(E&& result) {
  const std::string plan = explain(std::forward<E>(result));
  return plan.starts_with("1 kernel ") && plan.find("in a library") != std::string::npos;
}

TEST_CASE("batches that share a matrix get the plan of one taller matrix") {
  const Matrix<float> x = eighths<float>({12, 20});
  const Matrix<float> w = eighths<float>({20, 10}, 1);
  const Matrix<float> expected = product_by_loops(x, w);
  const auto check_as_flat = [&](const auto& batched) {
    CHECK(is_one_call(batched));
    CHECK(totals_in(explain(batched)) == totals_in(explain(matmul(x, w))));
    check(reshape(batched, {12, 10}), expected);
  };
  check_as_flat(matmul(eval(reshape(x, {12, 1, 20})), w));
  check_as_flat(matmul(reshape(x, {2, 2, 3, 20}), w));
  check_as_flat(matmul(x(all, new_axis), broadcast_to(w, {12, 20, 10})));
  check_as_flat(matmul(transpose(w), x(all, all, new_axis)));
}

TEST_CASE("a product with a vector has one kernel in either spelling") {
  const Matrix<float> a = eighths<float>({300, 200});
  const Vector<float> v = eighths<float>({300}, 1);
  const auto code_of = [](const std::string& text) { return text.substr(text.rfind("extern \"C\"")); };
  CHECK(code_of(source(matmul(v, a))) == code_of(source(matmul(transpose(a), v))));
  const Matrix<float> expected = product_by_loops(Matrix<float>(v(new_axis)), a);
  check(matmul(v, a), expected(0));
  check(matmul(transpose(a), v), expected(0));
}

TEST_CASE("a broadcast batch is not copied, along whichever axes") {
  for (int broadcasts = 0; broadcasts < 27; ++broadcasts) {
    Shape<5> of_a{2, 4, 3, 9, 10};
    Shape<5> of_b{2, 4, 3, 10, 11};
    for (int axis = 0, rest = broadcasts; axis < 3; ++axis, rest /= 3) {
      if (rest % 3 != 0) (rest % 3 == 1 ? of_a : of_b)[axis] = 1;
    }
    const Array<float, 5> a = eighths<float, 5>({of_a[0], of_a[1], of_a[2], 9, 10});
    const Array<float, 5> b = eighths<float, 5>({of_b[0], of_b[1], of_b[2], 10, 11}, 1);
    const Array<float, 5> expected = product_by_loops(a, b);
    const Vector<float> row = eighths<float>({11}, 2);
    INFO(broadcasts);
    CHECK(is_one_call(matmul(a, b)));
    CHECK(is_one_call(2 * matmul(a, b) + expected));
    Expect expect;
    expect.near(matmul(a, b) + row, eval(expected + row), 0);
    expect.near(2 * matmul(a, b) + expected, eval(3 * expected), 0);
  }
}

TEST_CASE("batches that lie transposed are read where they are") {
  const Array<float, 3> stored = eighths<float>({3, 10, 9});
  const Matrix<float> w = eighths<float>({10, 11}, 1);
  CHECK(is_one_call(matmul(matrix_transpose(stored), w)));
  check(matmul(matrix_transpose(stored), w),
        product_by_loops(Array<float, 3>(matrix_transpose(stored)), Array<float, 3>(w(new_axis))));
}

TEST_CASE("a product is stored in the shape that it is given afterwards") {
  const Matrix<float> x = eighths<float>({12, 20});
  const Matrix<float> w = eighths<float>({20, 10}, 1);
  const Vector<float> row = eighths<float>({10}, 2);
  const Matrix<float> product = product_by_loops(x, w);
  CHECK(is_one_call(reshape(matmul(x, w), -1)));
  CHECK(is_one_call(reshape(2 * reshape(matmul(x, w), {3, 4, 10}) + row, {6, 20})));
  check(reshape(2 * reshape(matmul(x, w), {3, 4, 10}) + row, {6, 20}), reshape(2 * product + row, {6, 20}));
  // Rows of another length are not the product's, and a scale of 0 must not hide a NaN.
  check(reshape(matmul(x, w), {6, 20}) + x(0), reshape(product, {6, 20}) + x(0));
  check(reshape(matmul(x, w), {10, 12}) + row(all, new_axis), reshape(product, {10, 12}) + row(all, new_axis));
  CHECK(all_of(isnan(0 * reshape(matmul(eval(x * NAN), w), -1))).item());
}

TEST_CASE("a tall product of short rows fuses with what follows") {
  const Matrix<float> points = eighths<float>({2000, 3});
  const Matrix<float> turn = eighths<float>({3, 3}, 1);
  Matrix<float> moved = abs(matmul(points, turn));
  CHECK(launches_of([&] { eval(moved); }) == 1);
  check(moved, abs(product_by_loops(points, turn)));
}

TEST_CASE_TEMPLATE("a product that is cast to 16 bits is stored only in those", T, float16, bfloat16) {
  const Matrix<T> x = eighths<T>({12, 200});
  const Matrix<T> w = eighths<T>({200, 10}, 1);
  const Matrix<T> rows = eighths<T>({3, 10}, 2);
  const Vector<T> bias = eval(Vector<T>(rows(0)));
  const Matrix<T> residual = eighths<T>({12, 10}, 3);
  const Matrix<float> product = product_by_loops(x, w);
  const auto check_rounded = [&](const auto& after) {
    if (on_gpu()) CHECK(is_one_call(cast<T>(after(matmul(x, w)))));
    Expect{}.near(cast<T>(after(matmul(x, w))), eval(cast<T>(after(product))), 0);
  };
  check_rounded([&](auto p) { return p; });
  check_rounded([&](auto p) { return eval(bias) + std::move(p); });
  check_rounded([&](auto p) { return std::move(p) + rows(1); });
  check_rounded([&](auto p) { return 3 * std::move(p) + residual; });
  check_rounded([&](auto p) { return reshape(reshape(std::move(p), {3, 4, 10}) + bias, -1); });

  // An addend in float is not rounded first, and a product that is needed in float too keeps all its bits.
  const Vector<float> fine = eval(bias * 1.001F);
  check(cast<T>(matmul(x, w) + fine), eval(cast<T>(product + fine)));
  check(cast<T>(matmul(x, w) + flip(bias)), eval(cast<T>(product + flip(bias))));
  const Matrix<float> kept = matmul(x, w) + bias;
  check(cast<T>(kept), eval(cast<T>(product + bias)));
  check(kept, product + bias);
}

TEST_CASE("a bias is added before a product is rounded to 16 bits, whatever its size") {
  const int many = on_gpu() && !on_stand_in() ? 2048 : 40;
  for (const auto& [m, k, n] : {std::array{2, 64, 8},
                                {2, many, many},
                                {16, 200, 16},
                                {16, 201, 16},
                                {many, 64, 64},
                                {64, 4 * many, 64},
                                {many, many, many},
                                {many + 1, 65, 63}}) {
    INFO(m, " x ", k, " x ", n);
    const Matrix<bfloat16> x = eighths<bfloat16>({m, k});
    const Matrix<bfloat16> w = eighths<bfloat16>({k, n}, 1);
    const Matrix<float> product = eval(matmul(x, w));
    const Vector<bfloat16> bias = eval(cast<bfloat16>(0.01 - product(0)));  // so that the first row nearly cancels
    const Matrix<bfloat16> result = eval(cast<bfloat16>(matmul(x, w) + bias));
    CHECK(all_of(result == cast<bfloat16>(product + bias)).item());
  }
}

TEST_CASE_TEMPLATE("a factor that only chooses among 16-bit numbers does not widen the other", T, float16, bfloat16) {
  const Matrix<T> x = eighths<T>({12, 20});
  const Matrix<T> w = eighths<T>({20, 10}, 1);
  const auto check_factor = [&](const auto& factor, bool fits) {
    const bool widens = explain(matmul(factor, w)).find("float32 {20, 10}") != std::string::npos;
    if (on_gpu()) CHECK(widens == !fits);
    Expect{}.near(matmul(factor, w), product_by_loops(Matrix<float>(factor), w), 1e-6);
  };
  check_factor(max(x, 0), true);
  check_factor(clip(-x, -0.5, 0.25), true);
  check_factor(where(x > 0, abs(x), 1), true);
  check_factor(max(x, 0.1), false);
  check_factor(x * 1.001, false);
}

TEST_CASE("a large 16-bit product with ragged rows is padded, which changes no value") {
  if (!on_gpu()) return;
  const Matrix<bfloat16> x = eighths<bfloat16>({768, 769});
  const Matrix<bfloat16> w = eighths<bfloat16>({769, 771}, 1);
  const Vector<bfloat16> bias = eighths<bfloat16>({771}, 2);
  CHECK(explain(cast<bfloat16>(matmul(x, w) + bias)).find("{1, 776, 776}") != std::string::npos);
  const Matrix<bfloat16> result = eval(cast<bfloat16>(matmul(x, w) + bias));
  const auto some = range(0, 768, 59);
  const Matrix<float> expected = product_by_loops(Matrix<bfloat16>(x(some)), w);
  Expect{}.near(result(some), cast<bfloat16>(expected + bias), 0);
}

}  // namespace
