// Products that run in tiles. Their operands are eighths, so most sums are exact, in any order.

#include <cmath>

#include "support/counts.hpp"
#include "support/plain.hpp"

using namespace fusemat;

namespace {

template <class... Arrays>
bool uses_tiles(const Arrays&... arrays) {
  return explain(arrays...).find("fm_tiled") != std::string::npos;
}

/// `fold(total, a(i, k), b(j, k))` over k.
template <class Result, class T, class Fold>
Matrix<Result> plain_pairs(const Matrix<T>& left, const Matrix<T>& right, double start, Fold fold) {
  const Plain a(left), b(right);
  return by_index<Result, 2>({a.shape[0], b.shape[0]}, [&](const Shape<2>& at) {
    double total = start;
    for (std::int64_t k = 0; k < a.shape[1]; ++k) total = fold(total, a({at[0], k}), b({at[1], k}));
    return total;
  });
}

template <class Result = float, class T>
Matrix<Result> plain_distances(const Matrix<T>& a, const Matrix<T>& b) {
  return plain_pairs<Result>(a, b, 0, [](double total, double x, double y) { return total + std::abs(x - y); });
}

template <class Result = float, class T>
Matrix<Result> plain_products(const Matrix<T>& a, const Matrix<T>& b) {
  return plain_pairs<Result>(a, b, 0, [](double total, double x, double y) { return total + x * y; });
}

auto distances(const auto& a, const auto& b) { return sum(abs(a(all, new_axis) - b), axis(2)); }
auto products(const auto& a, const auto& b) { return sum(a(all, new_axis) * b, axis(2)); }

}  // namespace

TEST_CASE("a reduction of a broadcast runs in tiles at any size") {
  for (const auto& [rows, columns, depth] :
       {std::array{128, 128, 16}, {131, 67, 37}, {5, 900, 9}, {700, 6, 64}, {40, 50, 1030}}) {
    CAPTURE(rows);
    const auto a = eighths<float>({rows, depth});
    const auto b = eighths<float>({columns, depth}, 1);
    if (depth <= 1024) CHECK(uses_tiles(distances(a, b)));
    check(distances(a, b), plain_distances(a, b));
  }
}

TEST_CASE_TEMPLATE("tiles take every type, laid out either way", T, double, bfloat16, float16, std::int8_t,
                   std::int64_t) {
  const Matrix<T> a = eval(cast<T>(8 * eighths<float>({72, 88})));
  const Matrix<T> b = eval(cast<T>(8 * eighths<float>({45, 88}, 1)));
  const Matrix<T> a_by_columns = eval(transpose(a));
  const Matrix<T> b_by_columns = eval(transpose(b));
  using Wide = std::conditional_t<std::is_integral_v<T>, std::int64_t, detail::ElementOf<decltype(a * b)>>;
  const auto wide = [](const auto& x) { return cast<Wide>(x); };
  const auto expected = plain_products<Wide>(a, b);
  CHECK(uses_tiles(products(wide(a), wide(b))));
  check(products(wide(a), wide(b)), expected);
  check(products(wide(transpose(a_by_columns)), wide(transpose(b_by_columns))), expected);
}

TEST_CASE("tiles take any fold of any formula") {
  const auto a = eighths<float>({70, 24});
  const auto b = eighths<float>({90, 24}, 1);
  const auto sums = a(all, new_axis) + b;
  const auto least = [](double total, double x, double y) { return std::min(total, x + y); };
  const auto matches = [](double total, double x, double y) { return total + (x == y ? 1 : 0); };
  const auto mixed = [](double total, double x, double y) { return total + (x + 1) * std::abs(y) + x * y * y; };
  CHECK(uses_tiles(min(sums, axis(2))));
  check(min(sums, axis(2)), plain_pairs<float>(a, b, HUGE_VAL, least));
  check(sum(a(all, new_axis) == b, axis(2)), plain_pairs<std::int64_t>(a, b, 0, matches));
  check(sum((a + 1)(all, new_axis) * abs(b) + a(all, new_axis) * square(b), axis(2)),
        plain_pairs<float>(a, b, 0, mixed));
  const Array<float, 3> stored = eval(sums);
  check(argmax(sums, axis(2)), argmax(stored, axis(2)));

  const auto z = make_complex(a, flip(a, axis(1)));
  const Array<std::complex<float>, 3> terms = eval(z(all, new_axis) * b);
  Expect{}.near(products(z, b), sum(terms, axis(2)), 1e-7);
}

