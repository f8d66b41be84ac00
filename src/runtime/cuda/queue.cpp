#include "runtime/cuda/queue.hpp"

#include "fusemat/error.hpp"

namespace fusemat::runtime::cuda {

Queue::Queue(CUcontext context) : context_(context) {
  const ContextScope scope(context_);
  end_ = make_event();
}

void Queue::wait() {
  const ContextScope scope(context_);
  CUstream stream = owns(current_stream()) ? current_stream() : nullptr;
  submit_to(stream, [](CUstream /*ordered*/) {});
  check(driver().cuStreamSynchronize(stream), "finish its work");
}

void Queue::leave(CUstream stream) noexcept {
  if (stream == nullptr) return;
  const std::lock_guard lock(mutex_);
  if (last_stream_ != stream) return;
  try {
    const ContextScope scope(context_);
    mark_end();
  } catch (const Error&) {
    last_stream_.reset();  // the context is broken, as the next call will report
  }
}

void Queue::collect() {
  const ContextScope scope(context_);
  std::vector<std::shared_ptr<void>> resources;
  {
    const std::lock_guard lock(retired_mutex_);
    resources.swap(retired_);
  }
  if (!resources.empty()) wait();
}

bool Queue::owns(CUstream stream) const {
  if (stream == nullptr) return true;
  CUcontext owner = nullptr;
  check(driver().cuStreamGetCtx(stream, &owner), "use the stream given to UseStream");
  return owner == context_;
}

void Queue::move_to(CUstream stream) {
  if (stream != nullptr) {
    if (!owns(stream)) throw DeviceError("the stream given to UseStream belongs to another device or context");
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    check(driver().cuStreamIsCapturing(stream, &capture), "use the stream given to UseStream");
    if (capture != CU_STREAM_CAPTURE_STATUS_NONE) {
      throw DeviceError(
          "the stream given to UseStream is being captured, and a graph would outlive the arrays' memory");
    }
  }
  mark_end();
  check(driver().cuStreamWaitEvent(stream, end_.get(), 0), "order two streams");
  last_stream_ = stream;
}

void Queue::mark_end() {
  if (last_stream_) check(driver().cuEventRecord(end_.get(), *last_stream_), "order two streams");
  last_stream_.reset();
}

}  // namespace fusemat::runtime::cuda
