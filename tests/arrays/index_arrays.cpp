// Arrays as subscripts. The expected values are NumPy's.

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "support/counts.hpp"
#include "support/expect.hpp"
#include "support/explanation.hpp"

using namespace fusemat;

namespace {

/// An array that can be written, a const one, a formula and both kinds of span each have their own `operator()`.
template <class Read>
void read_each_way(Array<int, 3> a, const Read& read) {
  read(a);
  read(std::as_const(a));
  read(a + 0);
  read(a.span());
  read(a.mutable_span());
}

/// Does `write` to an array, and to a span of a copy.
template <class Write>
void check_write(const Write& write, const Matrix<int>& expected, Line line = {}) {
  Matrix<int> array = counting<int>({3, 3});
  Matrix<int> behind_span = array;
  write(array);
  auto span = behind_span.mutable_span();
  write(span);
  check(array, expected, line);
  check(behind_span, expected, line);
}

}  // namespace

TEST_CASE("arrays of positions pick elements") {
  const Vector<int> back{1, 0};
  const Vector<std::uint8_t> columns{2, 0};
  read_each_way(counting<int>({2, 2, 3}), [&](auto&& a) {
    Expect expect;
    expect(a(Scalar<int>{-1}), {{6, 7, 8}, {9, 10, 11}});
    expect(a(0, back), {{3, 4, 5}, {0, 1, 2}});
    expect(a(1, range(1, 2), Matrix<int>{{2}, {-3}}), {{{11}}, {{9}}});
    expect(a(all, back, columns), {{5, 0}, {11, 6}});
    expect(a(back(all, new_axis), back.span() - 2, 0), {{9, 6}, {3, 0}});
    expect(a(Vector<int>{}), zeros<int>({0, 2, 3}));
  });
}

TEST_CASE("the axes of index arrays that stand apart come first") {
  const Array<int, 3> a = counting<int>({2, 2, 3});
  const Vector<int> three{2, 0, 1};
  Expect expect;
  expect(a(three % 2, all, three), {{2, 5}, {0, 3}, {7, 10}});
  expect(a(1, all, three), {{8, 11}, {6, 9}, {7, 10}});
  expect(a(1)(all, three), {{8, 6, 7}, {11, 9, 10}});
  CHECK(a(all, three % 2, new_axis, three).shape() == Shape<3>{3, 2, 1});
  CHECK(a(new_axis, all, 0, three).shape() == Shape<3>{1, 2, 3});
}

TEST_CASE("masks pick elements") {
  const Vector<bool> ends{true, false, true};
  read_each_way(counting<int>({2, 2, 3}), [&](auto&& a) {
    Expect expect;
    expect(a(a % 5 == 0), {0, 5, 10});
    expect(a(a(all, all, 0) > 3), {{6, 7, 8}, {9, 10, 11}});
    expect(a(1, 1, ends), {9, 11});
    expect(a(0, Vector<int>{1, 0}, ends), {3, 2});
    expect(a(a < 0), {});
    expect(a(0, 0, Scalar<bool>{true}), {{0, 1, 2}});
    expect(a(0, 0, Scalar<bool>{false}), zeros<int>({0, 3}));
  });
}

TEST_CASE("writes through arrays of positions") {
  const Fusion fusion{on_then_off()};
  const Vector<int> twice{2, 0, -1};
  const Vector<int> ends{0, 2};
  check_write([&](auto& a) { a(argmax(a(0))) = -1; }, {{0, 1, 2}, {3, 4, 5}, {-1, -1, -1}});
  check_write([&](auto& a) { a(twice) = Matrix<int>{{7}, {8}, {9}}; }, {{8, 8, 8}, {3, 4, 5}, {9, 9, 9}});
  check_write([&](auto& a) { a(twice, twice) += 10; }, {{10, 1, 2}, {3, 4, 5}, {6, 7, 18}});
  check_write([&](auto& a) { a(all, ends) = a(all, flip(ends)); }, {{2, 1, 0}, {5, 4, 3}, {8, 7, 6}});
  check_write([&](auto& a) { a(1, ends) = {-1, -2}; }, {{0, 1, 2}, {-1, 4, -2}, {6, 7, 8}});
  check_write([&](auto& a) { ++a(ends, range(1, none)); }, {{0, 2, 3}, {3, 4, 5}, {6, 8, 9}});
  check_write([&](auto& a) { a(ends, new_axis, ends) = Matrix<int>{{-1}, {-2}}; }, {{-1, 1, 2}, {3, 4, 5}, {6, 7, -2}});
  check_write([&](auto& a) { a(arange(3), 0) = a(Vector<int>{0}, 1) = 9; }, {{9, 9, 2}, {9, 4, 5}, {9, 7, 8}});
  check_write([&](auto& a) { a(Vector<int>{}) = 1; }, counting<int>({3, 3}));
}

TEST_CASE("writes through pairs of positions among other axes") {
  Array<int, 4> a = counting<int>({2, 2, 3, 2});
  a(all, Vector<int>{1, 0, 1}, Vector<int>{2, 1, 2}) = -counting<int>({2, 3, 2});
  check(reshape(a, {2, -1}),
        {{0, 1, -2, -3, 4, 5, 6, 7, 8, 9, -4, -5}, {12, 13, -8, -9, 16, 17, 18, 19, 20, 21, -10, -11}});
}

