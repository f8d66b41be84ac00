#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace fusemat {

/// A library loaded at run time. Failures throw DeviceError with the loader's message.
class SharedLibrary {
 public:
  /// `advice` says what to do if it cannot be loaded.
  SharedLibrary(const std::filesystem::path& file, std::string_view advice);

  /// From the contents of a shared object.
  static SharedLibrary from_bytes(std::string_view image);

  template <class Pointer>
  [[nodiscard]] Pointer function(const char* name) const {
    return reinterpret_cast<Pointer>(address(name, true));
  }

  /// Null if there is none.
  template <class Pointer>
  [[nodiscard]] Pointer optional_function(const char* name) const {
    return reinterpret_cast<Pointer>(address(name, false));
  }

  /// Where the loader found it.
  [[nodiscard]] std::filesystem::path path() const;

 private:
  [[nodiscard]] void* address(const char* name, bool required) const;

  std::unique_ptr<void, int (*)(void*)> handle_;
};

}  // namespace fusemat

/// Declares a member that points to the C function `name` in the member `library`. Where the header renames a
/// function to a later version, as cuda.h does, both the type and the symbol follow.
#define FUSEMAT_IMPORT(name) FUSEMAT_IMPORT_RENAMED(name)
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name, not an expression
#define FUSEMAT_IMPORT_RENAMED(name) decltype(&::name) name = library.function<decltype(&::name)>(#name)
