#include "jit/compile/compiler.hpp"

#include <fmt/core.h>

#include <chrono>
#include <filesystem>

#include "base/counters.hpp"
#include "base/files.hpp"
#include "base/settings.hpp"
#include "fusemat/error.hpp"
#include "jit/compile/disk_cache.hpp"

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

}  // namespace

void build(const Compiler& compiler, const Source& source, const std::function<void(const std::string&)>& load) {
  const auto start = std::chrono::steady_clock::now();
  if (!settings().dump_dir.empty()) save(settings().dump_dir, source, compiler.extension);

  const std::string key = compiler.identity + '\n' + source.text;
  const bool found = load_from_disk(key, load);
  if (!found) {
    const std::string binary = compiler.compile(source);
    load(binary);
    disk_cache().store(key, binary);
  }
  ++(found ? counters.disk_hits : counters.compiles);

  if (settings().log_compiles) {
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    fmt::print(stderr, "fusemat: {} for {}: {} in {:.1f} ms\n", source.entry, compiler.target,
               found ? "loaded from the disk cache" : "compiled", time.count());
  }
}

void report_failure(const Source& source, std::string_view extension, std::string_view message) {
  message = message.substr(0, message.find_last_not_of('\n') + 1);
  throw CompileError(
      fmt::format("cannot compile the kernel {}:\n{}\n{}", source.entry, message, keep(source, extension)));
}

}  // namespace fusemat::jit
