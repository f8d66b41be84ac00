#pragma once

#include <span>
#include <string>
#include <string_view>

#include "jit/source.hpp"
#include "jit/target.hpp"

namespace fusemat::jit {

struct PreludeFile {
  std::string_view folder, name, text;
};

/// The files of `jit/prelude`, which are built into the library.
std::span<const PreludeFile> prelude_files();

/// `code`, after the element types and those parts of `jit/prelude` that it uses.
Source with_prelude(std::string entry, std::string_view code, Dialect dialect);

/// Whether the prelude has a part called `name`, such as the `fast_` form of an operation.
bool prelude_defines(std::string_view name, Dialect dialect);

}  // namespace fusemat::jit
