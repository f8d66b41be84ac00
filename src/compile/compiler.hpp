#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "jit/source.hpp"

namespace fusemat::jit {

/// Turns source into a binary for one device.
struct Compiler {
  std::string target;          ///< for messages: `sm_90`, `the CPU`
  std::string_view extension;  ///< of a source file
  std::string identity;        ///< all that decides the binary, besides the source
  std::function<std::string(const Source&)> compile;
};

/// Passes `load` the binary of `source`: from the disk cache or, if it is not there or `load` refuses it with a
/// DeviceError, from the compiler.
void build(const Compiler& compiler, const Source& source, const std::function<void(const std::string&)>& load);

/// The same for a kernel that is no part of the program's work, and so is not counted, logged or dumped.
void build_unseen(const Compiler& compiler, const Source& source, const std::function<void(const std::string&)>& load);

/// Keeps `source` in a file, and throws CompileError with the compiler's `message` and the path.
[[noreturn]] void report_failure(const Source& source, std::string_view extension, std::string_view message);

}  // namespace fusemat::jit
