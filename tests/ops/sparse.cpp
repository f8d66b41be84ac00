// Sparse matrices: making them, and their products.

#include <cmath>
#include <complex>
#include <cstdint>
#include <vector>

#include "support/counts.hpp"
#include "support/driver.hpp"
#include "support/plain.hpp"

using namespace fusemat;

namespace {

using Ints = Vector<int>;
using Lengths = std::vector<int>;

/// 1 0 2 0
/// 0 0 0 0
/// 0 3 4 5
Sparse<float> small_example() {
  return sparse_from_csr(Ints{0, 2, 2, 5}, Ints{0, 2, 1, 2, 3}, Vector<float>{1, 2, 3, 4, 5}, {3, 4});
}

/// Rows of given lengths, on the host. The values are eighths, whose sums no order rounds.
struct HostRows {
  HostRows(const Lengths& lengths, int width) : shape{std::ssize(lengths), width} {
    for (const int length : lengths) {
      const int shift = starts.back() % (width - length + 1);
      for (int k = 0; k < length; ++k) {
        cols.push_back(shift + k);
        values.push_back(static_cast<float>(static_cast<int>(cols.size() * 7 % 17) - 8) / 8);
      }
      starts.push_back(starts.back() + length);
    }
  }

  template <class T>
  [[nodiscard]] Sparse<T> sparse() const {
    return sparse_from_csr(from_host(starts), from_host(cols), cast<T>(from_host(values)), shape);
  }

  [[nodiscard]] Matrix<float> times(const Matrix<float>& dense) const {
    const Plain plain(dense);
    return by_index<float>(Shape<2>{shape[0], dense.cols()}, [&](const Shape<2>& at) {
      double total = 0;
      for (int k = starts[at[0]]; k < starts[at[0] + 1]; ++k) total += values[k] * plain({cols[k], at[1]});
      return total;
    });
  }

  Shape<2> shape;
  std::vector<int> starts{0}, cols;
  std::vector<float> values;
};

/// `count` rows of every length from `least` to `most`, mixed.
Lengths mixed_lengths(int count, int least, int most) {
  Lengths lengths(count);
  for (int k = 0; k < count; ++k) lengths[k] = least + k * 37 % (most - least + 1);
  return lengths;
}

void check_products(const Lengths& lengths, int width, std::initializer_list<int> column_counts) {
  const HostRows rows(lengths, width);
  const Sparse<float> a = rows.sparse<float>();
  for (const int columns : column_counts) {
    INFO(columns, " columns");
    const Matrix<float> dense = eighths<float>({width, columns});
    check(matmul(a, dense), rows.times(dense));
  }
}

}  // namespace

TEST_CASE("triplets come in any order, and repeated ones add up") {
  const Sparse a = sparse_from_triplets(Ints{2, 0, 2, 0, 2, 2, 0}, Vector<std::uint8_t>{3, 2, 1, 0, 3, 2, 2},
                                        Vector<float>{7, 1, 3, 1, -2, 4, 1}, {3, 4});
  CHECK(a.shape() == Shape<2>{3, 4});
  CHECK(a.entry_count() == 5);
  Expect expect;
  expect(a.row_starts(), {0, 2, 2, 5});
  expect(a.row_indices(), {0, 0, 2, 2, 2});
  expect(a.col_indices(), {0, 2, 1, 2, 3});
  expect(a.values(), {1, 2, 3, 4, 5});
  expect(to_dense(a), {{1, 0, 2, 0}, {0, 0, 0, 0}, {0, 3, 4, 5}});
}

TEST_CASE("compressed rows may be out of order or repeat a column, and are copied from a span") {
  Vector<float> values{2, 1, 3, 4, 5};
  const Sparse a = sparse_from_csr(Ints{0, 2, 2, 5}, Ints{2, 0, 1, 2, 3}, values.span(), {3, 4});
  values.mutable_span()(all) = 1;
  check(a.values(), {1, 2, 3, 4, 5});
  const Sparse b = sparse_from_csr(Ints{0, 2, 2, 5}, Ints{0, 0, 1, 1, 3}, values, {3, 4});
  check(to_dense(b), {{2, 0, 0, 0}, {0, 0, 0, 0}, {0, 2, 0, 1}});
}

