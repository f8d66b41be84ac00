#pragma once

// What the parts of the stand-in share. One lock covers all of it, and none of its state is ever destroyed.

#include <cuda.h>

#include <cstddef>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "control.h"

struct CUctx_st {
  long bytes_allocated = 0;
};

namespace stand_in {

using Lock = std::lock_guard<std::recursive_mutex>;
inline std::recursive_mutex mutex;
inline StandInCounts counts{};
inline long memory_bytes = 8L << 30;

inline constexpr int most_shared_bytes = 227 << 10;

/// Fresh memory is full of this: NaN to a float, and -1 to an integer.
inline constexpr int poison = 0xFF;

/// A binary is text, as PTX is: this marker, and then a shared object in hexadecimal.
inline constexpr std::string_view binary_marker = "// stand-in binary ";

/// Of the cards: 90 unless STAND_IN_ARCHITECTURE is set.
int architecture();

/// The most blocks in a cluster: 8 unless STAND_IN_CLUSTER_BLOCKS is set.
int cluster_blocks();
/// The most bytes of arguments that these cards take under this driver.
std::size_t most_argument_bytes();

CUcontext current_context();

/// Whether a stream is being captured. The caller does what a capture forbids, so that capture is then spoiled.
bool spoils_capture();

/// Counts a step towards `stand_in_fail_after`.
bool must_fail(StandInStep step);

/// Ends the process, for a fault that a real GPU would answer with undefined behaviour.
[[noreturn]] void die(const std::string& fault);

/// Adds `work` to a stream. It runs only when something waits for it, so a missing wait shows as a wrong value.
CUresult enqueue(CUstream stream, std::function<void()> work);
void finish_all_streams();

CUresult make_captured_graph(CUgraph* graph, std::vector<std::function<void()>> work);

/// Whether all of them lie in one allocation of a GPU.
bool is_on_device(const void* data, std::size_t bytes);

/// Dies if the bytes on either side of an allocation that `arguments` points into have been written.
void check_guards(std::span<const char> arguments, std::string_view culprit);

/// Runs the body of a function that needs a current context.
template <class Body>
CUresult in_context(const Body& body) {
  const Lock lock(mutex);
  return current_context() != nullptr ? body() : CUDA_ERROR_INVALID_CONTEXT;
}

}  // namespace stand_in
