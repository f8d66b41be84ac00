// The generator's words, and the distributions made from them.

#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <memory>
#include <numeric>

#include "support/expect.hpp"

using namespace fusemat;

namespace {

/// Checks that `counts` could well have come from equally likely outcomes: Pearson's statistic within 4 deviations.
void check_even(const std::vector<double>& counts) {
  double total = 0;
  for (const double count : counts) total += count;
  const double expected = total / static_cast<double>(counts.size());
  double statistic = 0;
  for (const double count : counts) statistic += (count - expected) * (count - expected) / expected;
  const auto freedom = static_cast<double>(counts.size() - 1);
  CHECK(std::abs(statistic - freedom) < 4 * std::sqrt(2 * freedom));
}

/// As above, for samples that `to_fraction` should spread evenly between 0 and 1.
template <class T, class ToFraction>
void check_distribution(const Vector<T>& samples, ToFraction to_fraction, int bins = 50) {
  std::vector<double> counts(static_cast<std::size_t>(bins));
  for (const T sample : samples.to_vector()) ++counts.at(static_cast<std::size_t>(to_fraction(sample) * bins));
  check_even(counts);
}

constexpr int sample_count = 20000;

}  // namespace

TEST_CASE("the words are those of cuRAND's generator") {
  void* library = nullptr;
#ifdef FUSEMAT_CUDA_LIBRARY_DIR
  library = dlopen(FUSEMAT_CUDA_LIBRARY_DIR "/libcurand.so", RTLD_NOW | RTLD_NODELETE);
#endif
  if (library == nullptr) {
    MESSAGE("SKIPPED: the CUDA toolkit has no libcurand.so");
    return;
  }
  const std::unique_ptr<void, int (*)(void*)> closer(library, dlclose);
  const auto call = [&]<class... Arguments>(const char* name, Arguments... arguments) {
    REQUIRE(reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name))(arguments...) == 0);
  };

  constexpr int philox4_32_10 = 161;
  constexpr RandomState state{0xFEEDFACE12345678, 65000};
  std::vector<std::uint32_t> words(4000);
  std::vector<float> uniforms(4000);
  void* generator = nullptr;
  call("curandCreateGeneratorHost", &generator, philox4_32_10);
  call("curandSetPseudoRandomGeneratorSeed", generator, state.seed);
  call("curandSetGeneratorOffset", generator, 4 * state.position);
  call("curandGenerate", generator, words.data(), words.size());
  call("curandGenerateUniform", generator, uniforms.data(), uniforms.size());
  call("curandDestroyGenerator", generator);

  Random rng{state};
  check(rng.bits(words.size()), from_host(words));
  Expect{}.near(rng.uniform<float>(uniforms.size()), from_host(uniforms), 0x1p-23);
}

TEST_CASE("a draw takes whole blocks when it is called, and state() resumes") {
  Random rng{5};
  const auto first = rng.uniform<float>({5});
  CHECK(rng.state() == RandomState{5, 2});
  Random resumed{rng.state()};
  const auto second = rng.uniform<double>({3});
  CHECK(rng.state() == RandomState{5, 4});
  check(second, resumed.uniform<double>({3}));
  check(first, Random{5}.uniform<float>({9})(range(0, 5)));
}

TEST_CASE("spawned generators have sequences of their own") {
  Random parent{1};
  Random first = parent.spawn();
  Random second = parent.spawn();
  CHECK(first.state() == Random{1}.spawn().state());
  const auto [a, b, c] = eval(parent.bits(100), first.bits(100), second.bits(100));
  check(any_of(a == b || b == c || a == c), false);
}

TEST_CASE_TEMPLATE("uniform and normal have their distributions", T, float, double) {
  Random rng{11};
  const auto unit = rng.uniform<T>(sample_count);
  const auto wide = rng.uniform<T>(sample_count, -3, 5);
  const auto normal = rng.normal<T>(sample_count, 10, 2);
  eval(unit, wide, normal);
  check_distribution(unit, [](double x) { return x; });
  check_distribution(wide, [](double x) { return (x + 3) / 8; });
  check_distribution(normal, [](double x) { return std::erfc((10 - x) / std::sqrt(8)) / 2; });

  const auto neighbours = (normal(range(1, none)) - 10) * (normal(range(0, -1)) - 10) / 4;
  CHECK(std::abs(mean(neighbours).item()) < 4 / std::sqrt(sample_count));
}

TEST_CASE("uniforms lie strictly between their bounds in their own type") {
  Random rng{3};
  const auto halves = rng.uniform<bfloat16>(sample_count);
  const auto narrow = rng.uniform<float>(sample_count, 1, 1 + 0x1p-21);
  const auto negative = rng.uniform<float16>(sample_count, -2051, -2040);
  Expect expect;
  expect(max(halves), 1 - 0x1p-8);
  expect(min(halves) > 0, true);
  expect(min(narrow), 1 + 0x1p-23);
  expect(max(narrow), 1 + 0x3p-23);
  expect(min(negative), -2050);
  expect(max(negative), -2041);
  expect(rng.uniform<float>({2}, 7, 7), {7, 7});
}

