#pragma once

// Running the graph, and getting at the results.

#include <cstddef>
#include <span>

#include "fusemat/detail/graph.hpp"

namespace fusemat::detail {

Buffer allocate(Device device, std::size_t bytes);

/// A stored copy of row-major host memory, which has been read when this returns.
Ref upload(DType type, const Dims& shape, const void* elements, Device device);

/// Launches the work behind `roots`, which become stored. None may borrow: pass it through `detach` first.
void evaluate(std::span<const Ref> roots);

/// `node` itself unless it borrows; otherwise its value now, launched before this returns.
Ref detach(Ref node);

/// Evaluates `node`, waits for it, and copies it in row-major order. Throws IndexError if it came from a bad index.
void download(const Ref& node, void* elements);

/// Evaluates `roots` and waits for every device in use. Throws IndexError for a bad index behind a root or a span.
void synchronize(std::span<const Ref> roots);

/// Launches `destination[...] = value` for a `foreign` destination of the same type and shape, under any overlap.
void write_through(const Ref& destination, Ref value, Mode mode);

/// Evaluates `node`, which does not borrow, and shares its row-major memory. While the result is held, the library does
/// not write to that memory.
Buffer buffer_of(const Ref& node);

/// Stores the value of `array` in row-major memory that nothing else can see, and gives its address.
std::byte* unshare(Handle& array);

/// `node`, which may borrow, as a value on `device`.
Ref to_device(Ref node, Device device);

}  // namespace fusemat::detail