TEST_CASE("writes through masks") {
  const Fusion fusion{on_then_off()};
  const Vector<bool> ends{true, false, true};
  check_write([&](auto& a) { a(a > 5) = 0; }, {{0, 1, 2}, {3, 4, 5}, {0, 0, 0}});
  check_write([&](auto& a) { a(a % 4 == 0) += sum(a); }, {{36, 1, 2}, {3, 40, 5}, {6, 7, 44}});
  check_write([&](auto& a) { a(ends) = Vector<int>{7, 8, 9}; }, {{7, 8, 9}, {3, 4, 5}, {7, 8, 9}});
  check_write([&](auto& a) { a(all, ends) *= Matrix<int>{{1}, {0}, {-1}}; }, {{0, 1, 2}, {0, 4, 0}, {-6, 7, -8}});
  check_write([&](auto& a) { a(1, ends)--; }, {{0, 1, 2}, {2, 4, 4}, {6, 7, 8}});
  check_write([&](auto& a) { a(a > 6) = Vector<int>{-1, -2}; }, {{0, 1, 2}, {3, 4, 5}, {6, -1, -2}});
  check_write([&](auto& a) { a(a < 2) -= a(a > 6); }, {{-7, -7, 2}, {3, 4, 5}, {6, 7, 8}});
  check_write([&](auto& a) { a(any_of(a > 7), 0) = 1; }, {{1, 1, 1}, {3, 4, 5}, {6, 7, 8}});

  Array<float16, 3> a = counting<float16>({2, 2, 3});
  a(1, all, ends) += Vector<float>{0.5, 0.25};
  check(a(1), {{6.5, 7, 8.5}, {9.25, 10, 11.25}});
  Vector<int> empty;
  empty(empty > 0) += 1;
  check(empty, {});
}

TEST_CASE("what index arrays picked keeps its value") {
  Vector<int> v{1, 2, 3};
  std::vector<int> positions{2, 0};
  Vector<int> on_host = to_device(v, Device::cpu());
  const auto by_span = on_host(host_span(positions.data(), 2));
  const auto by_mask = v(v > 1);
  auto by_position = v(v - 1);
  const auto moved = std::move(by_position);
  v(all) = 0;
  positions[0] = 1;
  CHECK(by_span.to_vector() == std::vector{3, 1});
  check(by_mask, {2, 3});
  check(moved, {1, 2, 3});
}

TEST_CASE("index arrays that do not fit are refused") {
  Matrix<int> m = counting<int>({2, 3});
  const Vector<int> pair{0, 1};
  CHECK_REFUSED(ShapeError, "subscript: a mask of the shape {2} does not fit axes of the extents {3}", m(0, pair > 0));
  CHECK_REFUSED(ShapeError, "subscript: the shapes {2} and {3} do not broadcast", m(pair, m(0)));
  CHECK_REFUSED(ShapeError, "=: the shape {2} does not broadcast to {2, 3}", m(pair) = pair);
  CHECK_REFUSED(ShapeError, "=: the shape {2} does not broadcast to {3}", m(m > 2) = pair);
  CHECK_REFUSED(ShapeError, "do not broadcast", m(pair > 0) += pair);
  CHECK_REFUSED(IndexError, "subscript: every index is out of range", m(range(0, 0), 0)(pair));
  CHECK_REFUSED(ValueError, "swap: parts that index arrays pick", swap(m(pair(0)), m(pair(1))));
  check(m, counting<int>({2, 3}));
}

TEST_CASE("an index is checked against its own axis") {
  Matrix<int> m = counting<int>({2, 3});
  const Vector<int> zero{0};
  CHECK_REFUSED(IndexError, "subscript", m(zero + 2).to_vector());
  CHECK_REFUSED(IndexError, "subscript", m(zero, zero + 3).to_vector());
  CHECK_REFUSED(IndexError, "subscript", m(zero + 1, zero - 4).to_vector());
  CHECK_REFUSED(IndexError, "subscript", m(zero, full(1, std::numeric_limits<std::uint64_t>::max())).to_vector());
  m(zero, Vector<int>{3, 1}) = 9;
  CHECK_REFUSED(IndexError, "subscript", m.to_vector());
  check(m, {{0, 9, 2}, {3, 4, 5}});
}

TEST_CASE("CheckFinite looks only at what a mask picks") {
  Vector<float> v{1, 1e30F};
  const CheckFinite checking;
  v(v < 2) *= 1e30F;
  CHECK_REFUSED(FloatingPointError, "an infinity", v(v > 2) *= 1e30F);
  check(v, {1e30F, 1e30F});
}

TEST_CASE("only reading through a mask waits, and writes through one fuse") {
  Matrix<float> m = counting<float>({8, 8});
  const Vector<int> pair{0, 1};
  CHECK(launches_of([&] {
          m(m < 9) = 0;
          m(m > 20) += 1;
          m(m(all, 0) > 40) *= m(0) + 2;
          [[maybe_unused]] const auto unread = m(m > 0);
          CHECK(m(pair, pair).size() == 2);
          CHECK(m(argmax(m(0))).size() == 8);
        }) == 0);
  CHECK(launches_of([&] { eval(m); }) == 1);
  CHECK(explain(m(pair, pair) * 2).starts_with("1 kernel on"));
  m(m < 0) += 1;
  CHECK(totals_in(explain(m)) == "1 kernel, reading 256 bytes and writing 256 bytes");
}

TEST_CASE("a write to a few rows copies no others") {
  Matrix<float> m = counting<float>({256, 256});
  const Vector<int> rows{3, 200};
  CHECK(peak_bytes_of([&] {
          const auto old = m(rows);
          m(rows) += 1;
          m(rows(0)) = 0;
          m(5, rows) = 1;
          m(rows(1), rows(0)) += 1;
          m(rows, rows + 1) = -1;
          eval(m, old);
        }) < m.size());
  check(m(Vector<int>{3, 5, 200}, 200), {0, 1, 200 * 257 + 1});
  check(m(200, Vector<int>{3, 201}), {200 * 256 + 5, -1});
}
