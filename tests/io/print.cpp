#include <doctest/doctest.h>

#include <fusemat/fusemat.hpp>
#include <iomanip>
#include <numeric>
#include <sstream>

namespace fm = fusemat;

namespace {

template <class... Extents>
auto counting(Extents... extents) {
  std::vector<int> numbers((extents * ...));
  std::iota(numbers.begin(), numbers.end(), 0);
  return fm::from_host(numbers, {extents...});
}

}  // namespace

TEST_CASE("arrays print in brackets and columns") {
  CHECK(fmt::format("{}", fm::Scalar<double>(0.1)) == "0.1");
  CHECK(fmt::format("{}", fm::Vector<float>{0.1F, -2}) == "[0.1,  -2]");
  CHECK(fmt::format("{}", fm::Matrix<int>{{1, 20}, {3, 4}}) == "[[ 1, 20],\n [ 3,  4]]");
  CHECK(fmt::format("{}", counting(2, 2, 2)) == "[[[0, 1],\n  [2, 3]],\n\n [[4, 5],\n  [6, 7]]]");
  CHECK(fmt::format("{}", fm::zeros<float>({0, 2})) == "[]");
}

TEST_CASE("a NaN prints with no sign") {
  CHECK(fmt::format("{}", fm::Vector<float>{-NAN, NAN}) == "[nan, nan]");
  CHECK(fmt::format("{}", fm::Vector<std::complex<float>>{std::complex(-NAN, -NAN)}) == "[nan+nani]");
}

TEST_CASE("shapes and devices print") {
  CHECK(fmt::format("{} on {}", counting(2, 3).shape(), fm::Device::cuda(1)) == "[2, 3] on cuda:1");
}

TEST_CASE("every kind of element prints as a number") {
  CHECK(fmt::format("{}", fm::Vector<bool>{true, false}) == "[ true, false]");
  CHECK(fmt::format("{}", fm::Vector<std::int8_t>{65, -1}) == "[65, -1]");
  CHECK(fmt::format("{}", fm::Vector<std::uint64_t>{UINT64_MAX}) == "[18446744073709551615]");
  CHECK(fmt::format("{}", fm::Vector<fm::float16>{1.5F, INFINITY}) == "[1.5, inf]");
  const fm::Vector<std::complex<float>> z{std::complex<float>{1, 2}, std::complex<float>{3, -0.F}};
  CHECK(fmt::format("{}", z) == "[1+2i, 3-0i]");
  CHECK(fmt::format("{:+5.1f}", z) == "[ +1.0+2.0i,  +3.0-0.0i]");
}

TEST_CASE("a format spec applies to each number, of expressions and slices too") {
  fm::Vector<float> v{1, 2, 3};
  CHECK(fmt::format("{:.2f}", v / 3) == "[0.33, 0.67, 1.00]");
  CHECK(fmt::format("{:{}.{}f}", v(fm::range(1, 3)), 5, 1) == "[  2.0,   3.0]");
  CHECK(fmt::format("{:#x}", fm::Vector<int>{255, 16}) == "[0xff, 0x10]");
  CHECK_THROWS_AS((void)fmt::format(fmt::runtime("{:x}"), v), fmt::format_error);
}

TEST_CASE("a stream's settings apply to each number") {
  std::ostringstream stream;
  stream << std::fixed << std::setprecision(1) << std::setw(5) << fm::Vector<double>{1, 2.26} << ' '
         << fm::Vector<std::uint8_t>{65} << ' ' << fm::Scalar<bool>(true);
  CHECK(stream.str() == "[  1.0,   2.3] [65] true");
}

TEST_CASE("long rows wrap") {
  std::istringstream text(fmt::format("{}", counting(1000)));
  int lines = 0;
  for (std::string line; std::getline(text, line); ++lines) CHECK(line.size() == 100);
  CHECK(lines == 50);
}

TEST_CASE("a large array shows its corners, and needs no kernel for that") {
  const auto launches = fm::stats().launches;
  CHECK(fmt::format("{}", counting(1001)) == "[   0,    1,    2, ...,  998,  999, 1000]");
  CHECK(fmt::format("{}", counting(2, 1000)) ==
        "[[   0,    1,    2, ...,  997,  998,  999],\n"
        " [1000, 1001, 1002, ..., 1997, 1998, 1999]]");
  CHECK(fmt::format("{}", counting(1000, 2)) ==
        "[[   0,    1],\n [   2,    3],\n [   4,    5],\n ...,\n [1994, 1995],\n [1996, 1997],\n [1998, 1999]]");
  CHECK(fm::stats().launches == launches);
}

TEST_CASE("printing reports a bad index, even one in the part left out") {
  fm::Vector<int> indices = counting(2000);
  indices(1000) = 2000;
  CHECK_THROWS_AS((void)fmt::format("{}", take(counting(2000), indices, fm::axis(0))), fm::IndexError);
}
