#include "devices/cuda/transfers.hpp"

#include <algorithm>
#include <cstring>

namespace fusemat::devices::cuda {

void Transfers::Stages::Return::operator()(Stage* stage) const {
  const std::lock_guard lock(home->mutex_);
  home->returned_.emplace_back(stage);
}

Transfers::Stages::Loan Transfers::Stages::borrow() {
  std::unique_lock lock(mutex_);
  const bool ready = !returned_.empty() && driver().cuEventQuery(returned_.front()->copied.get()) == CUDA_SUCCESS;
  if (!ready && returned_.size() < depth_) {
    lock.unlock();
    return {new Stage{make_pinned(bytes_), make_event()}, {this}};
  }
  Loan oldest(returned_.front().release(), {this});
  returned_.pop_front();
  lock.unlock();
  if (!ready) oldest->wait();
  return oldest;
}

void Transfers::upload(std::byte* to, const std::byte* from, std::size_t bytes) {
  const Queue::Access access(queue_);
  Stages& stages = stages_for(bytes);
  for (std::size_t done = 0; done < bytes; done += stages.bytes()) {
    const std::size_t piece = std::min(stages.bytes(), bytes - done);
    const Stages::Loan stage = stages.borrow();
    std::memcpy(stage->memory.get(), from + done, piece);
    queue_.submit([&](CUstream stream) {
      check(driver().cuMemcpyHtoDAsync(device_pointer(to + done), stage->memory.get(), piece, stream),
            "copy to the GPU");
      check(driver().cuEventRecord(stage->copied.get(), stream), "copy to the GPU");
    });
  }
}

void Transfers::download(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (bytes == 0) return;
  const Queue::Access access(queue_);
  if (bytes <= small_.bytes()) return download_small(to, from, bytes);

  const auto piece_at = [&](std::size_t start) { return std::min(large_.bytes(), bytes - start); };
  Stages::Loan next = begin_download(from, piece_at(0));
  for (std::size_t done = 0; done < bytes; done += large_.bytes()) {
    const Stages::Loan stage = std::move(next);
    const std::size_t ahead = done + large_.bytes();
    next = ahead < bytes ? begin_download(from + ahead, piece_at(ahead)) : nullptr;
    stage->wait();
    std::memcpy(to + done, stage->memory.get(), piece_at(done));
  }
}

/// Reading a scalar is all latency, so this does without an event.
void Transfers::download_small(std::byte* to, const std::byte* from, std::size_t bytes) {
  const Stages::Loan stage = small_.borrow();
  queue_.submit([&](CUstream stream) {
    check(driver().cuMemcpyDtoHAsync(stage->memory.get(), device_pointer(from), bytes, stream), "copy from the GPU");
  });
  check(driver().cuStreamSynchronize(current_stream()), "finish its work");
  std::memcpy(to, stage->memory.get(), bytes);
}

Transfers::Stages::Loan Transfers::begin_download(const std::byte* from, std::size_t bytes) {
  Stages::Loan stage = large_.borrow();
  queue_.submit([&](CUstream stream) {
    check(driver().cuMemcpyDtoHAsync(stage->memory.get(), device_pointer(from), bytes, stream), "copy from the GPU");
    check(driver().cuEventRecord(stage->copied.get(), stream), "copy from the GPU");
  });
  return stage;
}

}  // namespace fusemat::devices::cuda
