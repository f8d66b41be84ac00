#pragma once

// Moving elements between ranks. They travel as bytes, so every element type takes one path.

#include <algorithm>
#include <span>
#include <vector>

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/lend.hpp"
#include "fusemat/detail/mpi/agreement.hpp"

namespace fusemat::detail::mpi {

/// MPI counts in `int`, so more bytes than this travel in pieces. It is a variable for the tests.
inline std::int64_t piece_bytes = std::int64_t{1} << 30;

/// Calls `action(offset, count)` for each piece of `bytes`.
template <class Action>
void for_each_piece(std::int64_t bytes, const Action& action) {
  for (std::int64_t offset = 0; offset < bytes; offset += piece_bytes) {
    action(offset, static_cast<int>(std::min(piece_bytes, bytes - offset)));
  }
}

/// An array in memory that MPI can use now: no kernel is still writing it, or reading what was there before.
class Parcel {
 public:
  Parcel() = default;

  /// With the elements of `node`.
  Parcel(const Communicator& ranks, const Ref& node) : Parcel(ranks, node->type, node->shape, device_of(node)) {
    memory_ = finished_buffer(port_ == home_ ? node : detail::to_device(node, port_));
  }

  /// With room for an array of `shape`, of the type of `like` and bound for its device.
  Parcel(const Communicator& ranks, const Ref& like, const Dims& shape)
      : Parcel(ranks, like->type, shape, device_of(like)) {
    memory_ = allocate(port_, static_cast<std::size_t>(bytes()));
    if (port_.is_cuda()) detail::synchronize({});
  }

  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] std::int64_t bytes() const { return element_count(shape_) * size_of(type_); }

  /// The array that has arrived.
  [[nodiscard]] Ref unpack() && { return detail::to_device(stored(type_, shape_, std::move(memory_), port_), home_); }

 private:
  Parcel(const Communicator& ranks, DType type, const Dims& shape, Device home)
      : type_(type), shape_(shape), home_(home), port_(ranks.port_for(home)), context_(hold_context(port_)) {}

  DType type_ = DType::Float32;
  Dims shape_{0};
  Device home_;
  Device port_;
  std::shared_ptr<void> context_;  ///< which a CUDA-aware MPI needs
  Buffer memory_;
};

/// Sends and receives that run side by side. Those between two ranks are matched in the order of the calls.
class Messages {
 public:
  explicit Messages(const Communicator& ranks) : ranks_(ranks.handle()) {}

  void send(int to, const std::byte* data, std::int64_t bytes) {
    for_each_piece(bytes, [&](std::int64_t offset, int count) {
      check(MPI_Isend(data + offset, count, MPI_BYTE, to, 0, ranks_, &requests_.emplace_back()));
    });
  }
  void receive(int from, std::byte* data, std::int64_t bytes) {
    for_each_piece(bytes, [&](std::int64_t offset, int count) {
      check(MPI_Irecv(data + offset, count, MPI_BYTE, from, 0, ranks_, &requests_.emplace_back()));
    });
  }
  void wait() { check(MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE)); }

 private:
  MPI_Comm ranks_;
  std::vector<MPI_Request> requests_;
};

/// Fills `whole` with every rank's `part`. That of rank r lies between the bytes `bounds[r]` and `bounds[r + 1]`.
inline void gather_bytes(const Communicator& ranks, const Parcel& part, const Parcel& whole,
                         std::span<const std::int64_t> bounds) {
  const auto me = static_cast<std::size_t>(ranks.rank());
  std::vector<int> starts(bounds.size() - 1);
  std::vector<int> counts(bounds.size() - 1);
  for_each_piece(whole.bytes(), [&](std::int64_t offset, int count) {
    const auto in_piece = [&](std::int64_t byte) {
      return static_cast<int>(std::clamp<std::int64_t>(byte - offset, 0, count));
    };
    for (std::size_t rank = 0; rank < counts.size(); ++rank) {
      starts[rank] = in_piece(bounds[rank]);
      counts[rank] = in_piece(bounds[rank + 1]) - starts[rank];
    }
    const std::int64_t sent = std::clamp<std::int64_t>(offset - bounds[me], 0, part.bytes());
    check(MPI_Allgatherv(part.data() + sent, counts[me], MPI_BYTE, whole.data() + offset, counts.data(), starts.data(),
                         MPI_BYTE, ranks.handle()));
  });
}

}  // namespace fusemat::detail::mpi
