// Runs the threads of a cluster as fibers. Each warp, and then each block, goes as far as it can before the next has a
// turn, and every other launch takes them backwards: schedules that are legal and that expose a missing barrier.

#include "blocks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "driver.hpp"
#include "fiber.hpp"

namespace stand_in {
namespace {

constexpr unsigned warp_size = 32;

/// Threads that have ended are not waited for. A thread is at most one round ahead of another, so what a round carries
/// needs only two places, picked by its parity.
struct Barrier {
  unsigned members = 0;
  unsigned arrived = 0;
  unsigned round = 1;

  unsigned arrive() {
    const unsigned joined = round;
    ++arrived;
    open_if_full();
    return joined;
  }
  void leave() {
    --members;
    open_if_full();
  }
  void open_if_full() {
    if (arrived < members) return;
    arrived = 0;
    ++round;
  }
};

struct Warp {
  struct Offer {
    unsigned round = 0;
    unsigned value = 0;
  };
  Barrier barrier;
  std::array<std::array<Offer, warp_size>, 2> offers{};
};

struct Block {
  struct alignas(16) Line {
    std::array<char, 16> bytes;
  };
  Barrier barrier;
  std::array<unsigned, 2> voted_in_round{};
  std::vector<Warp> warps;
  std::vector<Line> shared;
  bool started = false;

  void poison_shared() { std::fill_n(reinterpret_cast<char*>(shared.data()), shared.size() * sizeof(Line), poison); }
};

struct Cluster {
  const Kernel& kernel;
  Barrier barrier{};
  std::vector<Block> blocks{};
};

class Lane final : public Thread {
 public:
  void reset(Cluster& cluster) {
    cluster_ = &cluster;
    block_ = &cluster.blocks[rank_in_cluster];
    warp_ = &block_->warps[thread_index.x / warp_size];
    started_ = ended_ = false;
    awaited_ = nullptr;
    for (Barrier* barrier : barriers()) ++barrier->members;
  }

  /// Runs until it has to wait. False if it could not move at all.
  bool advance(const char* arguments) {
    if (ended_ || (awaited_ != nullptr && awaited_->round == awaited_round_)) return false;
    const Kernel& kernel = cluster_->kernel;
    *kernel.current = this;
    if (!std::exchange(block_->started, true)) block_->poison_shared();
    if (!kernel.synchronises) {
      run(arguments);
      return true;
    }
    if (!std::exchange(started_, true)) fiber_.prepare([this, arguments] { run(arguments); });
    fiber_.resume();
    return true;
  }

  [[nodiscard]] bool has_ended() const { return ended_; }

  void* shared_memory(unsigned long bytes) override {
    if (block_->shared.empty()) {
      for (Block& block : cluster_->blocks) {
        block.shared.resize((bytes + sizeof(Block::Line) - 1) / sizeof(Block::Line));
        block.poison_shared();
      }
    }
    return block_->shared.data();
  }

  void* shared_memory_of(const void* address, unsigned rank) override {
    if (rank >= cluster_->blocks.size()) fail("a rank outside the cluster");
    const auto offset = static_cast<const char*>(address) - reinterpret_cast<const char*>(block_->shared.data());
    return reinterpret_cast<char*>(cluster_->blocks[rank].shared.data()) + offset;
  }

  bool meet_block(bool vote) override {
    const unsigned round = block_->barrier.round;
    if (vote) block_->voted_in_round[round % 2] = round;
    wait(block_->barrier, block_->barrier.arrive());
    return block_->voted_in_round[round % 2] == round;
  }

  unsigned meet_warp(unsigned mask, unsigned value, unsigned lane) override {
    if (mask != ~0U) fail("a mask that leaves lanes out, which the stand-in does not model");
    const unsigned round = warp_->barrier.round;
    auto& offers = warp_->offers[round % 2];
    offers[thread_index.x % warp_size] = {round, value};
    wait(warp_->barrier, warp_->barrier.arrive());
    return offers[lane].round == round ? offers[lane].value : ~0U;  // a lane that has ended gives poison
  }

  void arrive_in_cluster() override { cluster_round_ = cluster_->barrier.arrive(); }
  void wait_for_cluster() override { wait(cluster_->barrier, cluster_round_); }

