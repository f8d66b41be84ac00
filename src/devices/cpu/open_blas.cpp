#include "devices/cpu/open_blas.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <mutex>

namespace fusemat::devices::cpu {
namespace {

struct OpenBlas {
  SharedLibrary library{"libopenblas.so.0",
                        "Products and solvers on the CPU need OpenBLAS (on Debian and Ubuntu, libopenblas0)"};
  std::string configuration = library.function<const char* (*)()>("openblas_get_config")();

  // A build with OpenMP has a thread count for each caller, and any other has one for the process.
  bool uses_openmp = library.function<int (*)()>("openblas_get_parallel")() == 2;
  int (*threads)() = library.function<int (*)()>(uses_openmp ? "omp_get_max_threads" : "openblas_get_num_threads");
  void (*set_threads)(int) = library.function<void (*)(int)>(uses_openmp ? "omp_set_num_threads"
                                                                         : "openblas_set_num_threads");
  int most_callers = threads_of_build();

  std::mutex entrance;  ///< held by the one thread that waits for others to leave, so that no more come in
  std::mutex mutex;
  std::condition_variable caller_left;
  int callers = 0;
  int threads_of_process = 1;  ///< before the first of the present callers

  /// It has buffers for that many callers beside its own threads. A build without threads may have no locks either.
  [[nodiscard]] int threads_of_build() const {
    constexpr std::string_view label = "MAX_THREADS=";
    const std::size_t at = configuration.find(label);
    return at == std::string::npos ? 1 : std::max(1, std::atoi(&configuration[at + label.size()]));
  }

  void lock_with_fewer_callers_than(int count) {
    entrance.lock();
    std::unique_lock lock(mutex);
    caller_left.wait(lock, [&] { return callers < count; });
    lock.release();
  }

  void unlock() {
    mutex.unlock();
    entrance.unlock();
  }
};

OpenBlas& blas() {
  static OpenBlas* const loaded = [] {
    static auto* const library = new OpenBlas;
    // The handlers that were added last prepare first, so OpenBLAS is idle when its own stops its threads.
    const auto resume = [] { library->unlock(); };
    pthread_atfork([] { library->lock_with_fewer_callers_than(1); }, resume, resume);
    return library;
  }();
  return *loaded;
}

}  // namespace

const SharedLibrary& open_blas() { return blas().library; }

int most_blas_callers() { return blas().most_callers; }

SerialBlas::SerialBlas() {
  OpenBlas& shared = blas();
  shared.lock_with_fewer_callers_than(shared.most_callers);
  if (++shared.callers == 1) shared.threads_of_process = 1;
  if (const int threads = shared.threads(); threads != 1) {
    (shared.uses_openmp ? threads_before_ : shared.threads_of_process) = threads;
    shared.set_threads(1);
  }
  shared.unlock();
}

SerialBlas::~SerialBlas() {
  OpenBlas& shared = blas();
  const std::lock_guard lock(shared.mutex);
  if (threads_before_ != 1) shared.set_threads(threads_before_);
  if (--shared.callers == 0 && shared.threads_of_process != 1) shared.set_threads(shared.threads_of_process);
  shared.caller_left.notify_one();
}

std::string describe_open_blas() { return fmt::format("{} ({})", open_blas().path().string(), blas().configuration); }

}  // namespace fusemat::devices::cpu