TEST_CASE("bad parts of a sparse matrix are named") {
  const Vector<float> three{1, 2, 3};
  const Ints fine{0, 1, 1};
  CHECK_REFUSED(IndexError, "sparse_from_triplets: the row index 2 at position 1 is out of range for the shape {2, 5}",
                sparse_from_triplets(Ints{0, 2, 7}, fine, three, {2, 5}));
  CHECK_REFUSED(IndexError, "column index -1 at position 2", sparse_from_triplets(fine, Ints{0, 4, -1}, three, {2, 5}));
  CHECK_REFUSED(IndexError, "column index 18446744073709551615 at position 0",
                sparse_from_triplets(fine, Vector<std::uint64_t>{UINT64_MAX, 0, 0}, three, {2, 5}));
  CHECK_REFUSED(IndexError, "row index 0 at position 0", sparse_from_triplets(fine, fine, three, {0, 5}));
  CHECK_REFUSED(ShapeError, "3 row indices, 2 column indices and 3 values",
                sparse_from_triplets(fine, Ints{0, 1}, three, {2, 5}));
  CHECK_REFUSED(ShapeError, "the shape {-2, 5}", sparse_from_triplets(fine, fine, three, {-2, 5}));
  CHECK_REFUSED(ShapeError, "2^63 places", sparse_from_triplets(fine, fine, three, {1LL << 32, 1LL << 31}));

  CHECK_REFUSED(ShapeError, "needs 3 row starts, not 2", sparse_from_csr(Ints{0, 3}, fine, three, {2, 5}));
  CHECK_REFUSED(ShapeError, "2 column indices and 3 values", sparse_from_csr(fine, Ints{0, 1}, three, {2, 5}));
  CHECK_REFUSED(ValueError, "begin with 0, not 1", sparse_from_csr(Ints{1, 2, 3}, fine, three, {2, 5}));
  CHECK_REFUSED(ValueError, "3 at position 2 follows 9", sparse_from_csr(Ints{0, 9, 3}, fine, three, {2, 5}));
  CHECK_REFUSED(ValueError, "number of values, 3, not 1", sparse_from_csr(fine, fine, three, {2, 5}));
  CHECK_REFUSED(IndexError, "sparse_from_csr: the column index 5 at position 1",
                sparse_from_csr(Ints{0, 1, 3}, Ints{0, 5, 1}, three, {2, 5}));

  CHECK_REFUSED(ShapeError, "shapes {3, 4} and {3} differ", matmul(small_example(), three));
  CHECK_REFUSED(ShapeError, "shapes {3} and {4, 3} differ", matmul(three, transpose(small_example())));
}

TEST_CASE("a sparse matrix multiplies on either side, and has a transpose and diagonals") {
  const Fusion fusion{on_then_off()};
  const Sparse a = small_example();
  const Vector<float> x{1, 10, 100, 1000};
  Expect expect;
  expect(matmul(a, x), {201, 0, 5430});
  expect(matmul(x.span(), transpose(a)), {201, 0, 5430});
  expect(matmul(a, 2 * flip(x)), {2040, 0, 690});
  expect(matmul(x(range(1, 4)), a), {10, 3000, 4020, 5000});
  expect(matmul(Matrix<float>{{1, 0, 1}, {0, 7, 2}}, a), {{1, 3, 6, 5}, {0, 6, 8, 10}});
  expect(matmul(a, Vector<float>{1, 1, 1, INFINITY}), {3, 0, INFINITY});
  expect(to_dense(transpose(a)), transpose(to_dense(a)));
  expect(transpose(a).col_indices(), {0, 2, 0, 2, 2});
  expect(diagonal(a), {1, 0, 4});
  expect(diagonal(a, 1), {0, 0, 5});
  expect(diagonal(transpose(a), -2), {2, 0});
  CHECK(diagonal(a, 9).size() == 0);
}

