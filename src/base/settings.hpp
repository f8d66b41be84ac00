#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "fusemat/device.hpp"

namespace fusemat {

/// The FUSEMAT_* environment variables.
struct Settings {
  std::optional<Device> device;
  bool fusion = true;
  bool check_finite = false;
  int threads = 1;
  std::string compiler;             ///< for CPU kernels; empty for the default
  std::filesystem::path cache_dir;  ///< empty if there is nowhere to keep one
  std::int64_t cache_bytes = 0;
  std::filesystem::path dump_dir;  ///< empty for no dumps
  bool log_compiles = false;
  bool log_launches = false;
};

/// Reads the environment on first use. Throws ValueError, with the valid values, for a bad one.
const Settings& settings();

}  // namespace fusemat
