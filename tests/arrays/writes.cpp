// Which statements write to an array or a span, and that no others do.

#include <algorithm>
#include <map>
#include <optional>
#include <thread>

#include "support/expect.hpp"

using namespace fusemat;

namespace {

// NOLINTNEXTLINE(performance-unnecessary-value-param): that is the mistake
decltype(auto) column_of_copy(Matrix<int> m, int j) { return m(all, j); }

decltype(auto) row_of_local() {
  Matrix<int> local{{1, 2}};
  return local(0);
}

template <class Part>
void clear(Part&& part) {
  std::forward<Part>(part) = 0;
}

/// Every range of `count` positions among `extent`, at steps of up to 3 either way.
std::vector<Range> ranges_of(int count, int extent) {
  std::vector<Range> ranges;
  for (const int step : {1, 2, 3, -1, -2, -3}) {
    for (int first = 0; first < extent; ++first) {
      const int last = first + step * (count - 1);
      if (last < 0 || last >= extent) continue;
      ranges.push_back(range(first, last + step < 0 ? Bound(none) : Bound(last + step), step));
    }
  }
  return ranges;
}

}  // namespace

TEST_CASE("a slice that has outlived its statement can be read, but not written") {
  Matrix<int> m{{1, 2}, {3, 4}};
  const Vector<int> first{0};
  const char* const advice = "this slice was made in another statement";
  CHECK_REFUSED(ValueError, advice, column_of_copy(m, 0) = 0);
  CHECK_REFUSED(ValueError, advice, column_of_copy(m, 0) += 1);
  CHECK_REFUSED(ValueError, advice, row_of_local() = 0);
  CHECK_REFUSED(ValueError, advice, ++row_of_local());
  CHECK_REFUSED(ValueError, advice, put(row_of_local(), first, 0));
  CHECK_REFUSED(ValueError, advice, scatter_add(row_of_local(), first, 1));
  CHECK_REFUSED(ValueError, advice, swap(m(1), row_of_local()));

  const auto kept = m(0);
  // NOLINTBEGIN(performance-move-const-arg, bugprone-use-after-move): moving a const slice must not empty it
  CHECK_REFUSED(ValueError, advice, std::move(kept) = 0);
  Expect expect;
  expect(std::move(kept) + 1, {2, 3});
  expect(kept, {1, 2});
  // NOLINTEND(performance-move-const-arg, bugprone-use-after-move)
  expect(column_of_copy(m, 1), {2, 4});
  expect(row_of_local(), {1, 2});
  expect(m, {{1, 2}, {3, 4}});
}

TEST_CASE("a slice can be handed on, or chosen, within its statement") {
  Matrix<int> m{{1, 2}, {3, 4}, {5, 6}};
  const Matrix<int> constant{{7, 8}};
  clear(m(0));
  (m.rows() > 2 ? m(2) : m(1)) = m.rows() > 2 ? constant(0) : m(0);
  check(m, {{0, 0}, {3, 4}, {7, 8}});

  Array<int, 8> deep = zeros<int>({1, 1, 1, 1, 1, 1, 1, 2});
  deep(new_axis, 0, 0, 0, 0, new_axis, 0, 0, 0, 1) = 9;
  check(reshape(deep, -1), {0, 9});
}

TEST_CASE("a slice that is an operand no longer counts as something that may be asked for") {
  Matrix<int> m{{1, 2}, {3, 4}};
  const auto handles_after = []<class Part>(Part&& part, auto use) {
    const detail::Ref node = part.node();
    (void)use(std::forward<Part>(part));
    return node->handles.load();
  };
  CHECK(handles_after(m(0), [](const auto& part) { return part + 1; }) == 1);
  CHECK(handles_after(m(0), []<class Part>(Part&& part) { return std::forward<Part>(part) + 1; }) == 0);
  CHECK(handles_after(m(0), []<class Part>(Part&& part) { return std::forward<Part>(part)(1); }) == 0);
}

TEST_CASE("a slice that is read several times in its statement is loaded once") {
  Matrix<float> m = counting<float>({40, 256});
  const auto polynomial = [](const auto& x) { return explain(x * x + x); };
  CHECK(polynomial(m(7)).find("reading 1.0 KiB") != std::string::npos);
}

TEST_CASE("the threads that a statement starts may all read its slice" * doctest::test_suite("threads")) {
  Matrix<float> m = counting<float>({4, 8});
  const auto totals_of = [](const auto& row) {
    std::array<float, 4> totals{};
    std::vector<std::thread> threads;
    threads.reserve(totals.size());
    for (float& total : totals) threads.emplace_back([&] { total = sum(row).item(); });
    for (std::thread& thread : threads) thread.join();
    return totals;
  };
  CHECK(totals_of(m(1)) == std::array<float, 4>{92, 92, 92, 92});
}

TEST_CASE("assignments chain, and pass on what was stored") {
  Vector<double> wide{1, 2, 3};
  Vector<float> narrow{1, 2};
  wide(0) = wide(1) = 0;
  wide(2) = narrow(0) = 0.1;
  const auto assigned = narrow(1) = 5;
  narrow(1) = 6;
  Expect expect;
  expect(wide, {0, 0, 0.1F});
  expect(narrow, {0.1F, 6});
  expect(assigned, 5);
}

