// Making, copying and reading arrays.

#include <limits>
#include <ranges>

#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE("braces give the shape and the elements") {
  const Matrix<float> m{{1, 2, 3}, {4, 5, 6}};
  CHECK(m.shape() == Shape<2>{2, 3});
  CHECK(m.shape(0) == 2);
  CHECK(m.shape(-1) == 3);
  CHECK(m.size() == 6);
  CHECK(m.rows() == 2);
  CHECK(m.cols() == 3);
  CHECK(m.device() == current_device());
  CHECK(m.to_vector() == std::vector<float>{1, 2, 3, 4, 5, 6});
  CHECK(Vector<int>{7}.to_vector() == std::vector{7});
  CHECK(Vector<bool>{true, false}.to_vector() == std::vector{true, false});
  CHECK(Array<int, 3>{{{1}, {2}}}.shape() == Shape<3>{1, 2, 1});
  CHECK_REFUSED(ShapeError, "a list of 1 follows a list of 2", Matrix<int>{{1, 2}, {3}});
  CHECK_REFUSED(ShapeError, "axis 2 is out of range for the shape {2, 3}", m.shape(2));
}

TEST_CASE("default and moved-from arrays are empty, and at rank 0 hold 0") {
  Matrix<float> m{{1, 2}};
  const Matrix<float> taken = std::move(m);
  CHECK(taken.size() == 2);
  CHECK(m.shape() == Shape<2>{0, 0});  // NOLINT(bugprone-use-after-move)
  CHECK((m + 1).to_vector().empty());
  CHECK(Scalar<int>{}.item() == 0);

  Scalar<float> total;
  total += sum(taken);
  CHECK(total.item() == 3);
}

TEST_CASE("a formula that has been moved from says so") {
  auto formula = Vector<int>{1} + 1;
  check(std::move(formula), {2});
  CHECK_REFUSED(ValueError, "moved from", formula.to_vector());  // NOLINT(bugprone-use-after-move)
}

TEST_CASE("copies and formulas never see a later write") {
  Vector<int> a{1, 2, 3};
  const Vector<int> copy = a;
  const auto formula = a * 2;
  const auto slice = a(range(0, 2));
  a(0) = 10;
  a += 1;
  Expect expect;
  expect(a, {11, 3, 4});
  expect(copy, {1, 2, 3});
  expect(formula, {2, 4, 6});
  expect(slice, {1, 2});
}

TEST_CASE("assignment takes the shape, and converts within a kind") {
  Vector<double> a{1};
  a = Vector<int>{1, 2, 3};
  const Vector<std::int8_t> wrapped = Vector<int>{1, 2, 200};
  const Array deduced = a * 2;
  static_assert(std::is_same_v<decltype(deduced), const Vector<double>>);
  Expect expect;
  expect(deduced, {2, 4, 6});
  expect(wrapped, {1, 2, -56});
}

TEST_CASE("functions overload on rank and kind") {
  struct Overloads {
    static int pick(const Vector<float>& /*unused*/) { return 1; }
    static int pick(const Matrix<float>& /*unused*/) { return 2; }
    static int pick(const Matrix<int>& /*unused*/) { return 3; }
  };
  const Matrix<float> m{{1, 2}};
  CHECK(Overloads::pick(m(0) + 1) == 1);
  CHECK(Overloads::pick(m * 2) == 2);
}

TEST_CASE("rank 0 converts to a number, explicitly") {
  const Scalar<double> x = -2.75;
  CHECK(x.item() == -2.75);
  CHECK(static_cast<float>(x) == -2.75F);
  CHECK(static_cast<int>(x) == -2);
  CHECK(static_cast<unsigned>(x) == 0);
  CHECK(static_cast<bool>(x < 0));
  CHECK_FALSE(static_cast<bool>(x > 0));
  CHECK_REFUSED(ValueError, "300 is out of range for uint8", static_cast<std::uint8_t>(Scalar<int>{300}));
  static_assert(!std::is_convertible_v<Scalar<double>, double>);
}

