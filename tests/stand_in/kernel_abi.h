#pragma once

// What a kernel that was compiled for the host shares with the stand-in driver. It includes no header, so that kernels
// compile quickly.

namespace stand_in {

struct Triple {
  unsigned x = 1, y = 1, z = 1;
};

/// The GPU thread that is running.
class Thread {
 public:
  Triple thread_index, block_index, block_size, grid_size;
  unsigned rank_in_cluster = 0;
  unsigned launched_shared_bytes = 0;

  virtual void* shared_memory(unsigned long bytes) = 0;
  virtual void* shared_memory_of(const void* address, unsigned rank) = 0;
  /// Whether any thread of the block passed true.
  virtual bool meet_block(bool vote) = 0;
  /// Offers `value` to the warp, and returns what `lane` offered.
  virtual unsigned meet_warp(unsigned mask, unsigned value, unsigned lane) = 0;
  virtual void arrive_in_cluster() = 0;
  virtual void wait_for_cluster() = 0;
  virtual void fail(const char* fault) = 0;

 protected:
  ~Thread() = default;
};

/// Each kernel's binary exports one, as `stand_in_kernel`.
struct Kernel {
  const char* name;
  void (*run)(const char* arguments);
  unsigned long argument_bytes;
  unsigned most_threads;
  Triple cluster;
  bool synchronises;
  Thread** current;
};

}  // namespace stand_in