TEST_CASE("formulas and views follow a product in its tiles") {
  const auto a = eighths<float>({96, 20});
  const auto b = eighths<float>({80, 20}, 1);
  const Matrix<float> d = plain_distances(a, b);
  const Matrix<float> p = plain_products(a, b);
  const auto in_one_kernel = [](auto formula, const auto& expected) {
    const Expected<decltype(formula)> result = std::move(formula);
    const auto stored = eval(expected);
    CHECK(uses_tiles(result));
    CHECK(explain(result).starts_with("1 kernel"));
    check(result, stored);
  };
  in_one_kernel(distances(a, b) * b(all, 0) - products(a, b), d * b(all, 0) - p);
  in_one_kernel(transpose(distances(a, b)) + 1, transpose(d) + 1);
  in_one_kernel(reshape(distances(a, b), {4, 24, 5, 16}) * 2, reshape(d, {4, 24, 5, 16}) * 2);
  in_one_kernel(distances(a, b)(range(3, 90, 2), range(7, 77)), d(range(3, 90, 2), range(7, 77)));
  check(reshape(distances(a, b), {-1}) * 2, reshape(d, {-1}) * 2);
  check(cumsum(distances(a, b), axis(1)), cumsum(d, axis(1)));
  check(distances(a, a) - transpose(products(a, a)), plain_distances(a, a) - plain_products(a, a));
}

TEST_CASE("a fold follows a product along either side, or both") {
  for (const int columns : {48, 333}) {
    const auto a = eighths<float>({150, 16});
    const auto b = eighths<float>({columns, 16}, 1);
    const Matrix<float> d = plain_distances(a, b);
    CHECK(launches_of([&] { eval(argmin(distances(a, b), axis(1))); }) == 1);
    check(argmin(distances(a, b), axis(1)), argmin(d, axis(1)));
    check(sum(distances(a, b) * a(all, range(0, 1)), axis(0)), sum(d * a(all, range(0, 1)), axis(0)));
    check(max(distances(a, b)), max(d));
    Expect{}.near(logsumexp(distances(a, b), axis(1)), logsumexp(d, axis(1)));
    Expect{}.near(softmax(distances(a, b), axis(1)), softmax(d, axis(1)));
  }
}

TEST_CASE("nearest neighbours and kernel sums do not store the pairs") {
  const auto a = eighths<float>({64, 8});
  const auto b = eighths<float>({9000, 8}, 1);
  const Matrix<float> d = plain_distances(a, b);
  const auto expected = top_k(d, 3, smallest);
  eval(expected.values, expected.indices);
  const Vector<float> sums = eval(sum(d, axis(1)));
  const std::int64_t peak = peak_bytes_of([&] {
    const auto nearest = top_k(distances(a, b), 3, smallest);
    Expect expect;
    expect(nearest.values, expected.values);
    expect(nearest.indices, expected.indices);
  });
  CHECK(peak < d.size());
  CHECK(peak_bytes_of([&] { check(sum(distances(a, b), axis(1)), sums); }) < d.size());
}

TEST_CASE("an element of a product has the same bits in a tile and by itself") {
  Random random(5);
  const Matrix<float> a = eval(random.normal<float>({100, 50}));
  const Matrix<float> b = eval(random.normal<float>({70, 50}));
  const Matrix<float> whole = eval(products(a, b));
  CHECK_FALSE(uses_tiles(products(a, b)(7, all)));
  check(products(a, b)(7, all), whole(7, all));
}

