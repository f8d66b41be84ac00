#pragma once

// A rank that throws alone leaves the others waiting for ever. So before any elements move, the ranks compare their
// calls and report their failures, and then all throw or none does.

#include <exception>
#include <string>
#include <vector>

#include "fusemat/detail/mpi/communicator.hpp"
#include "fusemat/detail/ref.hpp"

namespace fusemat::detail::mpi {

using fusemat::mpi::Communicator;

/// What one rank asks for. It travels as bytes.
struct Call {
  std::array<char, 96> text{};  ///< the function, and those of its arguments that must be equal
  DType type = DType::Float32;
  Dims shape;
};

/// The shape of each rank's array, once all are known to have made this call with one element type.
inline std::vector<Dims> shapes_in_call(const Communicator& ranks, const Ref& array, std::string_view text) {
  Call mine{{}, array->type, array->shape};
  text.copy(mine.text.data(), mine.text.size() - 1);
  std::vector<Call> calls(static_cast<std::size_t>(ranks.size()));
  check(MPI_Allgather(&mine, sizeof mine, MPI_BYTE, calls.data(), sizeof mine, MPI_BYTE, ranks.handle()));

  const Call& first = calls.front();
  std::vector<Dims> shapes;
  for (const Call& call : calls) {
    const std::size_t rank = shapes.size();
    if (call.text != first.text) {
      throw ValueError(
          fmt::format("rank 0 called {}, but rank {} called {}", first.text.data(), rank, call.text.data()));
    }
    if (call.type != first.type) {
      throw ValueError(
          fmt::format("{}: rank 0 has {}, but rank {} has {}", text, row(first.type).name, rank, row(call.type).name));
    }
    shapes.push_back(call.shape);
  }
  return shapes;
}

/// Throws ShapeError unless each of `shapes` has the rank and the extents of that of `model`, apart from `free_axis`.
inline void require_alike(const std::vector<Dims>& shapes, std::string_view what, int free_axis = -1, int model = 0) {
  const Dims& expected = shapes[static_cast<std::size_t>(model)];
  for (std::size_t rank = 0; rank < shapes.size(); ++rank) {
    Dims shape = shapes[rank];
    if (free_axis >= 0 && free_axis < shape.size()) shape[free_axis] = expected[free_axis];
    if (shape == expected) continue;
    throw ShapeError(fmt::format("{}: rank {} has the shape {}, but rank {} has {}", what, model, to_string(expected),
                                 rank, to_string(shapes[rank])));
  }
}

/// Runs `step`. If it throws on some rank, the others throw an Error with the first such rank's message.
template <class Step>
void on_every_rank(const Communicator& ranks, std::string_view what, const Step& step) {
  std::exception_ptr failure;
  std::array<char, 512> message{};
  try {
    step();
  } catch (const std::exception& error) {
    failure = std::current_exception();
    std::string_view(error.what()).copy(message.data(), message.size() - 1);
  }
  int failed = failure ? ranks.rank() : ranks.size();
  check(MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MIN, ranks.handle()));
  if (failed == ranks.size()) return;

  check(MPI_Bcast(message.data(), sizeof message, MPI_CHAR, failed, ranks.handle()));
  if (failure) std::rethrow_exception(failure);
  throw Error(fmt::format("{}: rank {} failed: {}", what, failed, message.data()));
}

}  // namespace fusemat::detail::mpi