TEST_CASE("integers are even over narrow and wide ranges") {
  constexpr auto least = std::numeric_limits<std::int64_t>::min();
  constexpr std::uint64_t three_quarters = std::uint64_t{3} << 62;
  Random rng{17};
  const auto bytes = rng.integers<std::int8_t>(-128, 128, sample_count);
  const auto wide = rng.integers<std::uint64_t>(0, three_quarters, sample_count);
  const auto whole = rng.integers(least, std::uint64_t{1} << 63, sample_count);
  eval(bytes, wide, whole);
  check_distribution(bytes, [](double n) { return (n + 128) / 256; }, 256);
  check_distribution(wide,
                     [](std::uint64_t n) { return static_cast<double>(n) / static_cast<double>(three_quarters); });
  // Scaling one 64-bit word to this range would make the multiples of 3 twice as likely as the rest.
  check_distribution(wide, [](std::uint64_t n) { return (static_cast<double>(n % 30) + 0.5) / 30; }, 30);
  check_distribution(whole, [](std::int64_t n) { return static_cast<double>(n) * 0x1p-64 + 0.5; });
}

TEST_CASE("a permutation holds every number once, in no order") {
  Random rng{23};
  for (const int count : {0, 1, 2, 1009}) {
    std::vector<std::int64_t> numbers = rng.permutation(count).to_vector();
    if (count > 100) {
      const auto ascents =
          std::inner_product(numbers.begin() + 1, numbers.end(), numbers.begin(), 0, std::plus(), std::greater());
      CHECK(std::abs(ascents - count / 2) < 4 * std::sqrt(count / 12));
    }
    std::ranges::sort(numbers);
    CHECK(numbers == counting<std::int64_t>({count}).to_vector());
  }
}

TEST_CASE("every order of a short permutation is as likely" * doctest::test_suite("host")) {
  Random rng{29};
  std::map<std::vector<std::int64_t>, double> seen;
  for (int turn = 0; turn < 1200; ++turn) ++seen[rng.permutation(4).to_vector()];
  std::vector<double> counts;
  counts.reserve(seen.size());
  for (const auto& [order, count] : seen) counts.push_back(count);
  CHECK(counts.size() == 24);
  check_even(counts);
}

TEST_CASE("a draw that is refused leaves the generator as it was") {
  Random rng{1};
  CHECK_REFUSED(ValueError, "uniform: from 2 to 1", rng.uniform<float>({1}, 2, 1));
  CHECK_REFUSED(ValueError, "finite width in float16", rng.uniform<float16>({1}, 0, 1e6));
  CHECK_REFUSED(ValueError, "finite width in float32", rng.uniform<float>({1}, -3e38, 3e38));
  CHECK_REFUSED(ValueError, "uniform", rng.uniform<double>({1}, 0, NAN));
  CHECK_REFUSED(ValueError, "normal: the mean 0 and the deviation -1", rng.normal<float>({1}, 0, -1));
  CHECK_REFUSED(ValueError, "must be finite in float16", rng.normal<float16>({1}, 1e6, 1));
  CHECK_REFUSED(ValueError, "write normal(1000, 0, 1)", rng.normal<float>(0, 1, 1000));
  CHECK_REFUSED(ValueError, "write normal(1, 0, 0.5)", rng.normal<double>(0U, 0.5, 1));
  CHECK_REFUSED(ValueError, "write normal(1000, -3, 1)", rng.normal(-3, 1, 1e3));
  CHECK_REFUSED(ValueError, "write uniform(1000, 0, 1)", rng.uniform(0, 1, 1000));
  CHECK_REFUSED(ValueError, "write uniform(1000, -1, 1)", rng.uniform(-1, 1, 1000));
  CHECK_REFUSED(ValueError, "integers: from 3 up to 3", rng.integers<int>(3, 3, {1}));
  CHECK_REFUSED(ValueError, "out of range for uint8", rng.integers<std::uint8_t>(0, 257, {1}));
  CHECK_REFUSED(ShapeError, "negative extent", rng.normal<float>({-1}));
  CHECK_REFUSED(ShapeError, "negative extent", rng.permutation(-1));
  CHECK(rng.state() == RandomState{1, 0});
}

TEST_CASE("an empty draw is no mistake unless it ends with a count") {
  Random rng{1};
  CHECK(rng.normal(0).size() == 0);
  CHECK(rng.normal(0, 0, 1).size() == 0);
  CHECK(rng.normal(0, 0, 0.02).size() == 0);
  CHECK(rng.normal({0}, 1, 1000).size() == 0);
  CHECK(rng.uniform(Shape<1>{0}, -1, 1).size() == 0);
  CHECK(rng.normal(3, 0.5).size() == 3);
}
