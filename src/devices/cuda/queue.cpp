#include "devices/cuda/queue.hpp"

#include "fusemat/error.hpp"

namespace fusemat::devices::cuda {
namespace {

bool is_being_captured(CUstream stream) {
  if (stream == nullptr || stream == CU_STREAM_LEGACY) return false;
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  check(driver().cuStreamIsCapturing(stream, &capture), "use the stream given to UseStream");
  return capture != CU_STREAM_CAPTURE_STATUS_NONE;
}

void refuse_capture(CUstream stream) {
  if (is_being_captured(stream)) {
    throw DeviceError("the stream given to UseStream is being captured, and a graph would outlive the arrays' memory");
  }
}

}  // namespace

Queue::Access::Access(const Queue& queue) : scope_(queue.context_) { refuse_capture(current_stream()); }

Queue::Queue(CUcontext context) : context_(context) {
  const ContextScope scope(context_);
  end_ = make_event();
}

void Queue::wait() {
  const Access access(*this);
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
    end_is_lost_ = is_being_captured(stream);
    if (!end_is_lost_) mark_end();
  } catch (const Error&) {
    end_is_lost_ = true;  // the context is broken, as the next call will report
  }
  last_stream_.reset();
}

void Queue::collect() {
  const Access access(*this);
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
  if (!owns(stream)) throw DeviceError("the stream given to UseStream belongs to another device or context");
  if (last_stream_) refuse_capture(*last_stream_);  // the mark would go into the graph
  if (end_is_lost_) check(driver().cuCtxSynchronize(), "wait for a stream that was left during a capture");
  end_is_lost_ = false;
  mark_end();
  check(driver().cuStreamWaitEvent(stream, end_.get(), 0), "order two streams");
  last_stream_ = stream;
}

void Queue::mark_end() {
  if (last_stream_) check(driver().cuEventRecord(end_.get(), *last_stream_), "order two streams");
  last_stream_.reset();
}

}  // namespace fusemat::devices::cuda
