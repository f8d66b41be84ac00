// Many threads and streams at once. These also run under ThreadSanitizer.

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <latch>

#include "compile/compiler.hpp"
#include "fusemat/fusemat.hpp"
#include "support/child.hpp"
#include "support/counts.hpp"
#include "support/driver.hpp"

namespace {

namespace fm = fusemat;
using Floats = std::vector<float>;

constexpr int thread_count = 8;

/// Whether `check(i)` holds in each of several new threads, which start together.
template <class Check>
bool holds_in_every_thread(const Check& check) {
  std::latch start(thread_count);
  std::vector<std::future<bool>> results(thread_count);
  for (int i = 0; i < thread_count; ++i) {
    results[i] = std::async(std::launch::async, [&, i] {
      start.arrive_and_wait();
      return check(i);
    });
  }
  return std::ranges::count_if(results, [](std::future<bool>& result) { return result.get(); }) == thread_count;
}

/// Large enough for several blocks on a GPU, and for several threads on the CPU.
bool sums_a_range(std::int64_t offset) {
  const std::int64_t count = on_gpu() ? 1 << 14 : 1 << 21;
  return sum(fm::arange<std::int64_t>(count) + offset).item() == count * (count - 1) / 2 + count * offset;
}

TEST_SUITE("threads") {
  TEST_CASE("threads share the transpose of a sparse matrix, whichever sorts it") {
    using Ints = fm::Vector<int>;
    const fm::Sparse a =
        sparse_from_csr(Ints{0, 2, 2, 5}, Ints{0, 2, 1, 2, 3}, fm::Vector<float>{1, 2, 3, 4, 5}, {3, 4});
    CHECK(holds_in_every_thread(
        [&](int /*i*/) { return matmul(fm::Vector<float>{1, 1, 1}, a).to_vector() == Floats{1, 3, 6, 5}; }));
  }

  TEST_CASE("a loop whose turns run in other threads does not hoard their batches") {
    constexpr int turns = 40;
    const Floats batch(1 << 18, 2);
    for (const bool threads_end : {true, false}) {
      fm::Vector<float> total = fm::from_host(batch);
      std::promise<void> dismissal;
      const std::shared_future dismissed = dismissal.get_future().share();
      std::vector<std::future<void>> threads;
      const std::int64_t peak = peak_bytes_of([&] {
        for (int turn = 0; turn < turns; ++turn) {
          std::promise<void> done;
          const std::future is_done = done.get_future();
          threads.push_back(std::async(std::launch::async, [&, dismissed, done = std::move(done)]() mutable {
            total += fm::from_host(batch);
            done.set_value();
            if (!threads_end) dismissed.wait();
          }));
          threads_end ? threads.back().wait() : is_done.wait();
        }
        CHECK(total(7).item() == 2 + 2 * turns);
      });
      CHECK(peak < 24 << 20);
      dismissal.set_value();
    }
  }

  TEST_CASE("threads go on from one pending array at once, each with a loop of its own") {
    const fm::Vector<float> start = fm::arange<float>(64) + 1;
    CHECK(holds_in_every_thread([&](int i) {
      fm::Vector<float> own = start;
      for (int turn = 0; turn < 50; ++turn) own += start * i;
      return own(3).item() == static_cast<float>(4 + 50 * 4 * i);
    }));
  }

  TEST_CASE("new threads read one pending array") {
    const fm::Vector<float> v{1, 2, 3, 4};
    for (int turn = 0; turn < 20; ++turn) {
      const fm::Vector<float> p = v * 2;
      const fm::Scalar<float> total = sum(p);
      CHECK(holds_in_every_thread([&](int i) {
        return (p + 1).to_vector() == Floats{3, 5, 7, 9} && (i % 2 == 0 ? total.item() == 20 : p.to_vector()[3] == 8);
      }));
    }
  }

  TEST_CASE("threads write to their own copies of one array, in loops with no eval") {
    const std::int64_t before = fm::stats().bytes_in_use;
    {
      const fm::Vector<float> shared{1, 2, 3, 4};
      CHECK(holds_in_every_thread([&](int i) {
        const auto step = static_cast<float>(i);
        fm::Vector<float> mine = shared;
        mine(0) = 0;
        fm::eval(mine);
        for (int turn = 0; turn < 1500; ++turn) mine += step;
        return mine.to_vector() == Floats{1500 * step, 1500 * step + 2, 1500 * step + 3, 1500 * step + 4};
      }));
      CHECK(shared.to_vector() == Floats{1, 2, 3, 4});
    }
    CHECK(fm::stats().bytes_in_use == before);
  }

  TEST_CASE("large reductions, products and copies run side by side") {
    CHECK(holds_in_every_thread([](int i) {
      const Floats values(300'000, static_cast<float>(i));
      const fm::Matrix<float> square = fm::from_host(Floats(64UL * 64, 2), {64, 64});
      bool right = true;
      for (int turn = 0; turn < 4; ++turn) {
        right = right && sums_a_range(i + turn) && fm::from_host(values).to_vector() == values;
        right = right && matmul(square, square).to_vector() == Floats(64UL * 64, 256);
        if (i == turn) fm::release_unused_memory();
      }
      return right;
    }));
  }

  TEST_CASE("a thread's scopes are its own") {
    const fm::Device usual = fm::current_device();
    const fm::UseDevice cpu(fm::Device::cpu());
    const fm::Fusion off{false};
    const std::string unfused = fm::explain(fm::arange<float>(8) * 2 + 1);
    CHECK(holds_in_every_thread(
        [&](int) { return fm::current_device() == usual && fm::explain(fm::arange<float>(8) * 2 + 1) != unfused; }));
  }

  TEST_CASE("a result made on one stream is read on others") {
    if (!on_gpu()) return;
    fm::Vector<float> made{1, 2, 3, 4};
    {
      const Stream stream;
      const fm::UseStream use(stream.get());
      made = fm::eval(made * 2);
    }
    CHECK(holds_in_every_thread([&](int) {
      const Stream stream;
      const fm::UseStream use(stream.get());
      fm::Vector<float> mine = made;
      for (int turn = 0; turn < 10; ++turn) mine = fm::eval(mine + 1);
      return mine.to_vector() == Floats{12, 14, 16, 18};
    }));
  }

  TEST_CASE("threads that need one new kernel at once share its compile, or its failure") {
    const std::string unique = std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
    for (const bool fails : {false, true}) {
      std::atomic<int> compiles = 0;
      std::latch asking(thread_count);
      const fm::jit::Compiler compiler{
          "a test", ".cpp", unique, [&](const fm::jit::Source& source) {
            asking.wait();
            std::this_thread::sleep_for(std::chrono::milliseconds(300));  // for the last thread to join in
            ++compiles;
            return fails ? throw fm::CompileError("refused") : source.text;
          }};
      CHECK(holds_in_every_thread([&](int) {
        std::string loaded;
        asking.count_down();
        try {
          fm::jit::build(compiler, {"f", fails ? "bad" : "good"}, [&](const std::string& binary) { loaded = binary; });
        } catch (const fm::CompileError&) {
          return fails;
        }
        return loaded == "good";
      }));
      CHECK(compiles < thread_count);
    }
  }

  CHILD_CASE("sums from many threads") {
    CHECK(holds_in_every_thread([](int i) { return sums_a_range(i) && sums_a_range(-i); }));
  }

  TEST_CASE("first use may come from many threads, with any number of workers") {
    for (const char* workers : {"FUSEMAT_THREADS=1", "FUSEMAT_THREADS=7"})
      check_child(run_child("sums from many threads", {workers}));
  }
}

// The sanitizers' own locks are not safe across such a fork.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_CASE("a child forked while other threads compute inherits no held lock" * doctest::test_suite("host")) {
  const auto compute = []() noexcept {
    const fm::UseDevice cpu(fm::Device::cpu());
    return (fm::Vector<float>{1, 2} + 1).to_vector() == Floats{2, 3};
  };
  REQUIRE(compute());
  std::atomic<bool> forking = true;
  CHECK(holds_in_every_thread([&](int i) {
    bool right = true;
    while (i % 4 == 1 && forking) right = compute() && right;
    for (int turn = 0; i == 0 && turn < 50 && right; ++turn) {
      const pid_t child = fork();
      if (child == 0) {
        alarm(20);
        _exit(compute() ? 0 : 1);
      }
      int status = -1;
      waitpid(child, &status, 0);
      right = status == 0;
    }
    if (i == 0) forking = false;
    return right;
  }));
}
#endif

}  // namespace
