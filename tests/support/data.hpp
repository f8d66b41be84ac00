#pragma once

#include <filesystem>
#include <optional>

/// A file or folder of the outside test data, which lies in FUSEMAT_TEST_DATA and is no part of the repository.
/// If it is not there, this says that the test is skipped and returns nothing.
std::optional<std::filesystem::path> data_path(const std::filesystem::path& relative);
