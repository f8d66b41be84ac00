// Fails the k-th allocation, launch, copy, load or compile of a program on the stand-in, for every k. A statement that
// throws must leave the arrays as they were and leak nothing, and running it again must give the usual result.

#include <doctest/doctest.h>

#include <functional>

#include "base/files.hpp"
#include "fusemat/fusemat.hpp"
#include "support/child.hpp"
#include "support/counts.hpp"
#include "support/driver.hpp"

namespace {

namespace fm = fusemat;
using fm::all, fm::axis, fm::range;
using Floats = std::vector<float>;
using Values = std::vector<Floats>;

constexpr int side = 48;
constexpr int length = 17'000;  // so long that a GPU leaves a total in parts

/// Small integers, so that the results are exact however the work is cut into kernels.
struct Arrays {
  fm::Matrix<float> m = fm::from_host(Floats(1UL * side * side, 1), {side, side});
  fm::Vector<float> v = fm::eval(fm::arange<float>(side));
  fm::Vector<float> line = fm::from_host(Floats(length, 1));
  fm::Vector<int> places{3, 1, 3};
  std::vector<fm::Vector<float>> many;

  [[nodiscard]] Values values() const {
    Values elements{m.to_vector(), v.to_vector(), line.to_vector(), fm::cast<float>(places).to_vector()};
    for (const auto& each : many) elements.push_back(each.to_vector());
    return elements;
  }
};

using Statement = std::function<void(Arrays&)>;
using Program = std::vector<Statement>;

const Statement evaluate = [](Arrays& a) { fm::eval(a.m, a.v, a.line, a.places, a.many); };

Program writes_in_place() {
  return {[](Arrays& a) { a.m += a.v; },
          evaluate,
          [](Arrays& a) { a.m(2, all) = a.m(1, all) + 1; },
          [](Arrays& a) { a.m(3, all) += a.m(2, all); },
          [](Arrays& a) { a.v(range(1, side)) = a.v(range(0, side - 1)); },
          [](Arrays& a) { scatter_add(a.v, a.places, a.v(range(4, 7)), axis(0)); },
          evaluate};
}

Program several_kernels_at_once() {
  return {[](Arrays& a) { a.m = a.m + fm::from_host(Floats(side, 2)); },
          [](Arrays& a) { a.v += sum(a.m, axis(0)); },
          [](Arrays& a) { a.m = matmul(a.m, transpose(a.m)) - max(a.v); },
          [](Arrays& a) { a.v *= 2; },
          evaluate,
          [](Arrays& a) { a.v += sum(a.v).item(); }};
}

/// Each round is one plan of many short launches, which comes to be replayed as a graph.
Program rounds_of_a_loop() {
  Program program;
  for (int round = 0; round < 4; ++round) {
    program.insert(program.end(), 8, [](Arrays& a) { scatter_add(a.v, a.places, a.m(0, range(0, 3)), axis(0)); });
    program.push_back(evaluate);
  }
  return program;
}

Program rounds_of_products() {
  Program program;
  for (int round = 0; round < 4; ++round) {
    program.insert(program.end(), 4, [](Arrays& a) { a.m = fm::mod(matmul(a.m, a.m) + a.v, 5); });
    program.push_back(evaluate);
  }
  return program;
}

/// Its products read other rows in each round, so that only the stretches between them come to be replayed.
Program rounds_of_stretches() {
  Program program;
  for (int round = 0; round < 2; ++round) {
    for (int half = 0; half < 2; ++half) {
      program.emplace_back([](Arrays& a) {
        static int calls = 0;
        const int row = 9 + 2 * (++calls % 11);  // all equally aligned, and all rows of `m` are the same
        a.v = fm::mod(a.v + sum(matmul(a.m(range(row, row + 8)), a.m + a.v)), 7);
      });
      program.insert(program.end(), 8, [](Arrays& a) { scatter_add(a.v, a.places, 2, axis(0)); });
    }
    program.push_back(evaluate);
  }
  return program;
}

/// Four arrays, each of whose three kernels shares its launch with the others'.
Program launches_with_tables() {
  Program program;
  for (int k = 0; k < 4; ++k) {
    program.insert(program.end(), {[k](Arrays& a) { a.many.push_back(fm::from_host(Floats(1100 + 4 * k, 2))); },
                                   [](Arrays& a) { a.many.back() += 3; },
                                   [](Arrays& a) { scatter_add(a.many.back(), a.places, 2, axis(0)); },
                                   [](Arrays& a) { a.many.back() *= 2; }});
  }
  program.push_back(evaluate);
  return program;
}

// In each of these the planner stores a value that the program never wrote, so that no array can keep it. It is made
// from an array that an earlier kernel, or that one, could overwrite.

Program scan_in_chunks() {
  return {[](Arrays& a) { a.line(7) += 2; },
          [](Arrays& a) { a.line = reshape(cumsum(reshape(a.line, {length / 2, 2}), axis(0)), {length}); }, evaluate};
}

Program scan_across_blocks() {
  return {[](Arrays& a) { a.line(7) += 2; },
          [](Arrays& a) { a.line = cumsum(concatenate(a.line, a.line + 1))(range(length, 2 * length)); }, evaluate};
}

Program join_in_place() {
  return {[](Arrays& a) { a.m(1, all) += 1; },
          [](Arrays& a) {
            std::vector<fm::Matrix<float>> parts;
            for (int row = side - 2; row >= 0; row -= 2) parts.emplace_back(a.m(range(row, row + 2)) + a.v);
            parts[5] = -parts[5];  // a kernel of its own
            a.m = concatenate(parts);
          },
          [](Arrays& a) { a.v += 1; }, evaluate};
}

Program vote_on_places() {
  return {[](Arrays& a) { a.places(1) += 1; },
          [](Arrays& a) { put(a.v, a.places, a.m(0, range(0, 3)) + fm::cast<float>(a.places), axis(0)); },
          [](Arrays& a) { a.places += 1; }, evaluate};
}

Program sums_in_fixed_point() {
  return {[](Arrays& a) { a.line(3) += 1; }, [](Arrays& a) { scatter_add(a.v, fm::cast<int>(a.line), a.line + 1); },
          [](Arrays& a) { a.line += 1; }, evaluate};
}

Program lists_of_rows() {
  return {[](Arrays& a) { a.m(1, all) += 1; },
          [](Arrays& a) { scatter_add(a.m, fm::cast<int>(a.v * a.v) / 100, a.m + 1, axis(0)); },
          [](Arrays& a) { a.v += 1; }, evaluate};
}

Program total_in_parts() {
  return {[](Arrays& a) { a.v += sum(a.line); }, [](Arrays& a) { a.line += 1; }, evaluate};
}

Program broadcast_batches() {
  return {[](Arrays& a) {
            const auto left = reshape(a.m, {2, 1, side / 2, side});
            a.v += max(matmul(left, reshape(a.m, {1, 2, side, side / 2})));
          },
          [](Arrays& a) { a.m += 1; }, evaluate};
}

/// Long enough for pending work to pass its budget, so that assignments launch kernels.
Program loop_without_eval() {
  return Program(2500, [](Arrays& a) { a.v += 1; });
}

/// The position of the first statement that threw, or `last`.
std::size_t run(const Program& program, std::size_t first, std::size_t last, Arrays& arrays) {
  try {
    for (; first < last; ++first) program[first](arrays);
  } catch (const fm::Error& error) {
    INFO(error.what());
    CHECK(STAND_IN(failures)() > 0);
  }
  return first;
}

Values values_after(const Program& program, std::size_t statements) {
  Arrays arrays;
  REQUIRE(run(program, 0, statements, arrays) == statements);
  return arrays.values();
}

std::pair<long, long> memory_held() {
  fm::release_unused_memory();
  return {fm::stats().bytes_in_use, stand_in_counts().device_bytes};
}

/// Whether the k-th step was reached.
bool check_failure(const Program& program, const Values& usual_result, StandInStep step, long k) {
  Arrays arrays;
  fm::release_unused_memory();  // so that allocations reach the driver
  std::optional<Outage> outage(std::in_place, step, k);
  const std::size_t failed = run(program, 0, program.size(), arrays);
  const bool reached = STAND_IN(failures)() > 0;
  outage.reset();

  CAPTURE(failed);
  CHECK(arrays.values() == values_after(program, failed));
  REQUIRE(run(program, failed, program.size(), arrays) == program.size());
  CHECK(arrays.values() == usual_result);
  return reached;
}

void check_every_failure(const Program& program) {
  if (!on_stand_in()) return;
  const auto usual_result = values_after(program, program.size());  // also makes what the device keeps for good
  const auto before = memory_held();
  long failures = 0;
  for (const StandInStep step : {stand_in_allocation, stand_in_launch, stand_in_copy}) {
    for (long k = 0;; ++k, ++failures) {
      INFO("step ", k, " of kind ", step);
      const bool reached = check_failure(program, usual_result, step, k);
      CHECK(memory_held() == before);
      if (!reached) break;
    }
  }
  CHECK(failures > 0);
}

TEST_CASE("failures during writes in place") { check_every_failure(writes_in_place()); }
TEST_CASE("failures during an evaluation of several kernels") { check_every_failure(several_kernels_at_once()); }
TEST_CASE("failures during the rounds of a loop") {
  if (!on_stand_in()) return;
  const long replays = stand_in_counts().graph_launches;
  check_every_failure(rounds_of_a_loop());
  CHECK(stand_in_counts().graph_launches > replays);
}
TEST_CASE("failures during the rounds of a loop of products") { check_every_failure(rounds_of_products()); }
TEST_CASE("failures between the replayed stretches of a plan") {
  if (!on_stand_in()) return;
  const Program program = rounds_of_stretches();
  for (int run = 0; run < 12; ++run) values_after(program, program.size());
  const long replays = stand_in_counts().graph_launches;
  values_after(program, program.size());
  CHECK(stand_in_counts().graph_launches == replays + 4);
  check_every_failure(program);
}
TEST_CASE("failures during launches that several tasks share") {
  if (!on_stand_in()) return;
  const Program program = launches_with_tables();
  Arrays arrays;
  CHECK(launches_of([&] { run(program, 0, program.size(), arrays); }) == 3);
  check_every_failure(program);
}
TEST_CASE("failures between the kernels of one operation") {
  for (const Program& program : {scan_in_chunks(), scan_across_blocks(), join_in_place(), vote_on_places(),
                                 sums_in_fixed_point(), lists_of_rows(), total_in_parts(), broadcast_batches()}) {
    check_every_failure(program);
  }
}
TEST_CASE("failures during a loop with no eval") { check_every_failure(loop_without_eval()); }

/// A kernel is loaded once, so this goes through a program once, and lets one more through after each failure.
void check_failure_of_each_kernel(const Program& program, StandInStep step) {
  Arrays arrays;
  int failures = 0;
  for (std::size_t next = 0; next < program.size() && failures < 100; ++failures) {
    const Outage outage(step, std::min(failures, 1));
    next = run(program, next, program.size(), arrays);
  }
  CHECK(failures > 2);
  CHECK(arrays.values() == values_after(program, program.size()));
}

CHILD_CASE("failing each compile and load") {
  values_after({[](Arrays& a) { a.m = matmul(a.m, a.m); }}, 1);  // makes cuBLASLt's workspace
  const auto before = memory_held();
  check_failure_of_each_kernel(writes_in_place(), stand_in_compile);
  check_failure_of_each_kernel(several_kernels_at_once(), stand_in_load);
  CHECK(memory_held() == before);
  CHECK(stand_in_counts().modules == fm::stats().loaded_kernels);
}

TEST_CASE("failures to compile and to load") {
  if (!on_stand_in()) return;
  const fm::TemporaryFolder kept_sources;
  check_child(
      run_child("failing each compile and load", {"FUSEMAT_CACHE_MB=0", "TMPDIR=" + kept_sources.path().string()}));
}

TEST_CASE("an array too large for the device throws, and harms no other") {
  const fm::Vector<float> v{1, 2, 3, 4};
  const std::int64_t rows = std::int64_t{1} << (on_gpu() ? 36 : 44);  // a host may promise more than it has
  fm::Vector<float> pending = v * 2;
  CHECK_THROWS_AS(fm::eval(fm::zeros<float>({rows, 1}) + pending, pending), fm::OutOfMemory);
  CHECK(pending.to_vector() == Floats{2, 4, 6, 8});
}

}  // namespace
