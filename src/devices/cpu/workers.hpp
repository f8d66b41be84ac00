#pragma once

#include <cstdint>

namespace fusemat::devices::cpu {

/// Of their threads. It is not "fusemat", as a thread starts with the name of its program.
inline constexpr const char* worker_name = "fusemat worker";

using Entry = void (*)(const void* arguments, std::int64_t first_block, std::int64_t last_block);

/// Runs `blocks` blocks of a kernel on up to `threads` threads, this one among them, and returns when all are done.
/// While the worker threads serve one caller, other callers work alone.
void run_blocks(Entry entry, const void* arguments, std::int64_t blocks, int threads);

}  // namespace fusemat::devices::cpu
