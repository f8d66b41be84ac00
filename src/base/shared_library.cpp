#include "base/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/files.hpp"
#include "fusemat/error.hpp"

namespace fusemat {
namespace {

/// The loader hands back an earlier library if it is asked for the same path, and descriptors are reused. So each
/// file's path is spelled differently, with its inode number written in steps that lead nowhere.
std::filesystem::path unique_path_of(const FileDescriptor& file) {
  struct stat status{};
  fstat(file.get(), &status);
  std::error_code no_proc;
  // Not "self", which a debugger would take to mean itself.
  std::string path = "/proc/" + std::filesystem::read_symlink("/proc/self", no_proc).string() + "/fd/";
  for (ino_t bits = status.st_ino; bits != 0; bits /= 2) path += bits % 2 == 0 ? "/" : "./";
  return path + std::to_string(file.get());
}

}  // namespace

SharedLibrary::SharedLibrary(const std::filesystem::path& file, std::string_view advice)
    : handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL), dlclose) {
  if (!handle_) throw DeviceError(fmt::format("cannot load {} ({}). {}", file.filename().string(), dlerror(), advice));
}

SharedLibrary SharedLibrary::from_bytes(std::string_view image) {
  const FileDescriptor file(memfd_create("fusemat-kernel", MFD_CLOEXEC));
  if (!file.write_all(image)) throw DeviceError("cannot load a compiled kernel: " + last_system_error());
  return {unique_path_of(file), "It is a compiled kernel, which is loaded from memory through /proc"};
}

std::filesystem::path SharedLibrary::path() const {
  const link_map* map = nullptr;
  dlinfo(handle_.get(), RTLD_DI_LINKMAP, static_cast<void*>(&map));
  return map->l_name;
}

void* SharedLibrary::address(const char* name, bool required) const {
  void* found = dlsym(handle_.get(), name);
  if (found == nullptr && required) throw DeviceError(fmt::format("{} has no function {}", path().string(), name));
  return found;
}

}  // namespace fusemat
