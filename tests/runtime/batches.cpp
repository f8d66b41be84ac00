// On a GPU, short tasks that have one kernel and do not depend on each other share a launch.

#include <numeric>
#include <random>
#include <set>

#include "graph/window.hpp"
#include "support/counts.hpp"
#include "support/driver.hpp"
#include "support/expect.hpp"
#include "support/workload_plans.hpp"

namespace {

using fm::axis, fm::range;
using Floats = std::vector<float>;
using Vectors = std::vector<fm::Vector<float>>;

/// Small integers that differ with the length, so that any sum is exact and no entry can pass for another.
Floats counting(std::int64_t length) {
  Floats elements(length);
  for (int i = 0; i < length; ++i) elements[i] = static_cast<float>((i + length) % 13);
  return elements;
}

/// Of lengths that all differ, as arrays of one shape would share a kernel anyway.
Vectors vectors(int count, int shortest = 1030, int step = 4) {
  Vectors result;
  for (int k = 0; k < count; ++k) result.push_back(fm::from_host(counting(shortest + k * step)));
  return result;
}

template <class Change>
Floats changed(std::int64_t length, Change change) {
  Floats elements = counting(length);
  std::ranges::transform(elements, elements.begin(), change);
  return elements;
}

void check_launches(const auto& arrays, std::int64_t together, std::int64_t apart) {
  CHECK(launches_of([&] { fm::eval(arrays); }) == (on_gpu() ? together : apart));
}

TEST_CASE("updates of many arrays are one launch, each with its own length and scalars, and need no more memory") {
  Vectors w = vectors(12, 1030, 333);
  for (int k = 0; k < 12; ++k) w[k] = 2 * w[k] + (k + 3);
  CHECK(peak_bytes_of([&] { check_launches(w, 1, 12); }) == 0);
  for (int k = 0; k < 12; ++k)
    CHECK(w[k].to_vector() == changed(w[k].size(), [&](float x) { return 2 * x + (k + 3.F); }));
}

TEST_CASE("a few arrays, and those of Fusion off, keep their own launches") {
  Vectors few = vectors(3);
  for (auto& w : few) w += 2;
  check_launches(few, 3, 3);
  const fm::Fusion off{false};
  Vectors unfused = vectors(6);
  for (auto& w : unfused) w += 2;
  check_launches(unfused, 6, 6);
}

TEST_CASE("two kernels that take turns are two launches") {
  Vectors w = vectors(10);
  for (int k = 0; k < 10; ++k) k % 2 == 0 ? w[k] += 2 : w[k] *= 3;
  check_launches(w, 2, 10);
  for (int k = 0; k < 10; ++k)
    CHECK(w[k].to_vector() == changed(w[k].size(), [&](float x) { return k % 2 == 0 ? x + 2 : x * 3; }));
}

TEST_CASE("what does not fit one table goes on in another") {
  Vectors w = vectors(80);
  const auto horner = [](const auto& x) { return (((x * 2 + 3) * 4 + 5) * 6 + 7) * 8 + 9; };
  const fm::detail::Window::Pause one_plan;
  for (auto& each : w) each = horner(each);
  check_launches(w, 2, 80);
  for (const auto& each : w) CHECK(each.to_vector() == changed(each.size(), horner));
}

TEST_CASE("matrices of different shapes and element types of every alignment share launches") {
  using Complex = std::complex<double>;
  std::vector<fm::Matrix<Complex>> results;
  for (int k = 0; k < 5; ++k) {
    const int rows = 41 + 22 * k;
    const int cols = 391 - 62 * k;
    const auto bytes = fm::from_host(std::vector<std::uint8_t>(1UL * rows * cols, k), {rows, cols});
    results.emplace_back(fm::cast<double>(bytes(range(1, -1), range(1, -1)) + 7) * Complex(k + 2, 1));
  }
  CHECK(launches_of([&] { fm::eval(results); }) <= (on_gpu() ? 2 : 5));
  for (int k = 0; k < 5; ++k)
    CHECK(results[k].to_vector() == std::vector(results[k].size(), (k + 7.) * Complex(k + 2, 1)));
}

TEST_CASE("totals of many arrays share a launch, though the blocks of each combine their parts") {
  const Vectors w = vectors(5, 70'001);
  std::vector<fm::Scalar<float>> totals;
  for (const auto& each : w) totals.push_back(sum(each));
  check_launches(totals, 1, 5);
  for (int k = 0; k < 5; ++k) {
    const Floats elements = w[k].to_vector();
    CHECK(totals[k].item() == std::reduce(elements.begin(), elements.end()));
  }
}

// The stand-in runs one entry after another, and so could not tell.
TEST_CASE("entries count their blocks in counters of their own" * doctest::test_suite("host")) {
  Planner planner(fm::jit::reference_gpu, false);
  planner.add("totals", [&] {
    std::vector<fm::Scalar<float>> totals;
    for (int k = 0; k < 5; ++k) totals.push_back(sum(planner.input(70'001 + 4 * k)));
    return totals;
  });
  const std::vector<fm::plan::Task>& tasks = planner.plans[0].plan.tasks;
  REQUIRE(tasks.size() == 1);
  std::set<std::int64_t> counters;
  for (const fm::plan::Binding& binding : std::get<fm::plan::KernelCall>(tasks[0].call).bindings) {
    if (binding.parameter.role == fm::jit::Parameter::Role::Counters) counters.insert(binding.source);
  }
  CHECK(counters.size() == 5);
}

TEST_CASE("an input that several entries read is overwritten by none") {
  constexpr int length = 2400;
  std::vector<fm::Matrix<float>> results;
  {
    const fm::Vector<float> common = fm::from_host(counting(length));
    for (const int cols : {8, 12, 16, 20, 24}) results.emplace_back(reshape(common, {-1, cols}) + 2);
  }
  check_launches(results, 1, 5);
  const Floats expected = changed(length, [](float x) { return x + 2; });
  for (const auto& each : results) CHECK(each.to_vector() == expected);
}

TEST_CASE("equal kernels keep their own launches if each reads what the last wrote") {
  fm::Matrix<float> m = fm::from_host(Floats(48UL * 48, 1), {48, 48});
  for (int turn = 0; turn < 6; ++turn) m = transpose(m / sum(m, axis(1), fm::keep_dims) * 96);
  CHECK(launches_of([&] { fm::eval(m); }) >= 6);
  CHECK(allclose(m, 2).item());
}

TEST_CASE("equal writes keep their own launches if each overwrites what the last read") {
  Vectors w = vectors(7);
  for (int k = 0; k < 6; ++k) w[k](range(8, 16)) = w[k + 1](range(8, 16)) + 2;
  check_launches(w, 6, 6);
  for (int k = 0; k < 6; ++k) CHECK(w[k](9).item() == counting(w[k + 1].size())[9] + 2);
}

TEST_CASE("writes in place to many arrays share a launch, and a bad index is laid to its own array") {
  Vectors w = vectors(5);
  std::vector<fm::Vector<int>> places;
  for (int k = 0; k < 5; ++k) places.push_back(fm::Vector<int>{k, k == 3 ? 5000 : 9});
  for (int k = 0; k < 5; ++k) scatter_add(w[k], places[k], 20, axis(0));
  check_launches(w, 1, 5);
  CHECK_THROWS_AS((void)w[3].to_vector(), fm::IndexError);
  for (int k = 0; k < 5; ++k) {
    Floats expected = counting(w[k].size());
    expected[k] += 20;
    expected[9] += k == 3 ? 0 : 20;
    CHECK(w[k].to_vector() == expected);
  }
}

TEST_CASE("explain and source show the launch as it is made") {
  if (!on_gpu()) return;
  Vectors w = vectors(4);
  const auto update = [&] {
    for (auto& each : w) each(range(8, 16)) = 5;
    return w;
  };
  const std::string explanation = fm::explain(update);
  CHECK(explanation.starts_with("1 kernel on"));
  CHECK_MESSAGE(explanation.find("out3(range(8, 16)) = 5") != std::string::npos, explanation);
  CHECK(fm::source(update).find("table.entries[block.entry]") != std::string::npos);
}

/// Runs of one statement on many arrays, each of which may read another of them.
std::vector<Floats> after_random_statements(unsigned seed, bool eager) {
  std::mt19937 generator(seed);
  Vectors w = vectors(8);
  Vectors kept;
  for (int run = 0; run < 6; ++run) {
    const auto kind = generator() % 5;
    for (auto& own : w) {
      const fm::Vector<float> other = generator() % 4 == 0 ? w[generator() % w.size()] : own;
      if (kind == 0) own = 2 - own;
      if (kind == 1) own(range(8, 16)) += other(range(24, 32));
      if (kind == 2) own -= max(other(range(0, 1024)));
      if (kind == 3) own(range(24, 32)) = 3;
      if (kind == 4) kept.emplace_back(other(range(0, -4)) + 2);
      if (eager) fm::eval(w, kept);
    }
  }
  fm::eval(w, kept);
  std::vector<Floats> values;
  for (const Vectors& arrays : {w, kept}) {
    for (const auto& each : arrays) values.push_back(each.to_vector());
  }
  return values;
}

TEST_CASE("tasks that wait for each other, or overwrite what others read, stay in order") {
  if (!on_gpu()) return;
  for (unsigned seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    CHECK(after_random_statements(seed, false) == after_random_statements(seed, true));
  }
}

}  // namespace
