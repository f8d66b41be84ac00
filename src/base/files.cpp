#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include "fusemat/error.hpp"

namespace fusemat {

namespace fs = std::filesystem;

FileDescriptor::~FileDescriptor() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::optional<std::string> FileDescriptor::read_all() const {
  if (descriptor_ < 0) return std::nullopt;
  std::string bytes;
  std::array<char, 32768> piece{};
  while (true) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_, piece.data(), piece.size()));
    if (count < 0) return std::nullopt;
    if (count == 0) return bytes;
    bytes.append(piece.data(), static_cast<std::size_t>(count));
  }
}

bool FileDescriptor::write_all(std::string_view bytes) const {
  if (descriptor_ < 0) return false;
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
    if (count <= 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

std::string read_file(const fs::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (auto bytes = file.read_all()) return std::move(*bytes);
  throw IoError(fmt::format("cannot read '{}': {}", path.string(), last_system_error()));
}

void write_file(const fs::path& path, std::string_view bytes) {
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file.write_all(bytes)) throw IoError(fmt::format("cannot write '{}': {}", path.string(), last_system_error()));
}

std::string file_identity(const fs::path& path) {
  std::error_code missing;  // then using the file fails, with a better message
  return fmt::format("{} {} {}", fs::canonical(path, missing).string(), fs::file_size(path, missing),
                     fs::last_write_time(path, missing).time_since_epoch().count());
}

std::optional<fs::path> find_in(const char* folders, std::string_view name) {
  for (std::string_view rest = folders != nullptr ? folders : ""; !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(folder.size() + 1, rest.size()));
    std::error_code unreadable;
    const fs::path file = fs::path(folder) / name;
    if (!folder.empty() && fs::is_regular_file(file, unreadable)) return fs::absolute(file, unreadable);
  }
  return std::nullopt;
}

std::string last_system_error() { return std::generic_category().message(errno); }

TemporaryFolder::TemporaryFolder() {
  const char* chosen = std::getenv("TMPDIR");
  const fs::path parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string pattern = fs::absolute(parent / "fusemat-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) {
    throw IoError(fmt::format("cannot make a temporary folder in '{}': {}. Set TMPDIR to a folder that can be written",
                              parent.string(), last_system_error()));
  }
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (!kept_) fs::remove_all(path_, ignored);
}

}  // namespace fusemat
