// Streams and events. No stream waits for another unless it is told to, and work is put off for as long as is legal.

#include <deque>
#include <map>
#include <thread>
#include <utility>

#include "driver.hpp"

struct CUstream_st {
  CUcontext context = nullptr;
  bool destroyed = false;
  std::deque<std::function<void()>> pending{};
  std::size_t finished = 0;
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  bool records = false;  ///< in a relaxed capture, which is the library's own. Those of tests must catch nothing
  std::vector<std::function<void()>> recorded{};

  [[nodiscard]] std::size_t end() const { return finished + pending.size(); }

  void run_to(std::size_t position) {
    for (; finished < position; ++finished) {
      pending.front()();
      pending.pop_front();
    }
  }
};

struct CUevent_st {
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  std::size_t position = 0;

  void reach() const {
    if (stream != nullptr) stream->run_to(position);
  }
};

namespace stand_in {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t most_pending = 0;  // the pool poisons a buffer once its last kernel has been launched
#else
constexpr std::size_t most_pending = 256;
#endif

auto& streams = *new std::deque<CUstream_st>;

CUstream new_stream() { return &streams.emplace_back(CUstream_st{current_context()}); }

CUstream_st& resolve(CUstream stream) {
  static auto& defaults = *new std::map<std::pair<CUcontext, std::thread::id>, CUstream>;
  if (stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) {
    const std::thread::id owner = stream == CU_STREAM_PER_THREAD ? std::this_thread::get_id() : std::thread::id{};
    CUstream& known = defaults[{current_context(), owner}];
    stream = known = known != nullptr ? known : new_stream();
  }
  if (stream->destroyed) die("a stream was used after it had been destroyed");
  return *stream;
}

/// Runs the body of a function that cannot fail.
template <class Body>
CUresult succeed(const Body& body) {
  return in_context([&] {
    body();
    return CUDA_SUCCESS;
  });
}

}  // namespace

CUresult enqueue(CUstream stream, std::function<void()> work) {
  return in_context([&] {
    CUstream_st& queue = resolve(stream);
    if (queue.context != current_context()) return CUDA_ERROR_INVALID_HANDLE;
    if (queue.records) {
      queue.recorded.push_back(std::move(work));
      return CUDA_SUCCESS;
    }
    if (queue.capture != CU_STREAM_CAPTURE_STATUS_NONE) die("work was captured into a graph");
    queue.pending.push_back(std::move(work));
    if (queue.pending.size() > most_pending) queue.run_to(queue.finished + 1);
    return CUDA_SUCCESS;
  });
}

bool spoils_capture() {
  bool spoils = false;
  for (CUstream_st& stream : streams) {
    if (stream.capture == CU_STREAM_CAPTURE_STATUS_NONE) continue;
    stream.capture = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    spoils = true;
  }
  return spoils;
}

void finish_all_streams() {
  for (CUstream_st& stream : streams) stream.run_to(stream.end());
}

}  // namespace stand_in

using namespace stand_in;

CUresult cuCtxSynchronize() {
  return in_context(
      [] { return spoils_capture() ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : succeed(finish_all_streams); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return succeed([&] { *stream = new_stream(); });
}

CUresult cuStreamDestroy(CUstream stream) {
  return succeed([&] { resolve(stream).destroyed = true; });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return succeed([&] { *context = resolve(stream).context; });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return succeed([&] {
    resolve(stream).capture = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    resolve(stream).records = mode == CU_STREAM_CAPTURE_MODE_RELAXED;
    ++counts.captures;
  });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return in_context([&] {
    const CUstreamCaptureStatus status = std::exchange(resolve(stream).capture, CU_STREAM_CAPTURE_STATUS_NONE);
    resolve(stream).records = false;
    if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    return make_captured_graph(graph, std::exchange(resolve(stream).recorded, {}));
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return succeed([&] { *status = resolve(stream).capture; });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return succeed([&] { resolve(stream).run_to(resolve(stream).end()); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return in_context([&] { return enqueue(stream, [as_recorded = *event] { as_recorded.reach(); }); });
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return succeed([&] {
    *event = new CUevent_st{current_context()};
    ++counts.events;
  });
}

CUresult cuEventDestroy(CUevent event) {
  const Lock lock(mutex);
  delete event;
  --counts.events;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return in_context([&] {
    CUstream_st& queue = resolve(stream);
    if (queue.context != event->context) return CUDA_ERROR_INVALID_HANDLE;
    if (queue.capture != CU_STREAM_CAPTURE_STATUS_NONE) die("an event was captured into a graph");
    *event = {queue.context, &queue, queue.end()};
    return CUDA_SUCCESS;
  });
}

CUresult cuEventQuery(CUevent event) {
  const Lock lock(mutex);
  return event->stream == nullptr || event->stream->finished >= event->position ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
  return succeed([&] { event->reach(); });
}