TEST_CASE("operands are computed on their way into tiles") {
  const auto a = eighths<float>({60, 30});
  const auto b = eighths<float>({3, 70, 32}, 1);
  const Vector<int> order = eval(cast<int>(arange(90) * 7 % 60));
  const Matrix<float> left = eval(pad(take(a, order, axis(0)), {{0, 0}, {1, 1}}, 0.5));
  const Matrix<float> right = eval(sum(b, axis(0)));
  check(distances(pad(take(a, order, axis(0)), {{0, 0}, {1, 1}}, 0.5), sum(b, axis(0))), plain_distances(left, right));
  check(sum(abs(left(all, new_axis) - b(all, new_axis)), axis(3))(2), plain_distances(left, Matrix<float>(b(2))));
  CHECK_REFUSED(IndexError, "60", distances(take(a, order + 1, axis(0)), a).to_vector());
}

TEST_CASE("what lies past the end of a tile, or in another window, spoils nothing") {
  Matrix<bfloat16> a = eighths<bfloat16>({65, 43});
  const auto b = eighths<bfloat16>({33, 43}, 1);
  a(1, 0) = bfloat16(NAN);
  const auto a_short = a(all, range(1, 41));
  check(products(a_short, b(all, range(1, 41))),
        plain_products(Matrix<bfloat16>(a_short), Matrix<bfloat16>(b(all, range(1, 41)))));
  Vector<float> signal = eighths<float>({5000});
  signal(2000) = NAN;
  check(sum(isnan(convolve(signal, eighths<float>({33}), conv_mode::same))), full<std::int64_t>({}, 33));
}

TEST_CASE("windows run in tiles along any axes") {
  const auto windows_agree = [](const auto& windows, auto last) {
    const auto stored = eval(windows * 1);
    CHECK(uses_tiles(sum(windows, last)));
    check(sum(windows, last), sum(stored, last));
    check(max(abs(windows), last), max(abs(stored), last));
  };
  windows_agree(sliding_window(eighths<float>({4001}), 37, axis(0)), axis(1));
  windows_agree(sliding_window(eighths<double>({90, 50}), 17, axis(0)), axis(2));
  windows_agree(sliding_window(eighths<float>({3, 41, 150}), {5, 4}, axes(1, 2)), axes(3, 4));
  windows_agree(sliding_window(eighths<float>({12, 13, 40}), {3, 3, 3}, axes(0, 1, 2)), axes(3, 4, 5));
}

TEST_CASE("a matmul runs in tiles where that spares a large temporary, and explain says so") {
  const auto a = eighths<float>({2000, 8});
  const auto b = eighths<float>({2500, 8}, 1);
  const auto nearest = argmax(matmul(a, transpose(b)), axis(1));
  CHECK(explain(nearest).find("matmul of {2000, 8} by {8, 2500} runs in tiles") != std::string::npos);
  check(nearest, argmax(plain_products(a, b), axis(1)));
  const Matrix<float> deep = zeros<float>({512, 1024});
  CHECK(explain(tanh(matmul(deep, transpose(deep)))).find("runs in the library") != std::string::npos);
}

TEST_CASE_TEMPLATE("attention does not store its scores, for a head of any width", T, float, bfloat16) {
  for (const auto& [width, columns] : {std::pair{64, 64}, {3, 150}, {300, 17}}) {
    const auto q = eighths<T>({2, 150, width});
    const auto k = eighths<T>({2, 140, width}, 1);
    const auto v = eighths<T>({2, 140, columns}, 2);
    const auto is_seen = arange(140) <= arange(150)(all, new_axis) - 10;
    const Array<float, 3> scores = eval(where(is_seen, matmul(q, matrix_transpose(k)) / 8, -INFINITY));
    const Array<float, 3> expected = eval(matmul(where(is_seen, softmax(scores, axis(2)), 0), cast<float>(v)));
    CHECK(launches_of([&] {
            Expect{}.near(move_axis(attention(q, k, v, causal, scaled_by(0.125)), axis(0), axis(1)),
                          eval(move_axis(expected, axis(0), axis(1))), sizeof(T) == 2 ? 4e-3 : 1e-5);
          }) == 2);
  }
}

