#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/hana/for_each.hpp>
#include <cmath>
#include <cstring>
#include <fstream>
#include <random>

#include "base/files.hpp"
#include "fusemat/io.hpp"
#include "io/npy_format.hpp"
#include "ops/rules.hpp"

namespace fusemat::detail {
namespace {

namespace fs = std::filesystem;

/// The least and the greatest of 0 and the finite numbers in `bytes`.
template <class T>
std::array<T, 2> finite_extremes(std::span<const char> bytes) {
  T least = 0;
  T greatest = 0;
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(T)) {
    T number;
    std::memcpy(&number, &bytes[at], sizeof(T));
    if (!std::isfinite(number)) continue;
    least = std::min(least, number);
    greatest = std::max(greatest, number);
  }
  return {least, greatest};
}

/// Whether it would neither wrap around nor become an infinity.
bool is_in_range(const Number& number, DType type) {
  return is_integer(type) ? ops::fits(ops::exact_integer(number), type) : !ops::overflows(number.value.real(), type);
}

void require_in_range(std::span<const char> elements, DType stored, DType wanted) {
  if (promote(stored, wanted) == wanted) return;
  hana::for_each(element_types, [&](auto candidate) {
    using T = typename decltype(candidate)::type;
    if constexpr (std::is_arithmetic_v<T>) {
      if (dtype_of<T> != real_type(stored)) return;
      for (const T extreme : finite_extremes<T>(elements)) {
        if (is_in_range(extreme, wanted)) continue;
        throw IoError(fmt::format("it holds {}, which is out of range for {}; load it as {}", +extreme,
                                  row(wanted).name, row(stored).name));
      }
    }
  });
}

Ref read_array(const fs::path& path, DType type, int rank) {
  if (fs::is_directory(path)) throw IoError("it is a folder");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw IoError(last_system_error());

  io::NpyHeader header = io::read_header(file);
  if (header.shape.size() != rank) {
    throw IoError(fmt::format("its shape {} has rank {}, not {}", to_string(header.shape), header.shape.size(), rank));
  }
  if (!adapts(header.type, type)) {
    throw IoError(fmt::format("its elements are {0}, which do not convert to {1}; load them as {0} and cast them",
                              row(header.type).name, row(type).name));
  }

  const std::vector<char> elements = io::read_elements(file, header);
  require_in_range(elements, header.type, type);
  if (header.fortran_order) std::ranges::reverse(header.shape);
  Ref array = upload(header.type, header.shape, elements.data(), current_device());
  return ops::convert(header.fortran_order ? ops::transpose(std::move(array)) : std::move(array), type);
}

/// Writes a new file beside `path` and renames it, so that `path` is at every moment either the old or the new one.
void replace_file(const fs::path& path, std::initializer_list<std::string_view> pieces) {
  const fs::file_status old = fs::status(path);  // throws for a loop of links
  fs::path target = path;                        // a link stays a link, even if its target has yet to be made
  while (fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);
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