TEST_CASE("sparse matrices with nothing in them") {
  const Sparse blank = sparse_from_triplets(Ints{}, Ints{}, Vector<float>{}, {2, 3});
  const Sparse no_rows = sparse_from_csr(Ints{0}, Ints{}, Vector<float>{}, {0, 3});
  const Vector<float> x{1, 2, 3};
  Expect expect;
  expect(matmul(blank, x), {0, 0});
  expect(to_dense(transpose(blank)), zeros<float>({3, 2}));
  expect(diagonal(blank), {0, 0});
  expect(blank.row_starts(), {0, 0, 0});
  expect(matmul(Vector<float>{}, no_rows), {0, 0, 0});
  expect(Sparse<float>{}.row_starts(), {0});
  CHECK(matmul(no_rows, x).size() == 0);
  CHECK(matmul(small_example(), zeros<float>({4, 0})).shape() == Shape<2>{3, 0});
  CHECK(to_dense(to_device(Sparse<float>{}, Device::cpu())).shape() == Shape<2>{0, 0});
}

TEST_CASE("sparse products with short rows") {
  check_products({1}, 1, {1, 2});
  check_products(Lengths(4096, 1), 300, {1, 2});
  Lengths even(3000, 5);  // which the CPU adds up in another way
  even[1000] = 100;
  check_products(even, 300, {1});
  check_products(mixed_lengths(1500, 0, 32), 300, {1, 3, 4, 70});
  check_products(mixed_lengths(300, 1, 128), 300, {1});  // the longest that a warp reads back along
}

