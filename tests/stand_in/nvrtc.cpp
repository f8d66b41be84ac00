// Passes every kernel to the real NVRTC, for its verdict, its log and its PTX. What is meant to run on the stand-in's
// card is then compiled again, from the same text, by the host compiler. Both results are kept in STAND_IN_CACHE_DIR,
// under all that they depend on, so builds and clones can share them.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nvrtc.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "base/files.hpp"
#include "base/process.hpp"
#include "base/shared_library.hpp"
#include "compile/disk_cache.hpp"
#include "driver.hpp"

struct _nvrtcProgram {
  nvrtcProgram real = nullptr;
  std::string source;
  std::string name_and_headers;
  std::string log{};
  std::string ptx{};
  std::string cubin{};
};

namespace {

using fusemat::SharedLibrary;

struct Real {
  SharedLibrary library{fmt::format("{}/libnvrtc.so.{}", FUSEMAT_CUDA_LIBRARY_DIR, CUDA_VERSION / 1000), ""};
  SharedLibrary builtins{fmt::format("{}/libnvrtc-builtins.so.{}.{}", FUSEMAT_CUDA_LIBRARY_DIR, CUDA_VERSION / 1000,
                                     CUDA_VERSION % 1000 / 10),
                         ""};
  FUSEMAT_IMPORT(nvrtcVersion);
  FUSEMAT_IMPORT(nvrtcGetErrorString);
  FUSEMAT_IMPORT(nvrtcGetNumSupportedArchs);
  FUSEMAT_IMPORT(nvrtcGetSupportedArchs);
  FUSEMAT_IMPORT(nvrtcCreateProgram);
  FUSEMAT_IMPORT(nvrtcDestroyProgram);
  FUSEMAT_IMPORT(nvrtcCompileProgram);
  FUSEMAT_IMPORT(nvrtcGetProgramLogSize);
  FUSEMAT_IMPORT(nvrtcGetProgramLog);
  FUSEMAT_IMPORT(nvrtcGetPTXSize);
  FUSEMAT_IMPORT(nvrtcGetPTX);
};

// This library is not instrumented, so ThreadSanitizer sees a lock here but not the guard of a static.
std::mutex first_use;

const Real& real() {
  const std::scoped_lock lock(first_use);
  static const auto& loaded = *new Real;
  return loaded;
}

const fusemat::jit::DiskCache& cache() {
  const std::scoped_lock lock(first_use);
  static const char* const folder = std::getenv("STAND_IN_CACHE_DIR");
  static const auto& opened = *new fusemat::jit::DiskCache(folder != nullptr ? folder : "", std::int64_t{1} << 30);
  return opened;
}

std::string text_of(nvrtcProgram program, decltype(&nvrtcGetPTXSize) get_size, decltype(&nvrtcGetPTX) get) {
  std::size_t size = 1;
  get_size(program, &size);
  std::vector<char> text(size + 1);
  get(program, text.data());
  return text.data();
}

/// Sets the program's log and PTX. A refusal is not kept, since it may have passing causes.
nvrtcResult ask_real(_nvrtcProgram& program, std::span<const char* const> options) {
  const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}", fusemat::file_identity(real().library.path()),
                                      fusemat::file_identity(real().builtins.path()), fmt::join(options, "\n"),
                                      program.name_and_headers, program.source);
  if (const std::optional<std::string> kept = cache().find(key)) {
    program.log = kept->substr(0, kept->find('\0'));
    program.ptx = kept->substr(program.log.size() + 1);
    return NVRTC_SUCCESS;
  }
  const nvrtcResult result = real().nvrtcCompileProgram(program.real, static_cast<int>(options.size()), options.data());
  program.log = text_of(program.real, real().nvrtcGetProgramLogSize, real().nvrtcGetProgramLog);
  if (result != NVRTC_SUCCESS) return result;
  program.ptx = text_of(program.real, real().nvrtcGetPTXSize, real().nvrtcGetPTX);
  cache().store(key, program.log + '\0' + program.ptx);
  return NVRTC_SUCCESS;
}

/// What stands in the parentheses after `attribute`.
std::string_view arguments_of(std::string_view source, std::string_view attribute, std::string_view otherwise) {
  const std::size_t found = source.rfind(attribute);
  if (found == std::string_view::npos) return otherwise;
  const std::size_t start = source.find('(', found) + 1;
  return source.substr(start, source.find(')', start) - start);
}

/// The first name after `__global__` that has parentheses and is no attribute.
std::string_view kernel_name(std::string_view source) {
  for (std::size_t end = source.rfind("__global__");;) {
    end = source.find('(', end + 1);
    const std::size_t start = source.find_last_of(" \n)", end) + 1;
    if (source.substr(start, 2) != "__") return source.substr(start, end - start);
  }
}

std::string host_source(std::string source) {
  const auto mentions = [&](const char* name) { return source.find(name) != std::string::npos; };
  const std::string description = fmt::format(
      R"(
extern "C" const stand_in::Kernel stand_in_kernel{{
    "{0}", [](const char* arguments) {{ stand_in::call({0}, arguments); }}, stand_in::argument_bytes({0}),
    stand_in::first_of({1}), {{{2}}}, {3}, &stand_in::current}};
)",
      kernel_name(source), arguments_of(source, "__launch_bounds__", "1024"),
      arguments_of(source, "__cluster_dims__", ""),
      mentions("__sync") || mentions("__shfl") || mentions("__cluster_barrier"));

  const auto replace = [&](std::string_view old, std::string_view with) {
    if (const std::size_t found = source.find(old); found != std::string::npos) source.replace(found, old.size(), with);
  };
  replace("__shared__ Shared shared;",
          "Shared& shared = *static_cast<Shared*>(stand_in::current->shared_memory(sizeof(Shared)));");
  replace("extern __shared__ __align__(16) u8 memory[];", "void* const memory = stand_in::launch_memory<Shared>();");
  return "#include \"device.h\"\n#line 1\n" + source + description;
}

