#include "compile/compiler.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <future>
#include <map>

#include "base/counters.hpp"
#include "base/files.hpp"
#include "base/fork.hpp"
#include "base/settings.hpp"
#include "compile/disk_cache.hpp"
#include "fusemat/error.hpp"

namespace fusemat::jit {
namespace {

namespace fs = std::filesystem;

fs::path save(const fs::path& folder, const Source& source, std::string_view extension) {
  std::error_code reported_by_the_write;
  fs::create_directories(folder, reported_by_the_write);
  fs::path file =
      folder / fmt::format("{:.100}-{:016x}{}", source.entry, std::hash<std::string>{}(source.text), extension);
  write_file(file, source.text);
  return file;
}

std::string keep(const Source& source, std::string_view extension) try {
  if (!settings().dump_dir.empty()) return "The source is in " + save(settings().dump_dir, source, extension).string();
  TemporaryFolder folder;
  const fs::path file = save(folder.path(), source, extension);
  folder.keep();
  return "The source is in " + file.string();
} catch (const IoError& error) {
  return fmt::format("The source was not kept: {}", error.what());
}

bool load_from_disk(const std::string& key, const std::function<void(const std::string&)>& load) try {
  const std::optional<std::string> binary = disk_cache().find(key);
  if (binary) load(*binary);
  return binary.has_value();
} catch (const DeviceError&) {
  return false;  // if the fault is the device's, it comes up again with the new binary
}

/// Threads that need one kernel at the same moment share one compile.
class Compiles {
 public:
  static Compiles& under_way() {
    static auto& compiles = *new Compiles;
    return compiles;
  }

  /// The result of `compile`, in this thread or in one that began it for `key` earlier.
  std::string share(const std::string& key, const std::function<std::string()>& compile) {
    const Key in_this_process{getpid(), key};  // a forked child must not wait for its parent's threads
    std::unique_lock lock(mutex_);
    const auto [place, is_first] = results_.try_emplace(in_this_process);
    std::packaged_task<std::string()> task(compile);
    if (is_first) place->second = task.get_future();
    const std::shared_future<std::string> result = place->second;
    lock.unlock();
    if (is_first) {
      task();
      lock.lock();
      results_.erase(place);
    }
    return result.get();
  }

 private:
  using Key = std::pair<pid_t, std::string>;
  Compiles() { hold_across_fork(mutex_); }

  std::mutex mutex_;
  std::map<Key, std::shared_future<std::string>> results_;
};

template <class Record>
void fetch(const Compiler& compiler, const Source& source, const std::function<void(const std::string&)>& load,
           const Record& record) {
  const std::string key = compiler.identity + '\n' + source.text;
  if (load_from_disk(key, load)) return record(counters.disk_hits, "loaded from the disk cache");
  load(Compiles::under_way().share(key, [&] {
    std::string binary = compiler.compile(source);
    disk_cache().store(key, binary);
    record(counters.compiles, "compiled");
    return binary;
  }));
}

}  // namespace

void build(const Compiler& compiler, const Source& source, const std::function<void(const std::string&)>& load) {
  const auto start = std::chrono::steady_clock::now();
  const auto record = [&](std::atomic<std::int64_t>& counter, std::string_view outcome) {
    ++counter;
    if (!settings().log_compiles) return;
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    fmt::print(stderr, "fusemat: {} for {}: {} in {:.1f} ms\n", source.entry, compiler.target, outcome, time.count());
  };
  if (!settings().dump_dir.empty()) save(settings().dump_dir, source, compiler.extension);
  fetch(compiler, source, load, record);
}

void build_unseen(const Compiler& compiler, const Source& source, const std::function<void(const std::string&)>& load) {
  fetch(compiler, source, load, [](std::atomic<std::int64_t>& /*counter*/, std::string_view /*outcome*/) {});
}

void report_failure(const Source& source, std::string_view extension, std::string_view message) {
  message = message.substr(0, message.find_last_not_of('\n') + 1);
  throw CompileError(
      fmt::format("cannot compile the kernel {}:\n{}\n{}", source.entry, message, keep(source, extension)));
}

}  // namespace fusemat::jit
