#include "compile/disk_cache.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <vector>

#include "base/files.hpp"
#include "base/rounding.hpp"
#include "base/settings.hpp"

namespace fusemat::jit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view entry_suffix = ".kernel";
constexpr std::int64_t page_bytes = 4096;

/// Listing a large cache takes longer than a compile. So writers append a byte to this file for each page that they
/// add, and list the folder only when its length says that the limit is passed.
constexpr const char* tally_name = "tally";

std::int64_t pages_for(std::int64_t bytes) { return ceil_div(bytes, page_bytes); }

std::size_t hash(std::string_view bytes) { return std::hash<std::string_view>{}(bytes); }

std::string entry_name(std::string_view key) { return fmt::format("{:016x}{}", hash(key), entry_suffix); }

/// All of an entry that comes before the binary. Its length depends on the key alone.
std::string entry_head(std::string_view key, std::string_view binary) {
  return fmt::format("fusemat kernel {:016x} {:016x} {:016x}\n{}", key.size(), binary.size(), hash(binary), key);
}

bool is_private(const FileDescriptor& file, mode_t type) {
  struct stat status{};
  return fstat(file.get(), &status) == 0 && (status.st_mode & S_IFMT) == type && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// The cache's folder, if it is private. Files are reached through the open folder, so it cannot be swapped after the
/// check; if the check failed, so does everything else.
class PrivateFolder {
 public:
  struct File {
    std::string name;
    std::int64_t bytes;
    std::pair<std::int64_t, std::int64_t> last_used;
  };

  explicit PrivateFolder(const fs::path& path)
      : folder_(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)),
        trusted_(is_private(folder_, S_IFDIR) ? folder_.get() : -1) {}

  explicit operator bool() const { return trusted_ >= 0; }

  [[nodiscard]] int open(const std::string& name, int flags) const {
    return openat(trusted_, name.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR);
  }
  void remove(const std::string& name) const { unlinkat(trusted_, name.c_str(), 0); }

  /// Readers see the old contents or all of the new.
  void publish(const std::string& name, std::string_view bytes) const {
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    const std::string draft = fmt::format("{}.{}-{}", name, gettid(), now);
    const bool written = FileDescriptor(open(draft, O_WRONLY | O_CREAT | O_EXCL)).write_all(bytes);
    if (!written || renameat(trusted_, draft.c_str(), trusted_, name.c_str()) != 0) remove(draft);
  }

  /// With the drafts that killed writers have left.
  [[nodiscard]] std::vector<File> entries() const {
    std::vector<File> files;
    const auto close_listing = [](DIR* listing) { closedir(listing); };
    const std::unique_ptr<DIR, decltype(close_listing)> listing(fdopendir(open(".", O_RDONLY)), close_listing);
    while (const dirent* item = listing ? readdir(listing.get()) : nullptr) {
      struct stat status{};
      if (std::string_view(item->d_name).find(entry_suffix) == std::string_view::npos) continue;
      if (fstatat(trusted_, item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
      files.push_back({item->d_name, status.st_size, {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}});
    }
    return files;
  }

 private:
  FileDescriptor folder_;
  int trusted_;
};

/// Returns the pages that remain.
std::int64_t evict_down_to(const PrivateFolder& folder, std::int64_t page_limit) {
  std::vector<PrivateFolder::File> files = folder.entries();
  std::ranges::sort(files, {}, &PrivateFolder::File::last_used);
  std::int64_t pages = 0;
  for (const auto& file : files) pages += pages_for(file.bytes);
  for (const auto& file : files) {
    if (pages <= page_limit) break;
    folder.remove(file.name);
    pages -= pages_for(file.bytes);
  }
  return pages;
}

bool make_room(const PrivateFolder& folder, std::int64_t pages, std::int64_t page_limit) {
  if (pages > page_limit) return false;
  const FileDescriptor tally(folder.open(tally_name, O_WRONLY | O_CREAT | O_APPEND));
  const std::int64_t counted = lseek(tally.get(), 0, SEEK_END);
  if (counted <= 0 || counted + pages > page_limit) {
    // A tenth more than is needed, so that a full cache is not listed at every store.
    const std::int64_t remaining = evict_down_to(folder, page_limit - page_limit / 10 - pages);
    if (ftruncate(tally.get(), remaining) != 0) return false;
  }
  return tally.write_all(std::string(static_cast<std::size_t>(pages), '\0'));
}

}  // namespace

DiskCache::DiskCache(const fs::path& root, std::int64_t byte_limit)
    : folder_(root.empty() ? root : root / "kernels"), byte_limit_(byte_limit) {}

std::optional<std::string> DiskCache::find(std::string_view key) const {
  if (!is_on()) return std::nullopt;
  const FileDescriptor file(PrivateFolder(folder_).open(entry_name(key), O_RDONLY));
  if (!is_private(file, S_IFREG) || lseek(file.get(), 0, SEEK_END) > byte_limit_) return std::nullopt;
  lseek(file.get(), 0, SEEK_SET);

  const std::string entry = file.read_all().value_or("");
  std::string binary = entry.substr(std::min(entry_head(key, {}).size(), entry.size()));
  if (!entry.starts_with(entry_head(key, binary))) return std::nullopt;
  futimens(file.get(), nullptr);  // marks it as used
  return binary;
}

void DiskCache::store(std::string_view key, std::string_view binary) const {
  if (!is_on()) return;
  make_folder();
  const PrivateFolder folder(folder_);
  const std::string entry = entry_head(key, binary).append(binary);
  if (make_room(folder, pages_for(std::ssize(entry)), byte_limit_ / page_bytes)) folder.publish(entry_name(key), entry);
}

DiskCache::Usage DiskCache::usage() const {
  Usage usage;
  for (const auto& file : PrivateFolder(folder_).entries()) {
    usage.entries += file.name.ends_with(entry_suffix) ? 1 : 0;
    usage.bytes += file.bytes;
  }
  return usage;
}

void DiskCache::clear() const {
  const PrivateFolder folder(folder_);
  for (const auto& file : folder.entries()) folder.remove(file.name);
  folder.remove(tally_name);
}

std::optional<std::string> DiskCache::problem() const {
  if (byte_limit_ == 0) return "FUSEMAT_CACHE_MB is 0";
  if (folder_.empty()) return "none of FUSEMAT_CACHE_DIR, XDG_CACHE_HOME and HOME is set";
  make_folder();
  if (access(folder_.c_str(), W_OK) != 0) return "the folder cannot be written: " + last_system_error();
  if (!PrivateFolder(folder_)) return "the folder is a link, or another user owns it or can write to it";
  return std::nullopt;
}

void DiskCache::make_folder() const {
  std::error_code ignored;
  fs::create_directories(folder_.parent_path(), ignored);
  mkdir(folder_.c_str(), S_IRWXU);
}

const DiskCache& disk_cache() {
  static const auto& cache = *new DiskCache(settings().cache_dir, settings().cache_bytes);
  return cache;
}

}  // namespace fusemat::jit