TEST_CASE("sparse products with long rows") {
  check_products(mixed_lengths(300, 1, 129), 300, {1});
  check_products(mixed_lengths(300, 1, 33), 300, {4});
  // Rows that end where pieces do, and that have 32 carries or 33, for pieces of 32 entries and of 128.
  check_products({1024, 1056, 1057, 31, 32, 128, 4224, 4225, 0, 127, 1}, 5000, {1, 2});
  Lengths mostly_empty(3000, 0);
  mostly_empty[7] = 33 * 1024;
  mostly_empty[8] = 33 * 1024 + 1;
  mostly_empty[2000] = 5;
  check_products(mostly_empty, 40'000, {1, 2});
}

TEST_CASE("a sparse product reads a matrix at any alignment") {
  const HostRows rows(mixed_lengths(300, 1, 32), 300);
  const Vector<float> memory = eighths<float>({1201});
  const auto dense = reshape(memory(range(1, 1201)), {300, 4});
  const Matrix<float> product = eval(matmul(rows.sparse<float>(), dense));
  check(product, rows.times(dense));
}

TEST_CASE("sparse products in other types") {
  using Complex = std::complex<double>;
  const HostRows rows(mixed_lengths(300, 1, 200), 300);
  const Matrix<float> dense = eighths<float>({300, 2});
  const Matrix<double> expected = cast<double>(rows.times(dense));
  const Sparse real = rows.sparse<float>();
  const Sparse turned =
      sparse_from_csr(real.row_starts(), real.col_indices(), cast<double>(real.values()) * Complex(0, 1), real.shape());
  const Matrix<Complex> both = cast<double>(dense) * Complex(1, 2);
  Expect expect;
  expect(matmul(real, cast<double>(dense)(all, 0)), expected(all, 0));
  expect.near(matmul(turned, both), expected * Complex(-2, 1), 1e-15);
  expect.near(matmul(turned, both(all, 1)), expected(all, 1) * Complex(-2, 1), 1e-15);
  expect(matmul(rows.sparse<bfloat16>(), cast<bfloat16>(dense)(all, 0)), cast<float>(expected(all, 0)));
  expect(matmul(sparse_from_csr(Ints{0, 2}, Ints{0, 1}, Ints{3, -4}, {1, 2}), Ints{5, 6}), {-9});
}

TEST_CASE("a sparse matrix may have more columns than 32 bits hold") {
  constexpr std::int64_t far = 1LL << 47;
  const Sparse a = sparse_from_triplets(Ints{2, 0, 2}, Vector<std::int64_t>{far, 5, 2}, Ints{1, 2, 3}, {3, far + 1});
  check(a.col_indices(), {5, 2, far});
  check(diagonal(a), {0, 0, 3});
  CHECK_REFUSED(ShapeError, "to_dense", to_dense(a));
}

TEST_CASE("a sparse product is one launch, and a transpose is sorted once") {
  const Sparse a = HostRows(mixed_lengths(300, 0, 32), 300).sparse<float>();
  const Vector<float> x = eighths<float>({300});
  CHECK(launches_of([&] { (void)transpose(a); }) == 0);
  CHECK(launches_of([&] { (void)matmul(a, x); }) == 0);
  CHECK(launches_of([&] { eval(matmul(a, x) + x); }) == 2);  // the zeros of empty rows fuse
  const Vector<float> first = eval(matmul(x, a));
  CHECK(launches_of([&] { eval(matmul(transpose(Sparse(a)), x) + x); }) == 2);
  check(first, matmul(x, to_dense(a)));
  const Sparse filled = HostRows(mixed_lengths(300, 1, 32), 300).sparse<float>();
  CHECK(launches_of([&] { eval(matmul(filled, x)); }) == 1);
}

TEST_CASE("a loop of sparse products gives the same bits when it is replayed") {
  const Sparse a = HostRows(mixed_lengths(300, 1, 200), 300).sparse<float>();
  const Vector<float> start = tabulate<float>({300}, [](std::int64_t k) { return std::sin(k); });
  const auto power = [&] {
    Vector<float> x = start;
    for (int turn = 0; turn < 3; ++turn) x = matmul(a, x) / 3;
    return eval(x);
  };
  const Vector<float> first = power();
  const long before = on_stand_in() ? stand_in_counts().graph_launches : 0;
  for (int run = 0; run < 4; ++run) check(power(), first);
  if (on_stand_in()) CHECK(stand_in_counts().graph_launches > before);
}

TEST_CASE("a sparse matrix moves between devices") {
  const Sparse here = transpose(small_example());
  const Sparse there = to_device(here, Device::cpu());
  const Vector<float> x{1, 10, 100};
  CHECK(there.device() == Device::cpu());
  CHECK(matmul(there, to_device(x, Device::cpu())).to_vector() == std::vector<float>{1, 300, 402, 500});
  check(matmul(to_device(there, current_device()), x), {1, 300, 402, 500});
  if (!on_gpu()) return;
  CHECK_REFUSED(DeviceError, "to_device", matmul(there, x));
  CHECK_REFUSED(DeviceError, "sparse_from_triplets: the values are on",
                sparse_from_triplets(here.row_indices(), there.col_indices(), here.values(), here.shape()));
}

TEST_CASE("CheckFinite sees a sparse product overflow") {
  const Sparse a = small_example();
  const CheckFinite checked;
  CHECK_REFUSED(FloatingPointError, "matmul: made an infinity at index {2}", matmul(a, Vector<float>{0, 0, 0, 3e38}));
}

TEST_CASE("a long sparse row is as accurate as sum" * doctest::test_suite("large")) {
  constexpr int length = 3'000'000;
  const Sparse a = sparse_from_csr(Ints{0, length}, arange<int>(length), full(length, 0.1F), {1, length});
  Expect expect;
  expect.near(matmul(a, ones<float>(length)), {0.1F * length}, 2e-6);
  expect.near(matmul(a, ones<float>({length, 2})), {{0.1F * length, 0.1F * length}}, 2e-6);
}
