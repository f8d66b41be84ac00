// Other people's memory. An array's own memory stands in for a buffer on the current device.

#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE("a host span is read when its formula is assigned or read") {
  std::vector<float> memory{1, 2, 3, 4};
  const auto s = host_span(memory.data(), {2, 2});
  const auto formula = s * 2;
  const auto total = sum(s);
  const Matrix<float> assigned = formula;
  CHECK(total.item() == 10);

  memory[0] = 11;
  CHECK(total.item() == 20);
  check(formula, {{22, 4}, {6, 8}});
  check(assigned, {{2, 4}, {6, 8}});
  CHECK(assigned.device() == Device::cpu());
}

TEST_CASE("an array never goes on borrowing") {
  const UseDevice cpu{Device::cpu()};
  std::vector<int> memory{1, 0};
  const auto s = host_span(memory.data(), 2);
  const Vector<int> constructed = s;
  const Vector<int> moved = to_device(s, Device::cpu());
  Vector<int> added{10, 20};
  added += s;
  Vector<int> sliced{10, 20};
  sliced(all) = s;
  Vector<int> scattered{10, 20};
  put(scattered, s, s + 5);

  memory.assign(2, 0);
  Expect expect;
  expect(constructed, {1, 0});
  expect(moved, {1, 0});
  expect(added, {11, 20});
  expect(sliced, {1, 0});
  expect(scattered, {5, 6});
}

TEST_CASE("a write to a host span has finished when the statement ends") {
  std::vector<int> memory{1, 2, -1, 3, 4, -1};
  const auto s = host_span(memory.data(), {2, 2}, pitch_bytes(3 * sizeof(int)));
  CHECK(s.strides() == Shape<2>{3, 1});
  s = s * 10;
  CHECK(memory == std::vector{10, 20, -1, 30, 40, -1});
  const auto column = s(all, 1);
  CHECK(column.data() == &memory[1]);
  column += 1;
  s(0, 0) = 0;
  CHECK(memory == std::vector{0, 21, -1, 30, 41, -1});
}

TEST_CASE("strides may be negative, or 0 in a source") {
  const Vector<int> owner{1, 2, 3, 4};
  const int* const data = owner.span().data();
  check(span_on(owner.device(), data + 3, {2, 2}, strides(-1, -2)), {{4, 2}, {3, 1}});
  check(span_on(owner.device(), data, {2, 3}, strides(0, 1)), {{1, 2, 3}, {1, 2, 3}});
  check(owner.span()(range(none, none, -2)), {4, 2});
  if (owner.device().is_cuda()) check(device_span(data, {4}) + owner, {2, 4, 6, 8});
}

TEST_CASE("a span may overlap what is written to it") {
  constexpr int count = 5000;
  Vector<int> shifted = counting<int>({count});
  const auto line = shifted.mutable_span();
  line(range(1, none)) = line(range(0, -1));
  check(shifted, tabulate<int>({count}, [](std::int64_t k) { return std::max<std::int64_t>(k - 1, 0); }));

  Matrix<int> turned = counting<int>({70, 70});
  const auto square = turned.mutable_span();
  square = transpose(square);
  check(turned, tabulate<int>({70, 70}, [](std::int64_t k) { return k % 70 * 70 + k / 70; }));
}

TEST_CASE("a row program between spans is one kernel") {
  const Matrix<float> input{{1, 3}, {2, 2}};
  Matrix<float> output = zeros<float>({2, 2});
  const auto s = input.span();
  const auto out = output.mutable_span();
  const Fusion fused{true};
  const std::int64_t launches = stats().launches;
  out = s / sum(s, axis(1), keep_dims);
  CHECK(stats().launches == launches + 1);
  check(output, {{0.25, 0.75}, {0.5, 0.5}});
}

TEST_CASE("mutable_span leaves copies and formulas alone") {
  Vector<int> a{1, 2};
  const Vector<int> copy = a;
  const auto formula = a + 1;
  const Span<int, 1> s = a.mutable_span();
  s = 9;
  put(s, Vector<int>{0}, 8);
  const Span<const int, 1> read_only = s;
  check(read_only, {8, 9});
  check(a, {8, 9});
  check(copy, {1, 2});
  check(formula, {2, 3});
}

TEST_CASE("a bad index behind a span is reported by the next synchronize") {
  const Vector<int> v{1, 2};
  Vector<int> target{0, 0};
  target.mutable_span() = take(v, Vector<int>{0, 2});
  CHECK_REFUSED(IndexError, "take", synchronize());
  CHECK_NOTHROW(synchronize());
}

TEST_CASE("a span that cannot be used is refused where it is written") {
  std::array<float, 8> memory{};
  float* const data = memory.data();
  float* const nowhere = nullptr;
  auto* const misaligned = reinterpret_cast<float*>(reinterpret_cast<char*>(data) + 1);
  CHECK(host_span(nowhere, {0, 3}).to_vector().empty());
  CHECK_REFUSED(ValueError, "span: the pointer is null", host_span(nowhere, {2}));
  CHECK_REFUSED(ValueError, "not aligned to the 4 bytes that float32 needs", host_span(misaligned, {2}));
  CHECK_REFUSED(ShapeError, "negative extent", host_span(data, {-2}));
  CHECK_REFUSED(ValueError, "a pitch of 14 bytes", host_span(data, {2, 3}, pitch_bytes(14)));
  CHECK_REFUSED(ValueError, "a pitch of 8 bytes", host_span(data, {2, 3}, pitch_bytes(8)));
  CHECK_REFUSED(ValueError, "reach past the limit", host_span(data, {3}, strides(std::int64_t{1} << 62)));
  CHECK_REFUSED(ValueError, "axes overlap", host_span(data, {2, 2}, strides(1, 1)) = 1);
  CHECK_REFUSED(ValueError, "axes overlap", host_span(data, {2}, strides(0)) = 1);
  CHECK_REFUSED(ShapeError, "{3} does not broadcast to {2}", host_span(data, {2}) = host_span(data, {3}));
  if (cuda_device_count() == 0) CHECK_REFUSED(DeviceError, "no CUDA device", device_span(data, {2}));
  CHECK(memory == std::array<float, 8>{});
}
