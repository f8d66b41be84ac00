// A device's memory, copies, launches and replays, below the planner.

#include <doctest/doctest.h>

#include <bit>
#include <future>
#include <numeric>
#include <thread>

#include "base/files.hpp"
#include "devices/pool.hpp"
#include "fusemat/detail/lend.hpp"
#include "fusemat/error.hpp"
#include "fusemat/stats.hpp"
#include "support/by_hand.hpp"
#include "support/driver.hpp"

namespace {

namespace fm = fusemat;
using namespace by_hand;
using Ints = std::vector<int>;

constexpr std::int64_t mebibyte = 1 << 20;

Ints counting(std::size_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

const fm::devices::Program& affine() {
  static const auto program = backend().load(affine_source());
  return *program;
}

TEST_CASE("buffers are aligned, counted and reused") {
  CHECK(backend().allocate(0) == nullptr);
  const std::int64_t before = fm::stats().bytes_in_use;
  for (const std::int64_t bytes : {1, 255, 256, 257, 4096, 4097, 100'003, 3'000'001}) {
    CAPTURE(bytes);
    fm::reset_peak_bytes();
    const std::byte* first = backend().allocate(bytes).get();
    const Buffer second = backend().allocate(bytes);
    CHECK(second.get() == first);
    CHECK(reinterpret_cast<std::uintptr_t>(first) % (on_gpu() ? 256 : 64) == 0);
    CHECK(fm::stats().bytes_in_use == before + bytes);
    CHECK(fm::stats().peak_bytes == before + bytes);
  }
  CHECK(fm::stats().bytes_in_use == before);
}

TEST_CASE("a block is at most an eighth larger than was asked") {
  for (std::int64_t bytes = 2049; bytes < 8 * mebibyte; bytes += bytes / 5) {
    fm::release_unused_memory();
    const std::int64_t before = fm::stats().bytes_reserved;
    const Buffer buffer = backend().allocate(bytes);
    CHECK(fm::stats().bytes_reserved - before >= bytes);
    CHECK(fm::stats().bytes_reserved - before <= bytes + bytes / 8);
  }
}

TEST_CASE("a pool stays bounded under changing sizes, and gives everything back") {
  struct CountingSource : fm::devices::MemorySource {
    std::size_t held = 0;
    std::size_t most_held = 0;
    int requests = 0;

    std::byte* obtain(std::size_t bytes) override {
      ++requests;
      most_held = std::max(most_held, held += bytes);
      return new std::byte[bytes];
    }
    void give_back(std::span<const Block> blocks) override {
      for (const Block& block : blocks) {
        held -= block.bytes;
        delete[] block.address;
      }
    }
    [[nodiscard]] std::size_t capacity() const override { return SIZE_MAX; }
  };
  static CountingSource source;
  static auto& pool = *new fm::devices::Pool(fm::Device::cpu(), source);

  for (std::size_t mebibytes = 1; mebibytes <= 32; ++mebibytes) pool.allocate(mebibytes * mebibyte);
  CHECK(source.most_held <= (2 * 32 + 64) * mebibyte);

  const int requests = source.requests;
  for (int turn = 0; turn < 20; ++turn) pool.allocate((turn % 2 == 0 ? 32 : 20) * mebibyte);
  CHECK(source.requests <= requests + 2);

  pool.release_idle();
  CHECK(source.held == 0);
}

TEST_CASE("an impossible allocation throws with the sizes") {
  CHECK_THROWS_WITH_AS(backend().allocate(std::size_t{1} << 50), doctest::Contains("1125899906842624 bytes"),
                       fm::OutOfMemory);
  CHECK_THROWS_AS(backend().allocate(SIZE_MAX), fm::OutOfMemory);
  CHECK(download<int>(upload(Ints{1, 2}), 2) == Ints{1, 2});
}

TEST_CASE("copies of every size arrive whole, and have read their source when they return") {
  for (const std::size_t count : {0, 1, 4095, 4096, 4097, 262'144, 262'145, 3'000'017}) {
    CAPTURE(count);
    Ints values = counting(count);
    const Buffer buffer = upload(values);
    std::ranges::fill(values, -1);
    CHECK(download<int>(buffer, count) == counting(count));
  }
}

TEST_CASE("many small uploads in a row keep their own values") {
  std::vector<Buffer> buffers;
  buffers.reserve(200);
  for (int i = 0; i < 200; ++i) buffers.push_back(upload(Ints{i}));
  Ints found;
  for (const Buffer& buffer : buffers) found.push_back(download<int>(buffer, 1)[0]);
  CHECK(found == counting(200));
}

TEST_CASE("a launch runs each block once") {
  for (const std::uint32_t count : {1, 2, 7, 1000}) {
    const Buffer buffer = upload(counting(count));
    backend().launch(Affine{buffer.get(), 3, 1}.launch(affine(), count));
    Ints expected = counting(count);
    for (int& value : expected) value = 3 * value + 1;
    CHECK(download<int>(buffer, count) == expected);
  }
}

TEST_CASE("shared memory and the counters start as zeros, and the host sees what kernels write") {
  static auto* shared = reinterpret_cast<int*>(backend().allocate_shared(2 * sizeof(int)));  // never freed
  backend().launch(Affine{shared, 1, 5}.launch(affine(), 2));
  backend().wait();
  CHECK(Ints(shared, shared + 2) == Ints{5, 5});

  Ints counters(fm::devices::Backend::counter_count, -1);
  backend().download(counters.data(), backend().counters(), counters.size() * sizeof(int));
  CHECK(counters == Ints(counters.size(), 0));
}

TEST_CASE("a kernel may be dropped as soon as it is launched, and its successor is not confused with it") {
  const std::int64_t before = fm::stats().loaded_kernels;
  const Buffer buffer = upload(Ints{5});
  for (const char* sign : {" + ", " - "}) {
    fm::jit::Source source = affine_source();
    source.text.replace(source.text.find(" + "), 3, sign);
    const auto program = backend().load(source);
    CHECK(fm::stats().loaded_kernels == before + 1);
    backend().launch(Affine{buffer.get(), 2, 1}.launch(*program, 1));
  }
  fm::release_unused_memory();
  CHECK(download<int>(buffer, 1) == Ints{21});
  CHECK(fm::stats().loaded_kernels == before);
}

TEST_CASE("a failed compile gives the compiler's message and keeps the source") {
  const fm::jit::Source source{"broken", "int broken() { return no_such_name; }"};
  std::string message;
  try {
    backend().load(source);
  } catch (const fm::CompileError& error) {
    message = error.what();
  }
  REQUIRE(message.find("no_such_name") != std::string::npos);
  constexpr std::string_view lead = "The source is in ";
  const std::filesystem::path kept = message.substr(message.find(lead) + lead.size());
  CHECK(fm::read_file(kept) == source.text);
  std::error_code not_empty;
  std::filesystem::remove(kept);
  std::filesystem::remove(kept.parent_path(), not_empty);
}

TEST_CASE("a replay runs its launches in order, with the arguments of each call") {
  const Buffer first = upload(Ints{1, 2});
  const Buffer second = upload(Ints{3, 4});
  std::array<Affine, 3> steps{{{first.get(), 2, 0}, {first.get(), 1, 1}, {first.get(), 10, 0}}};
  std::array launches{steps[0].launch(affine(), 2), steps[1].launch(affine(), 2), steps[2].launch(affine(), 2)};
  launches[1].overlaps = false;
  std::unique_ptr<fm::devices::Replay> state;

  REQUIRE(backend().replay(state, launches).empty() == on_gpu());
  if (!on_gpu()) return;
  const long updates_before = on_stand_in() ? stand_in_counts().graph_updates : 0;
  backend().replay(state, launches);
  steps[1].values = second.get();
  backend().replay(state, launches);
  state.reset();
  CHECK(download<int>(first, 2) == Ints{12200, 20200});
  CHECK(download<int>(second, 2) == Ints{4, 5});
  if (on_stand_in()) CHECK(stand_in_counts().graph_updates == updates_before + 1);
}

TEST_CASE("work keeps its order across streams, which are left alone after their scopes") {
  if (!on_gpu()) return;
  const Buffer buffer = upload(Ints{1});
  const auto append_digit = [&](int digit) { backend().launch(Affine{buffer.get(), 10, digit}.launch(affine(), 1)); };
  {
    const Stream outer;
    const Stream inner;
    const fm::UseStream use_outer(outer.get());
    append_digit(2);
    {
      const fm::UseStream use_inner(inner.get());
      append_digit(3);
    }
    append_digit(4);
  }
  append_digit(5);
  {
    const fm::UseStream per_thread(std::bit_cast<CUstream_st*>(std::uintptr_t{2}));
    append_digit(6);
  }
  CHECK(download<int>(buffer, 1) == Ints{123456});
}

TEST_CASE("a second GPU refuses the first one's stream, and leaves the thread's context as it was") {
  if (!on_gpu() || fm::cuda_device_count() < 2 || fm::current_device().index != 0) return;
  const Stream stream;
  const void* before = current_context();
  const fm::UseDevice second(fm::Device::cuda(1));
  const Buffer buffer = upload(Ints{7});
  {
    const fm::UseStream use(stream.get());
    CHECK_THROWS_WITH_AS(download<int>(buffer, 1), doctest::Contains("another device"), fm::DeviceError);
    fm::devices::wait_for_all_devices();
  }
  CHECK(download<int>(buffer, 1) == Ints{7});
  CHECK(current_context() == before);
}

TEST_CASE("a thread that had no context is left with none") {
  if (!on_gpu()) return;
  for (int index = 0; index < std::min(fm::cuda_device_count(), 2); ++index) {
    std::thread([&] {
      const fm::UseDevice device(fm::Device::cuda(index));
      const Buffer buffer = upload(Ints{1});
      CHECK(current_context() == nullptr);
      const auto program = backend().load(affine_source());
      backend().launch(Affine{buffer.get(), 2, 1}.launch(*program, 1));
      CHECK(current_context() == nullptr);
      CHECK(download<int>(buffer, 1) == Ints{3});
      CHECK_THROWS_AS(backend().allocate(std::size_t{1} << 50), fm::OutOfMemory);
      CHECK(current_context() == nullptr);

      std::shared_ptr<void> held = fm::detail::hold_context(fm::current_device());
      backend().wait();
      CHECK(current_context() != nullptr);
      held.reset();
      CHECK(current_context() == nullptr);
    }).join();
  }
}

TEST_CASE("a capture is noticed whenever it begins, and is not spoiled") {
  if (!on_gpu()) return;
  const Stream stream;
  const Buffer buffer = upload(Ints{1});
  const auto append_digit = [&](int digit) { backend().launch(Affine{buffer.get(), 10, digit}.launch(affine(), 1)); };
  const auto begin_capture = [&] {
    constexpr int global_mode = 0;
    REQUIRE(driver_function<int(CUstream_st*, int)>("cuStreamBeginCapture_v2")(stream.get(), global_mode) == 0);
  };
  const auto end_capture = [&] {
    void* graph = nullptr;
    REQUIRE(driver_function<int(CUstream_st*, void**)>("cuStreamEndCapture")(stream.get(), &graph) == 0);
    driver_function<int(void*)>("cuGraphDestroy")(graph);
  };
  const auto check_refused = [](const auto& action) {
    CHECK_THROWS_WITH_AS(action(), doctest::Contains("being captured"), fm::DeviceError);
  };
  append_digit(2);
  fm::release_unused_memory();
  {
    const fm::UseStream use(stream.get());
    append_digit(3);
    begin_capture();
    check_refused([&] { append_digit(0); });
    check_refused([&] { backend().allocate(mebibyte); });
    check_refused([&] { download<int>(buffer, 1); });
    check_refused([&] { backend().wait(); });
    check_refused([&] { std::async(std::launch::async, append_digit, 0).get(); });
    end_capture();
    append_digit(4);
    begin_capture();  // and the scope ends first, as it does when one of those errors unwinds it
  }
  {
    const fm::UseStream use(stream.get());
    check_refused([&] { append_digit(0); });
  }
  end_capture();
  append_digit(5);
  CHECK(download<int>(buffer, 1) == Ints{12345});
}

TEST_CASE("a full GPU gives back its idle memory before it refuses") {
  if (!on_stand_in()) return;
  fm::release_unused_memory();
  const long capacity = STAND_IN(set_memory)(stand_in_counts().device_bytes + 10 * mebibyte);
  backend().allocate(8 * mebibyte);
  const Buffer held = backend().allocate(6 * mebibyte);
  CHECK_THROWS_AS(backend().allocate(16 * mebibyte), fm::OutOfMemory);
  STAND_IN(set_memory)(capacity);
}

}  // namespace
