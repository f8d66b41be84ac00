// Reading and writing arrays.

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/access.hpp"

namespace fusemat::detail::ops {

Ref empty_value(DType type, int rank) { return constant(type, {}, Dims::filled(rank, 0)); }

void read(Ref value, void* elements) { download(detach(std::move(value)), elements); }

void assign(Handle& target, Ref value) {
  if (value->borrows) value = detach(std::move(value));
  mark_assigned(value);
  target = Handle(std::move(value));
}

}  // namespace fusemat::detail::ops