TEST_CASE("++ and -- write as += does") {
  Vector<int> h{0, 10, 20};
  ++h(0);
  h(0)++;
  --h(1);
  h(range(1, none))--;
  ++h;
  h.mutable_span()(2)++;
  check(h, {3, 9, 21});
}

TEST_CASE("braces can be assigned to a part, on whichever device it is") {
  Matrix<float> m = to_device(zeros<float>({2, 2}), Device::cpu());
  m(0) = {1, 2};
  m.mutable_span()(all, 1) = {3, 4};
  CHECK_REFUSED(ShapeError, "{3} does not broadcast to {2}", m(0) = {1, 2, 3});
  CHECK(m.to_vector() == std::vector<float>{1, 3, 0, 4});
}

TEST_CASE("named spans change places, and their memory stays as it is") {
  std::array first{1, 2};
  std::array second{3, 4, 5};
  auto s = host_span(first.data(), 2);
  auto t = host_span(second.data(), 3);
  swap(s, t);
  CHECK(s.to_vector() == std::vector{3, 4, 5});
  CHECK(t.data() == first.data());

  std::vector spans{s, t};
  std::reverse(spans.begin(), spans.end());
  spans.push_back(s);
  std::ranges::swap(spans[0], spans[2]);
  CHECK(spans[2].data() == first.data());

  std::map<int, Span<int, 1>> one{{0, s}};
  const std::map<int, Span<int, 1>> other{{0, t}};
  one = other;
  CHECK(one.at(0).data() == first.data());
  std::optional<Span<int, 1>> maybe = s;
  CHECK(maybe.emplace(t).data() == first.data());

  static_assert(!std::movable<Span<int, 1>>);  // which keeps the algorithms of std::ranges from assigning one
  CHECK(first == std::array{1, 2});
  CHECK(second == std::array{3, 4, 5});
}

TEST_CASE("the elements of one span go to another through a subscript") {
  Vector<int> a{1, 2};
  Vector<int> b{3, 4};
  const auto s = a.mutable_span();
  const auto t = b.mutable_span();
  s(all) = t;
  const auto first = t(0);
  const auto last = s(1);
  first() = last;
  check(a, {3, 4});
  check(b, {4, 4});
}

TEST_CASE("swap exchanges the elements of two parts") {
  Matrix<int> m = counting<int>({3, 3});
  Vector<int> v{-1, -2, -3};
  const Matrix<int> copy = m;
  swap(m(0), m(1));
  check(m, {{3, 4, 5}, {0, 1, 2}, {6, 7, 8}});
  using std::swap;
  swap(m(all, 0), m(all, 2));
  swap(m(1), m(1));
  swap(m(2), v(all));
  check(m, {{5, 4, 3}, {2, 1, 0}, {-1, -2, -3}});
  check(v, {8, 7, 6});

  const auto s = m.mutable_span();
  swap(s(0, range(1, none)), s(range(1, none), 0));
  swap(s(2, 2), v(0));
  check(m, {{5, 2, -1}, {4, 1, 0}, {3, -2, 8}});
  check(v, {-3, 7, 6});
  check(copy, counting<int>({3, 3}));
}

TEST_CASE("swap of named arrays takes their shapes along") {
  Vector<int> a{1};
  Vector<int> b{2, 3};
  swap(a, b);
  check(a, {2, 3});
  check(b, {1});
}

TEST_CASE("a swap that is refused changes nothing") {
  Vector<int> v{0, 1, 2, 3};
  CHECK_REFUSED(ShapeError, "swap: the shapes {2} and {1} differ", swap(v(range(0, 2)), v(range(3, 4))));
  CHECK_REFUSED(ValueError, "swap: the two parts overlap", swap(v(range(0, 3)), v(range(1, 4))));
  const auto s = v.mutable_span();
  CHECK_REFUSED(ValueError, "axes overlap", swap(s(range(0, 2)), span_on(s.device(), s.data() + 3, 2, strides(0))));
  swap(s(range(0, 0)), s(range(1, 1)));
  check(v, {0, 1, 2, 3});
}

TEST_CASE("swap refuses just the parts that share some elements" * doctest::test_suite("host")) {
  constexpr int rows = 4;
  constexpr int cols = 6;
  std::array<int, std::size_t{rows} * cols> memory{};
  const auto whole = host_span(memory.data(), {rows, cols});
  std::vector<std::pair<Span<int, 2>, std::vector<const int*>>> parts;
  for (const Range& down : ranges_of(2, rows)) {
    for (const Range& across : ranges_of(2, cols)) {
      const auto part = whole(down, across);
      parts.emplace_back(
          part, std::vector<const int*>{part(0, 0).data(), part(0, 1).data(), part(1, 0).data(), part(1, 1).data()});
    }
  }
  int misjudged = 0;
  for (const auto& [a, in_a] : parts) {
    for (const auto& [b, in_b] : parts) {
      bool refused = false;
      try {
        detail::ops::require_exchangeable(a.footprint("swap"), b.footprint("swap"));
      } catch (const ValueError&) {
        refused = true;
      }
      misjudged += int{refused != (in_a != in_b && std::ranges::find_first_of(in_a, in_b) != in_a.end())};
    }
  }
  CHECK(parts.size() == 288);
  CHECK(misjudged == 0);
}
