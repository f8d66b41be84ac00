// Lines that people bring from NumPy, Eigen and plain C++. Those that only get advice are in compile_errors/.

#include <deque>
#include <sstream>

#include "support/expect.hpp"

namespace {

template <class T>
std::string streamed(const T& value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

}  // namespace

/// A program that had already filled the gaps for itself.
namespace theirs {
namespace {

using namespace fusemat;

int reshape(const Matrix<float>& /*unused*/, std::int64_t /*unused*/, std::int64_t /*unused*/) { return 1; }
int stack(const std::vector<Matrix<float>>& /*unused*/) { return 2; }
int take(const Matrix<float>& /*unused*/, const std::vector<int>& /*unused*/) { return 3; }
int zeros(std::size_t /*unused*/) { return 4; }
template <class T>
int ones(std::size_t /*unused*/, std::size_t /*unused*/) {
  return 5;
}
int eval(const std::vector<Matrix<float>>& /*unused*/, const std::vector<Matrix<float>>& /*unused*/) { return 6; }
int swap(Matrix<float>& /*unused*/, Matrix<float>& /*unused*/) { return 7; }

template <class T, std::size_t Size>
std::ostream& operator<<(std::ostream& stream, const std::array<T, Size>& /*unused*/) {
  return stream << "their array";
}
std::ostream& operator<<(std::ostream& stream, Device /*unused*/) { return stream << ", their device"; }

}  // namespace
}  // namespace theirs

TEST_CASE("a program's own functions are preferred" * doctest::test_suite("host")) {
  using namespace fusemat;
  using namespace theirs;
  Matrix<float> m{{1, 2}};
  std::vector several{m, m};
  CHECK(reshape(m, 2, 1) == 1);
  CHECK(reshape(m + 1, 2, 1) == 1);
  CHECK(stack({m, m}) == 2);
  CHECK(take(m, {0, 1}) == 3);
  CHECK(zeros(3) == 4);
  CHECK(ones<float>(2, 3) == 5);
  CHECK(eval(several, several) == 6);
  CHECK(swap(m, several[0]) == 7);

  std::ostringstream text;
  text << m.shape() << m.device();
  CHECK(text.str() == "their array, their device");
}

TEST_CASE("generic code takes an array for neither a range nor a number" * doctest::test_suite("host")) {
  const auto has_begin = [](const auto& value) { return requires { value.begin(); }; };
  CHECK_FALSE(has_begin(fm::Vector<float>{}));
  CHECK(has_begin(to_host(fm::Vector<float>{})));
  static_assert(!std::is_convertible_v<fm::Scalar<float>, float>);
  static_assert(!std::is_convertible_v<std::vector<float>, fm::Vector<float>>);
  static_assert(!std::is_default_constructible_v<fm::Random>);
}

TEST_CASE("shapes, devices and host arrays go to a stream") {
  const fm::Matrix<float> m{{1, 2.5, 3}};
  CHECK(streamed(m.shape()) == "[1, 3]");
  CHECK(streamed(m.shape()) == fmt::format("{}", m.shape()));
  CHECK(streamed(sum(m).shape()) == "[]");
  CHECK(streamed(m.span().strides()) == "[3, 1]");
  CHECK(streamed(m.device()) == to_string(m.device()));
  CHECK(streamed(to_host(m)) == "[[  1, 2.5,   3]]");
}

TEST_CASE("zeros and ones take their extents one by one") {
  Expect expect;
  expect(fm::zeros<float>(1, std::size_t{2}), {{0, 0}});
  expect(fm::ones<int>(2, 1, 1U), {{{1}}, {{1}}});
}

TEST_CASE("eval and synchronize take any mix of arrays and containers of them") {
  const fm::Vector<int> v{1, 2};
  const std::vector<fm::Vector<int>> weights{v + 1, v + 2};
  const std::vector<fm::Scalar<std::int64_t>> totals{sum(v)};
  const fm::Vector<int> single = v + 3;
  const std::array<std::deque<fm::Vector<int>>, 1> nested{{{v + 4}}};
  const std::vector<fm::Vector<int>> awaited{v + 5};
  eval(weights, totals);
  eval(single, nested);
  synchronize(awaited, v);

  const std::int64_t launches = fm::stats().launches;
  check(weights[1], {3, 4});
  CHECK(totals[0].item() == 3);
  check(single, {4, 5});
  check(nested[0][0], {5, 6});
  check(awaited[0], {6, 7});
  CHECK(fm::stats().launches == launches);
}