TEST_CASE("attention takes any scale, and scores of any size") {
  const auto q = eighths<float>({40, 8});
  const auto k = eighths<float>({150, 8}, 1);
  const auto v = eighths<float>({150, 5}, 2);
  const Matrix<float> scores = eval(matmul(q, transpose(k)));
  for (const float scale : {-0.5F, 0.F, 40.F, 1e12F})
    Expect{}.near(attention(q, k, v, scaled_by(scale)), matmul(softmax(scores * scale, axis(1)), v));
  for (const float shift : {-1000.F, std::numeric_limits<float>::lowest()}) {
    const auto shifted = [&](const auto& score, const auto& /*i*/, const auto& j) { return score + (j + shift); };
    Expect{}.near(attention(q, k, v, scaled_by(1), shifted),
                  matmul(softmax(scores + (arange<float>(150) + shift), axis(1)), v));
  }
}

TEST_CASE("a division after a product has the bits of one by itself") {
  Random random(3);
  const Matrix<float> a = eval(random.normal<float>({256, 8}) * exp2(arange<float>(256) - 150)(all, new_axis));
  const Matrix<float> b = eval(random.normal<float>({200, 8}));
  const Matrix<float> stored = eval(products(a, b));
  for (const float divisor : {30.F, -0.7F, 1.9999999F, 1e-30F, 0.F, INFINITY, NAN})
    check(products(a, b) / divisor, stored / divisor);
}

