#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace fusemat {

/// An open file. If the call that gave the descriptor failed, it is false, and so is every operation on it.
class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor) : descriptor_(descriptor) {}
  ~FileDescriptor();
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;

  explicit operator bool() const { return descriptor_ >= 0; }
  [[nodiscard]] int get() const { return descriptor_; }

  [[nodiscard]] std::optional<std::string> read_all() const;
  [[nodiscard]] bool write_all(std::string_view bytes) const;

 private:
  int descriptor_;
};

/// These two throw IoError.
std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Text that changes when the file is replaced: its real path, size and time. Much cheaper than asking for a version.
std::string file_identity(const std::filesystem::path& path);

/// The first file called `name` in `folders`, a list with colons like PATH, which may be null.
std::optional<std::filesystem::path> find_in(const char* folders, std::string_view name);

/// What `errno` says.
std::string last_system_error();

/// A new private folder under TMPDIR, removed with its contents unless it is kept.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  void keep() { kept_ = true; }

 private:
  std::filesystem::path path_;
  bool kept_ = false;
};

}  // namespace fusemat