TEST_CASE("from_host has read its input when it returns") {
  std::vector<int> elements{1, 2, 3, 4, 5, 6};
  const Matrix<int> m = from_host(elements, {2U, -1});
  const Vector<int> v = from_host(std::span(elements).first(2));
  elements.assign(6, 0);
  check(m, {{1, 2, 3}, {4, 5, 6}});
  check(v, {1, 2});
  CHECK(from_host(std::array{7LL}, {}).item() == 7);
  CHECK_REFUSED(ShapeError, "from_host: cannot arrange the 6 elements of {6} as {4, 2}", from_host(elements, {4, 2}));
}

TEST_CASE("to_host gives a contiguous range that from_host takes back") {
  HostArray<bool, 2> host = to_host(Matrix<bool>{{true, false, false}, {false, false, true}});
  static_assert(std::ranges::contiguous_range<decltype(host)>);
  CHECK(host.shape() == Shape<2>{2, 3});
  CHECK(host(1, -1));
  CHECK(std::count(host.begin(), host.end(), true) == 2);
  CHECK_REFUSED(IndexError, "index 2 is out of range for axis 0", host(2, 0));

  const HostArray<bool, 2> copy = host;
  host(0, 1) = true;
  CHECK_FALSE(copy[1]);
  check(from_host(host), {{true, true, false}, {false, false, true}});
}

TEST_CASE("arrays of one value") {
  const Vector<int> model{1, 2};
  Expect expect;
  expect(zeros<float>({1, std::size_t{2}}), {{0, 0}});
  expect(ones<int>(2), {1, 1});
  expect(ones<bool>(model.shape()), {true, true});
  expect(zeros<double>({}), 0);
  expect(full({2}, 2.5), {2.5, 2.5});
  expect(full<float16>({2}, 0.1), {0.1, 0.1});
  expect(full({2}, std::complex(1.F, -2.F)), {{1, -2}, {1, -2}});
  expect(zeros_like(model * 2), {0, 0});
  expect(ones_like<float>(model), {1, 1});
  expect(full_like(model, -7), {-7, -7});
  CHECK_REFUSED(ValueError, "full: 256 is out of range for uint8", full<std::uint8_t>({2}, 256));
}

TEST_CASE("eye and identity") {
  Expect expect;
  expect(eye<int>(2), {{1, 0}, {0, 1}});
  expect(eye<float>(2, 3, 1), {{0, 1, 0}, {0, 0, 1}});
  expect(eye<bool>(2, 3, -1), {{false, false, false}, {true, false, false}});
  expect(eye<int>(2, 3, std::numeric_limits<std::int64_t>::max()), {{0, 0, 0}, {0, 0, 0}});
  expect(identity<int>({2, 1, 2}), {{{1, 0}}, {{1, 0}}});
}

TEST_CASE("arange and linspace") {
  constexpr auto top = std::numeric_limits<std::uint64_t>::max();
  Expect expect;
  expect(arange(3), {0, 1, 2});
  expect(arange<float>(2, 5), {2, 3, 4});
  expect(arange<std::int8_t>(10, 1, -4), {10, 6, 2});
  expect(arange<std::uint64_t>(top - 3, top), {top - 3, top - 2, top - 1});
  expect(arange(0.0, 0.7, 0.25), {0, 0.25, 0.5});
  expect(arange(3, 3), {});
  expect(arange(3, 0, 5), {});
  expect(linspace(0.F, 1.F, 3), {0, 0.5, 1});
  expect(linspace(0.1, 0.3, 3)(-1), 0.3);
  expect(linspace(2, 9, 1), {2});
  expect(linspace(2, 9, 0), {});
  CHECK_REFUSED(ValueError, "step cannot be 0", arange(0, 3, 0));
  CHECK_REFUSED(ValueError, "from 0 to 299 are out of range for uint8", arange<std::uint8_t>(300));
  CHECK_REFUSED(ValueError, "cannot count", arange(std::nan("")));
  CHECK_REFUSED(ValueError, "negative", linspace(0, 1, -1));
}

