// A routine that the library has never heard of. This file is all that it needs.

#include <atomic>
#include <future>

#include "graph/routine_nodes.hpp"
#include "support/child.hpp"
#include "support/counts.hpp"
#include "support/driver.hpp"
#include "support/expect.hpp"

namespace {

using namespace fusemat;
using Ints = Vector<int>;

std::atomic<int> results_prepared;

/// `exchange(a, b)`: `a` with its halves exchanged, in its own memory; what was its first half; and a copy of `b`.
class Exchange final : public devices::Prepared {
 public:
  explicit Exchange(const routines::Signature& signature)
      : half_(signature.operands[0].shape[0] / 2 * sizeof(int)), other_(signature.operands[1].shape[0] * sizeof(int)) {
    results_prepared = static_cast<int>(
        std::ranges::count(signature.results, true, [](const auto& result) { return result.has_value(); }));
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return half_; }

  void run(const devices::Arguments& arguments, CUstream_st* stream) const override {
    const auto copy = [&](std::byte* to, const std::byte* from, std::size_t bytes) {
      if (to == nullptr) return;
      if (!on_gpu()) return void(std::memcpy(to, from, bytes));
      const auto enqueue = driver_function<int(void*, const void*, std::size_t, CUstream_st*)>("cuMemcpyDtoDAsync_v2");
      if (enqueue(to, from, bytes, stream) != 0) throw DeviceError("exchange failed");
    };
    std::byte* const whole = arguments.address(2);
    copy(arguments.workspace(), whole, half_);
    copy(arguments.address(3), whole, half_);
    copy(whole, whole + half_, half_);
    copy(whole + half_, arguments.workspace(), half_);
    copy(arguments.address(4), arguments.address(1), other_);
  }

