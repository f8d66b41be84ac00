#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "base/files.hpp"
#include "fusemat/io.hpp"
#include "io/npy_format.hpp"

namespace fusemat::detail {
namespace {

namespace fs = std::filesystem;

Ref read_array(const fs::path& path, DType type, int rank) {
  if (fs::is_directory(path)) throw IoError("it is a folder");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw IoError(last_system_error());

  io::NpyHeader header = io::read_header(file);
  if (header.shape.size() != rank) {
    throw IoError(fmt::format("its shape {} has rank {}, not {}", to_string(header.shape), header.shape.size(), rank));
  }
  if (!assignable({header.type}, type)) {
    throw IoError(fmt::format("its elements are {0}, which do not convert to {1}; load them as {0} and cast them",
                              row(header.type).name, row(type).name));
  }

  const std::vector<char> elements = io::read_elements(file, header);
  if (header.fortran_order) std::ranges::reverse(header.shape);
  Ref array = upload(header.type, header.shape, elements.data(), current_device());
  return ops::convert(header.fortran_order ? ops::transpose(std::move(array)) : std::move(array), type);
}

/// Writes a new file beside `path` and renames it, so that `path` is at every moment either the old or the new one.
void replace_file(const fs::path& path, std::initializer_list<std::string_view> pieces) {
  const fs::path target = fs::weakly_canonical(path);  // a link stays a link
  const fs::file_status old = fs::status(target);
  if (fs::exists(old) && !fs::is_regular_file(old)) throw IoError("it is not a regular file");
  if (fs::exists(old) && access(target.c_str(), W_OK) != 0) throw IoError(last_system_error());

  const fs::path draft = target.parent_path() / fmt::format(".fusemat-{:08x}.tmp", std::random_device{}());
  const FileDescriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) throw IoError(last_system_error());
  const bool done = (!fs::exists(old) || fchmod(file.get(), static_cast<mode_t>(old.permissions())) == 0) &&
                    std::ranges::all_of(pieces, [&](std::string_view piece) { return file.write_all(piece); }) &&
                    fsync(file.get()) == 0 && rename(draft.c_str(), target.c_str()) == 0;
  if (!done) {
    const std::string cause = last_system_error();
    unlink(draft.c_str());
    throw IoError(cause);
  }
}

/// Runs `work`, and adds the path to the cause of a failure.
template <class Work>
auto naming_the_file(std::string_view verb, const fs::path& path, Work work) {
  const auto failure = [&](std::string_view cause) {
    return IoError(fmt::format("cannot {} '{}': {}", verb, path.string(), cause));
  };
  try {
    return work();
  } catch (const IoError& error) {
    throw failure(error.what());
  } catch (const fs::filesystem_error& error) {
    throw failure(error.code().message());
  }
}

}  // namespace

Ref load_npy(const fs::path& path, DType type, int rank) {
  return naming_the_file("load", path, [&] { return read_array(path, type, rank); });
}

void save_npy(const fs::path& path, Ref array) {
  if (array->type == DType::BFloat16) array = ops::convert(std::move(array), DType::Float32);
  const std::string header = io::header_for(array->type, array->shape);
  std::string elements(element_count(array->shape) * size_of(array->type), '\0');
  ops::read(std::move(array), elements.data());
  naming_the_file("save", path, [&] { replace_file(path, {header, elements}); });
}

}  // namespace fusemat::detail