constexpr const char* host_flags[] = {
    "-std=c++17",
    "-O0",
    "-ffp-contract=off",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-sanitize-recover=all",
    "-w",
    "-fPIC",
    "-shared",
    "-pipe",
    "-nostdlib",  // which halves the time; the program has the sanitizers' libraries already
#ifdef __SANITIZE_ADDRESS__
    "-fsanitize=address,undefined",
    "-fno-sanitize=vptr",
    "-g1",
#else
    "-fsanitize=alignment",
    "-s",
#endif
    "-lm"};

/// The host compiler, its flags and the text of the headers that kernels may see.
std::string describe_host_compile() {
  std::string text = fmt::format("{}\n{}\n", fusemat::file_identity(FUSEMAT_HOST_COMPILER), fmt::join(host_flags, " "));
  using Listing = std::filesystem::directory_iterator;
  for (const auto& file : std::set<std::filesystem::path>(Listing(STAND_IN_SOURCE_DIR), Listing())) {
    if (file.extension() == ".h") text += fusemat::read_file(file);
  }
  return text;
}

const std::string& host_description() {
  const std::scoped_lock lock(first_use);
  static const auto& description = *new std::string(describe_host_compile());
  return description;
}

/// The shared object, or nothing, with the reason in `log`.
std::optional<std::string> host_binary(const std::string& source, std::string& log) {
  const std::string key = host_description() + source;
  if (std::optional<std::string> kept = cache().find(key)) return kept;

  const fusemat::TemporaryFolder folder;
  const std::filesystem::path input = folder.path() / "kernel.cpp";
  const std::filesystem::path output = folder.path() / "kernel.so";
  fusemat::write_file(input, source);
  std::vector<std::string> command{FUSEMAT_HOST_COMPILER, input, "-o", output, "-iquote", STAND_IN_SOURCE_DIR};
  command.insert(command.end(), std::begin(host_flags), std::end(host_flags));
  const fusemat::ProcessResult result = fusemat::run_process(std::move(command));
  if (result.status != 0) {
    log += "The real NVRTC accepts this kernel, but the stand-in's host compiler says:\n" + result.output;
    return std::nullopt;
  }
  std::string binary = fusemat::read_file(output);
  cache().store(key, binary);
  return binary;
}

bool compile_for_host(_nvrtcProgram& program, bool as_ptx) {
  const std::optional<std::string> binary = host_binary(host_source(program.source), program.log);
  if (!binary) return false;
  std::string& text = as_ptx ? program.ptx : program.cubin;
  text += stand_in::binary_marker;
  for (const unsigned char byte : *binary) text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  return true;
}

nvrtcResult give_size(const std::string& text, std::size_t* size) {
  *size = text.size() + 1;
  return NVRTC_SUCCESS;
}

nvrtcResult give(const std::string& text, char* to) {
  std::memcpy(to, text.c_str(), text.size() + 1);
  return NVRTC_SUCCESS;
}

}  // namespace

nvrtcResult nvrtcVersion(int* major, int* minor) { return real().nvrtcVersion(major, minor); }
const char* nvrtcGetErrorString(nvrtcResult result) { return real().nvrtcGetErrorString(result); }
nvrtcResult nvrtcGetNumSupportedArchs(int* count) { return real().nvrtcGetNumSupportedArchs(count); }
nvrtcResult nvrtcGetSupportedArchs(int* architectures) { return real().nvrtcGetSupportedArchs(architectures); }

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name, int header_count,
                               const char* const* headers, const char* const* header_names) {
  *program = new _nvrtcProgram{
      nullptr, source,
      fmt::format("{}\n{}\n{}", name != nullptr ? name : "", fmt::join(header_names, header_names + header_count, "\n"),
                  fmt::join(headers, headers + header_count, "\n"))};
  return real().nvrtcCreateProgram(&(*program)->real, source, name, header_count, headers, header_names);
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  const nvrtcResult result = real().nvrtcDestroyProgram(&(*program)->real);
  delete *program;
  return result;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int option_count, const char* const* options) {
  if (stand_in::must_fail(stand_in_compile)) return NVRTC_ERROR_INTERNAL_ERROR;
  const std::span words(options, static_cast<std::size_t>(option_count));
  if (const nvrtcResult result = ask_real(*program, words); result != NVRTC_SUCCESS) return result;

  const auto value_of = [&](std::string_view prefix) -> std::optional<int> {
    for (const std::string_view option : words) {
      if (option.starts_with(prefix)) return std::stoi(std::string(option.substr(prefix.size())));
    }
    return std::nullopt;
  };
  const std::optional<int> ptx_for = value_of("--gpu-architecture=compute_");
  const bool will_run =
      ptx_for ? *ptx_for < stand_in::architecture() : value_of("--gpu-architecture=sm_") == stand_in::architecture();
  return !will_run || compile_for_host(*program, ptx_for.has_value()) ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, std::size_t* size) { return give_size(program->log, size); }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) { return give(program->log, log); }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* size) { return give_size(program->cubin, size); }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) { return give(program->cubin, cubin); }
nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, std::size_t* size) { return give_size(program->ptx, size); }
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* ptx) { return give(program->ptx, ptx); }