 private:
  std::size_t half_, other_;
};

constexpr routines::Routine exchange_routine{
    .name = "exchange",
    .accepts = [](int, const routines::Strided& layout) { return layout.strides[0] == 1; },
    .prepare = [](Device, const routines::Signature& signature) -> std::unique_ptr<devices::Prepared> {
      return std::make_unique<Exchange>(signature);
    },
    .results = 3,
    .overwrites = true};

struct Exchanged {
  Ints whole, half, other;
};

Exchanged exchanged(Ints a, Ints b) {
  constexpr auto type = detail::DType::Int32;
  const std::array<detail::ResultForm, 3> forms{{{type, {a.size()}}, {type, {a.size() / 2}}, {type, {b.size()}}}};
  std::array operands{detail::node_of(std::move(a)), detail::node_of(std::move(b))};
  const std::vector nodes = record_routine(exchange_routine, operands, forms, {});
  return {Ints(nodes[0]), Ints(nodes[1]), Ints(nodes[2])};
}

TEST_CASE("a routine runs once for all its results, whichever is read first") {
  for (const Ints Exchanged::* first : {&Exchanged::whole, &Exchanged::half, &Exchanged::other}) {
    const Exchanged all = exchanged(Ints{1, 2, 3, 4}, Ints{7, 8, 9});
    CHECK(launches_of([&] { eval(all.*first); }) == 1);
    CHECK(launches_of([&] {
            CHECK(all.whole.to_vector() == std::vector{3, 4, 1, 2});
            CHECK(all.half.to_vector() == std::vector{1, 2});
            CHECK(all.other.to_vector() == std::vector{7, 8, 9});
          }) == 0);
  }
}

TEST_CASE("a routine's results feed formulas, and those that nothing can read are left out") {
  const Ints half = exchanged(Ints{1, 2, 3, 4, 5, 6}, Ints{7}).half;
  CHECK(explain(half).find("exchange") != std::string::npos);
  CHECK((half * 10).to_vector() == std::vector{10, 20, 30});
  CHECK(results_prepared == 2);

  auto [whole, first, other] = exchanged(Ints{1, 2, 3, 4, 5, 6}, Ints{7});
  CHECK(sum(std::move(whole) * other).item() == 21 * 7);
  CHECK(launches_of([&, first = first] { CHECK(first.to_vector() == std::vector{1, 2, 3}); }) == 0);
}

TEST_CASE("a routine overwrites only an operand that nothing else needs") {
  const Ints held{1, 2, 3, 4};
  CHECK(launches_of([&] { CHECK(exchanged(held, Ints{0}).whole.to_vector() == std::vector{3, 4, 1, 2}); }) == 2);
  CHECK(held.to_vector() == std::vector{1, 2, 3, 4});
  for (const bool through_view : {false, true}) {
    const Exchanged of_itself = [&] {
      const Ints a = held * 10;
      return exchanged(a, through_view ? Ints(a(range(0, 3))) : a);
    }();
    CHECK(of_itself.other(range(0, 3)).to_vector() == std::vector{10, 20, 30});
    CHECK(of_itself.whole.to_vector() == std::vector{30, 40, 10, 20});
  }
}

TEST_CASE("a routine reads the views that it accepts where they lie, and a copy of any other") {
  const Matrix<int> rows = counting<int>({40, 3});
  for (const int row : {5, 17}) {
    const Exchanged of_row = exchanged(Ints{1, 2}, rows(row));
    CHECK(launches_of([&] { CHECK(of_row.other.to_vector() == std::vector{3 * row, 3 * row + 1, 3 * row + 2}); }) == 1);
  }
  const Exchanged of_column = exchanged(Ints{1, 2}, rows(range(2, 5), 1));
  CHECK(launches_of([&] { CHECK(of_column.other.to_vector() == std::vector{7, 10, 13}); }) == 2);
}

TEST_CASE("a failure before or after a routine loses none of its results") {
  if (!on_stand_in()) return;
  for (const int successes : {2, 1, 0}) {  // the third run is replayed, as one launch
    auto [whole, half, other] = exchanged(Ints{1, 2, 3, 4} + 1, Ints{7, 8});
    const Ints mixed = std::move(half) * 10 + other;
    const Ints halves = exchanged(std::move(whole), mixed).whole * 2;
    {
      const Outage outage(stand_in_launch, successes);
      CHECK_THROWS_AS(eval(mixed, halves), DeviceError);
    }
    CHECK(mixed.to_vector() == std::vector{27, 38});
    CHECK(halves.to_vector() == std::vector{4, 6, 8, 10});
    CHECK(other.to_vector() == std::vector{7, 8});
  }
}

TEST_CASE("threads read and drop the results of one routine at once" * doctest::test_suite("threads")) {
  const Device device = current_device();
  for (int round = 0; round < 40; ++round) {
    Exchanged all = exchanged(Ints{round, 2, 3, 4}, Ints{7, round});
    const auto first_of = [&](Ints& result, bool reads) {
      return std::async(std::launch::async, [=, own = std::move(result)]() mutable {
        const UseDevice use{device};
        const Ints last = std::move(own);
        return reads ? last.to_vector()[0] : -1;
      });
    };
    std::array firsts{first_of(all.whole, round % 2 == 0), first_of(all.half, true),
                      first_of(all.other, round % 3 == 0)};
    CHECK(firsts[0].get() == (round % 2 == 0 ? 3 : -1));
    CHECK(firsts[1].get() == round);
    CHECK(firsts[2].get() == (round % 3 == 0 ? 7 : -1));
  }
}

/// Runs one plan of kernels and routines `rounds` times, and gives how many of those were replays on the stand-in.
/// Each of its four turns has two routines, two kernels and `scatters` more.
long replays_of_a_loop(int rounds, bool moves_a_slice, int scatters = 0) {
  const Matrix<int> steps = tabulate<int>({40, 4}, [](std::int64_t at) { return at / 4; });
  constexpr int side = 12;  // products of smaller matrices would share one kernel
  const Matrix<float> identity = eval(eye<float>(side));
  Ints v{1, 2, 3, 4};
  Matrix<float> m = counting<float>({side, side});
  const Ints places{0, 2};
  int added = 0;
  const long before = on_stand_in() ? stand_in_counts().graph_launches : 0;
  for (int round = 0; round < rounds; ++round) {
    for (int turn = 0; turn < 4; ++turn) {
      const int row = moves_a_slice ? round : 1;
      const Exchanged next = exchanged(v, steps(row));
      v = next.whole + next.other;
      m = matmul(m, identity) + 1;
      for (int k = 0; k < scatters; ++k) scatter_add(v, places, k % 2 == 0 ? 5 : -5, axis(0));
      added += row;
    }
    eval(v, m);
    CHECK(v.to_vector() == std::vector{1 + added, 2 + added, 3 + added, 4 + added});
    CHECK(m(0, 3).item() == 3 + 4 * (round + 1));
  }
  return on_stand_in() ? stand_in_counts().graph_launches - before : 0;
}

// Each is a process of its own, as other tests leave threads behind.
CHILD_CASE("a loop of routines alone") {
  const long replays = replays_of_a_loop(30, false);
  if (on_stand_in()) CHECK(replays >= 25);
}

CHILD_CASE("a loop of routines whose arguments never come back") {
  replays_of_a_loop(30, true);
  if (on_stand_in()) CHECK(stand_in_counts().captures < 80);  // of 240 calls
}

CHILD_CASE("a loop of routines beside another thread") {
  CHECK(std::async(std::launch::async, replays_of_a_loop, 6, false, 0).get() == 0);
  const long replays = std::async(std::launch::async, replays_of_a_loop, 12, false, 10).get();
  if (on_stand_in()) CHECK(replays > 2 * 12);  // several in each round, of the kernels between the routines
  if (on_stand_in()) CHECK(stand_in_counts().captures == 0);
}

CHILD_CASE("a loop of routines that move on with many kernels between") {
  const long replays = replays_of_a_loop(30, true, 10);
  if (on_stand_in()) CHECK(replays >= 4 * 20);
}

TEST_CASE("routines are replayed with the kernels around them, unless capturing them could disturb a thread") {
  for (const std::string how : {"alone", "whose arguments never come back", "beside another thread",
                                "that move on with many kernels between"}) {
    check_child(run_child("a loop of routines " + how));
  }
}

}  // namespace