  void fail(const char* fault) override {
    die(fmt::format("{}, in thread {} of block ({}, {}, {}) of {}", fault, thread_index.x, block_index.x, block_index.y,
                    block_index.z, cluster_->kernel.name));
  }

 private:
  [[nodiscard]] std::array<Barrier*, 3> barriers() const {
    return {&warp_->barrier, &block_->barrier, &cluster_->barrier};
  }

  void run(const char* arguments) {
    cluster_->kernel.run(arguments);
    ended_ = true;
    for (Barrier* barrier : barriers()) barrier->leave();
    if (block_->barrier.members == 0) block_->poison_shared();
  }

  void wait(const Barrier& barrier, unsigned round) {
    awaited_ = &barrier;
    awaited_round_ = round;
    fiber_.pause();  // even the last to arrive, so that the order of the lanes stays the same
  }

  Cluster* cluster_ = nullptr;
  Block* block_ = nullptr;
  Warp* warp_ = nullptr;
  Fiber fiber_;
  bool started_ = false;
  bool ended_ = false;
  const Barrier* awaited_ = nullptr;
  unsigned awaited_round_ = 0;
  unsigned cluster_round_ = 0;
};

unsigned long volume(Triple size) { return 1UL * size.x * size.y * size.z; }

Triple position(unsigned long number, Triple size) {
  return {static_cast<unsigned>(number % size.x), static_cast<unsigned>(number / size.x % size.y),
          static_cast<unsigned>(number / size.x / size.y)};
}

struct Schedule {
  bool backwards;

  [[nodiscard]] unsigned long pick(unsigned long turn, unsigned long count) const {
    return backwards ? count - 1 - turn : turn;
  }

  /// Gives turns to the groups of `size` lanes until none can move. False if none could at first.
  template <class Step>
  bool exhaust(std::span<Lane> lanes, std::size_t size, const Step& step) const {
    const std::size_t groups = (lanes.size() + size - 1) / size;
    for (bool ever = false;; ever = true) {
      bool moved = false;
      for (std::size_t turn = 0; turn < groups; ++turn) {
        const std::size_t first = pick(turn, groups) * size;
        moved = step(lanes.subspan(first, std::min(size, lanes.size() - first))) || moved;
      }
      if (!moved) return ever;
    }
  }

  void run(std::span<Lane> cluster, unsigned block_threads, const char* arguments) const {
    const auto run_lane = [&](std::span<Lane> lane) { return lane.front().advance(arguments); };
    const auto run_warp = [&](std::span<Lane> warp) { return exhaust(warp, 1, run_lane); };
    const auto run_block = [&](std::span<Lane> block) { return exhaust(block, warp_size, run_warp); };
    exhaust(cluster, block_threads, run_block);
    const auto stuck = std::ranges::find(cluster, false, &Lane::has_ended);
    if (stuck != cluster.end()) stuck->fail("a barrier that can never open");
  }
};

}  // namespace

void run_grid(const Kernel& kernel, Triple grid, unsigned block_threads, unsigned shared_bytes, const char* arguments) {
  static Schedule schedule{true};
  schedule.backwards = !schedule.backwards;

  const Triple shape = kernel.cluster;
  const Triple clusters{grid.x / shape.x, grid.y / shape.y, grid.z / shape.z};
  std::vector<Lane> lanes(volume(shape) * block_threads);
  for (unsigned long turn = 0; turn < volume(clusters); ++turn) {
    const Triple place = position(schedule.pick(turn, volume(clusters)), clusters);
    Cluster cluster{kernel};
    cluster.blocks.resize(volume(shape));
    for (unsigned rank = 0; rank < volume(shape); ++rank) {
      const Triple within = position(rank, shape);
      cluster.blocks[rank].warps.resize((block_threads + warp_size - 1) / warp_size);
      for (unsigned thread = 0; thread < block_threads; ++thread) {
        Lane& lane = lanes[rank * block_threads + thread];
        lane.thread_index = {thread, 0, 0};
        lane.block_index = {place.x * shape.x + within.x, place.y * shape.y + within.y, place.z * shape.z + within.z};
        lane.block_size = {block_threads, 1, 1};
        lane.grid_size = grid;
        lane.rank_in_cluster = rank;
        lane.launched_shared_bytes = shared_bytes;
        lane.reset(cluster);
      }
    }
    schedule.run(lanes, block_threads, arguments);
  }
}

}  // namespace stand_in
