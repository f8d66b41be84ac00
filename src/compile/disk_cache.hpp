#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace fusemat::jit {

/// Binaries on disk, shared by any number of threads and processes with no lock. Every fault is a miss.
///
/// An entry holds its whole key and a checksum, and appears by a rename. Entries lie in a private folder, and none is
/// read unless both belong to this user and nobody else can write them.
class DiskCache {
 public:
  /// Off if `root` is empty or `byte_limit` is 0.
  DiskCache(const std::filesystem::path& root, std::int64_t byte_limit);

  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;

  /// Past the limit, it removes the entries that have gone unused for longest.
  void store(std::string_view key, std::string_view binary) const;

  struct Usage {
    std::int64_t entries = 0;
    std::int64_t bytes = 0;
  };
  [[nodiscard]] Usage usage() const;
  void clear() const;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// Why nothing is being kept, if so.
  [[nodiscard]] std::optional<std::string> problem() const;

 private:
  [[nodiscard]] bool is_on() const { return !folder_.empty() && byte_limit_ > 0; }
  void make_folder() const;

  std::filesystem::path folder_;
  std::int64_t byte_limit_;
};

/// The one that FUSEMAT_CACHE_DIR and FUSEMAT_CACHE_MB describe.
const DiskCache& disk_cache();

}  // namespace fusemat::jit