TEST_CASE("a fold of the rows and one of the columns share a pass") {
  for (const int columns : {7, 64, 301, 4096}) {
    const auto a = eighths<double>({70'000 / columns + 3, columns});
    const auto x = eighths<double>({columns}, 1);
    const Vector<double> along_rows = eval(matmul(a, x));
    const Vector<double> largest = eval(max(a, axis(1)));
    CHECK(launches_of([&] { eval(matmul(matmul(a, x), a)); }) == 1);
    check(matmul(matmul(a, x), a), matmul(along_rows, a));
    check(min(a - max(a, axis(1), keep_dims), axis(0)) * x, min(a - largest(all, new_axis), axis(0)) * x);
  }
}

TEST_CASE("thin products run without the library") {
  const auto points = eighths<float>({9001, 3});
  const auto wide = eighths<float>({9001, 8}, 1);
  const auto turn = eighths<float>({3, 3}, 2);
  const Matrix<float> across = eval(transpose(wide));
  CHECK(launches_of([&] { eval(matmul(points, transpose(turn)) + turn(0)); }) == 1);
  check(matmul(points, transpose(turn)), plain_products(points, turn));
  check(matmul(transpose(wide), wide), plain_products(across, across));
  check(matmul(across, transpose(across(range(0, 5)))), plain_products(across, Matrix<float>(across(range(0, 5)))));
}

TEST_CASE("many rows add up in few places") {
  const auto rows = eighths<float>({270'000, 63});
  const Vector<int> places = eval(cast<int>(arange(270'000) * 7 % 150));
  Matrix<float> totals = zeros<float>({150, 63});
  scatter_add(totals, places, rows, axis(0));
  const Plain terms(rows);
  check(totals, by_index<float, 2>({150, 63}, [&](const Shape<2>& at) {
          double total = 0;
          for (std::int64_t row = at[0] * 43 % 150; row < 270'000; row += 150) total += terms({row, at[1]});
          return total;
        }));
  scatter_add(totals, places + 1, rows, axis(0));
  CHECK_REFUSED(IndexError, "150", totals.to_vector());
}

TEST_CASE("a long sum of shifted slices runs in tiles, to the same bits") {
  Random random(9);
  const Vector<float> signal = eval(random.normal<float>({1'100'000}));
  const Matrix<std::uint8_t> image = eval(cast<std::uint8_t>(255 * random.uniform<float>({90, 120})));
  const Matrix<float> taps = eval(random.normal<float>({6, 7}));
  const auto filters = [&] {
    Vector<float> smooth = signal(range(0, 1'099'960));
    for (int k = 1; k <= 40; ++k) smooth = signal(range(k, k + 1'099'960)) + smooth;
    Matrix<float> sharp = -zeros<float>({85, 114});
    for (int j = 0; j < 7; ++j) {
      for (int i = 0; i < 6; ++i) sharp += taps(i, j) * image(range(i, i + 85), range(j, j + 114));
    }
    sharp += 0.3F * image(range(0, 85), range(0, 114));
    return std::pair(smooth, sharp);
  };
  const auto [smooth, sharp] = filters();
  CHECK(uses_tiles(smooth));
  CHECK(uses_tiles(sharp));
  const Fusion unfused{false};
  const auto [plain_smooth, plain_sharp] = filters();
  check(smooth, plain_smooth);
  check(sharp, plain_sharp);
}

TEST_CASE("few results of many terms are cut into pieces, and 8-bit weights are not widened") {
  const auto x = eighths<bfloat16>({9, 2048});
  const Matrix<std::int8_t> w = eval(cast<std::int8_t>(8 * eighths<float>({600, 2048}, 1)));
  const Matrix<bfloat16> wide = eval(cast<bfloat16>(w * 0.5F));
  const Matrix<float> y = matmul(x, transpose(cast<bfloat16>(w * 0.5F)));
  check(y, plain_products(x, wide));
  if (!current_device().is_cuda()) return;
  const Matrix<std::int8_t> many = eval(zeros<std::int8_t>({8192, 2048}));
  CHECK(uses_tiles(matmul(x, transpose(cast<bfloat16>(many * 0.5F)))));
}

TEST_CASE("a slice of an array with many others is still updated where it lies") {
  Vector<float> a = counting<float>({5000});
  Vector<float> total = zeros<float>({4500});
  for (int k = 0; k < 40; ++k) total += a(range(10 * k, 10 * k + 4500));
  a(range(100, 4600)) += 0.5F;
  eval(total, a);
  check(a(range(99, 101)), {99, 100.5F});
  check(total(range(0, 2)), {7800, 7840});
}

TEST_CASE("equal products share a launch, and windows too large for a block do without tiles") {
  std::vector<Matrix<float>> inputs;
  std::vector<Matrix<float>> results;
  for (int k = 0; k < 5; ++k) inputs.push_back(eighths<float>({60 + 10 * k, 16}, k));
  for (const Matrix<float>& a : inputs) results.emplace_back(distances(a, a));
  eval(results[0], results[1], results[2], results[3], results[4]);
  for (int k = 0; k < 5; ++k) check(results[k], plain_distances(inputs[k], inputs[k]));

  const Array<double, 3> volume = eval(ones<double>({3, 160, 160}));
  check(sum(sliding_window(volume, {2, 32, 32}, axes(0, 1, 2)), axes(3, 4, 5)), full<double>({2, 129, 129}, 2048));
}

TEST_CASE("long attention over 16-bit rows of an odd length") {
  const auto k = eighths<bfloat16>({2200, 31});
  const auto v = eighths<bfloat16>({2200, 31}, 1);
  const auto q = k(range(0, 512));
  const Matrix<float> all_queries = attention(q, k, v, causal);
  CHECK((explain(all_queries).find("aligned rows") != std::string::npos) ==
        (current_device().is_cuda() && source(all_queries).find("fm::multiply_tiles") != std::string::npos));
  eval(all_queries);
  Expect{}.near(all_queries(range(504, 512)), attention(q(range(504, 512)), k, v, causal), 4e-3);
}
