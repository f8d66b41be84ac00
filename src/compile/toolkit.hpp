#pragma once

#include <filesystem>
#include <string_view>

namespace fusemat::jit {

/// Where the CUDA Toolkit's library `name` is: on LD_LIBRARY_PATH, else in the toolkit that fusemat was built with.
/// Failing both it is the bare name, for the loader to look up.
std::filesystem::path find_toolkit_library(std::string_view name);

inline constexpr std::string_view toolkit_advice =
    "It is part of the CUDA Toolkit: add its folder to LD_LIBRARY_PATH, or set FUSEMAT_DEVICE=cpu to do without the "
    "GPU";

}  // namespace fusemat::jit