TEST_CASE("shapes past the limits are refused") {
  constexpr std::int64_t large = std::int64_t{1} << 32;
  CHECK(zeros<bool>({max_elements}).size() == max_elements);
  CHECK_REFUSED(ShapeError, "limit of 2^48", zeros<bool>({max_elements + 1}));
  CHECK_REFUSED(ShapeError, "limit of 2^48", zeros<float>({large, large, 0}));
  CHECK_REFUSED(ShapeError, "limit of 2^48", zeros<float>(~std::size_t{0}));
  CHECK_REFUSED(ShapeError, "limit of 2^48", zeros<float>({large, 1}) + zeros<float>(large));
  CHECK_REFUSED(ShapeError, "limit of 2^48", arange(1e300));
  CHECK_REFUSED(ShapeError, "{2, -3} has a negative extent", ones<int>({2, -3}));
  check(sum(counting<int>({2, 1, 2, 1, 2, 1, 2, 1}) + counting<int>({2})), 256);
}

TEST_CASE("eval launches and returns its arguments as arrays") {
  const Vector<int> v{1, 2};
  const Vector<int> one = eval(v + 1);
  const auto [doubled, total] = eval(v * 2, sum(v));
  const std::vector<Vector<int>> several{v + 2, v + 3};
  eval(several);
  const Vector<int> awaited = v + 4;
  synchronize(awaited);
  synchronize();

  const std::int64_t launches = stats().launches;
  check(one, {2, 3});
  check(doubled, {2, 4});
  CHECK(total.item() == 3);
  check(several[1], {4, 5});
  check(awaited, {5, 6});
  CHECK(stats().launches == launches);
}

TEST_CASE("to_device moves a value between devices") {
  const Vector<int> here{1, 2};
  const Vector<int> on_cpu = to_device(here + 1, Device::cpu());
  CHECK(on_cpu.device() == Device::cpu());
  CHECK(zeros_like(on_cpu).device() == Device::cpu());
  check(to_device(on_cpu, current_device()) + here, {3, 5});
  if (current_device().is_cuda()) CHECK_THROWS_AS(eval(on_cpu + here), DeviceError);
}

TEST_CASE("scopes nest, and bind to an operation where it is written") {
  const Vector<int> v{1, 2};
  const auto launches_for = [](const auto& formula) {
    const std::int64_t before = stats().launches;
    check(formula, {4, 6});
    return stats().launches - before;
  };
  const Fusion off{false};
  const auto written_unfused = (v + 1) * 2;
  {
    const Fusion on{true};
    CHECK(launches_for((v + 1) * 2) == 1);
    CHECK(launches_for(written_unfused) == 2);
  }
  CHECK(launches_for((v + 1) * 2) == 2);
  CHECK(launches_for(clip(Vector<int>{0, 9}, 4, 6)) == 1);
}

TEST_CASE("the ways of looking take arrays, formulas and callables") {
  const Vector<float> bias = named(Vector<float>{1, 2}, "bias");
  const std::int64_t launches = stats().launches;
  CHECK(source(tanh(bias), bias + 1).find("bias") != std::string::npos);
  CHECK(explain(tanh(bias)).find("kernel") != std::string::npos);
  CHECK(graphviz(tanh(bias)).find("digraph") != std::string::npos);
  CHECK(stats().launches == launches);

  CHECK(source([&] { return std::pair{bias + 1, std::vector{tanh(bias)}}; }).find("tanh") != std::string::npos);
  CHECK(source([&] { eval(tanh(bias)); }).find("tanh") != std::string::npos);

  const FusionReport report = compare_fusion([&] { return (bias + 1) * 2; });
  CHECK(report.fused.kernels == 1);
  CHECK(report.unfused.kernels == 2);
  CHECK(fmt::format("{}", report) == to_string(report));
}

TEST_CASE("with fusion off, a formula that is used twice runs once") {
  const Vector<float> x{1, 2};
  const Fusion off{false};
  const auto before = stats().launches;
  auto h = 2 * x + 1;
  check(h * h, {9, 25});
  CHECK(stats().launches - before == 3);
}
