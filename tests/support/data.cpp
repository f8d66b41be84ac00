#include "support/data.hpp"

#include <doctest/doctest.h>

#include <cstdlib>

std::optional<std::filesystem::path> data_path(const std::filesystem::path& relative) {
  const char* folder = std::getenv("FUSEMAT_TEST_DATA");
  std::filesystem::path path = (folder != nullptr ? folder : FUSEMAT_DEFAULT_TEST_DATA) / relative;
  if (std::filesystem::exists(path)) return path;
  MESSAGE("SKIPPED: no test data at ", path.string(), "; set FUSEMAT_TEST_DATA to its folder");
  return std::nullopt;
}
