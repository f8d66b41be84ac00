// Passes every kernel to the real NVRTC, for its verdict, its log and its PTX. What is meant to run on the stand-in's
// card is then compiled again, from the same text, by the host compiler.

#include <fmt/format.h>
#include <nvrtc.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "base/files.hpp"
#include "base/process.hpp"
#include "base/shared_library.hpp"
#include "driver.hpp"

struct _nvrtcProgram {
  nvrtcProgram real = nullptr;
  std::string source;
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

const Real& real() {
  static const auto& loaded = *new Real;
  return loaded;
}

std::string text_of(nvrtcProgram program, decltype(&nvrtcGetPTXSize) get_size, decltype(&nvrtcGetPTX) get) {
  std::size_t size = 1;
  get_size(program, &size);
  std::vector<char> text(size + 1);
  get(program, text.data());
  return text.data();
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

  constexpr std::string_view shared = "__shared__ Shared shared;";
  if (const std::size_t found = source.find(shared); found != std::string::npos) {
    source.replace(found, shared.size(),
                   "Shared& shared = *static_cast<Shared*>(stand_in::current->shared_memory(sizeof(Shared)));");
  }
  return source + description;
}

bool compile_for_host(_nvrtcProgram& program, bool as_ptx) {
  const fusemat::TemporaryFolder folder;
  const std::filesystem::path input = folder.path() / "kernel.cpp";
  const std::filesystem::path output = folder.path() / "kernel.so";
  fusemat::write_file(input, host_source(program.source));
  const fusemat::ProcessResult result = fusemat::run_process({FUSEMAT_HOST_COMPILER,
                                                              input,
                                                              "-o",
                                                              output,
                                                              "-include",
                                                              std::string(STAND_IN_SOURCE_DIR) + "/device.h",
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
#ifdef __SANITIZE_ADDRESS__
                                                              "-fsanitize=address,undefined",
                                                              "-fno-sanitize=vptr",
                                                              "-g1",
#else
                                                              "-fsanitize=alignment",
                                                              "-nostdlib",
                                                              "-s",
#endif
                                                              "-lm"});
  if (result.status != 0) {
    program.log += "The real NVRTC accepts this kernel, but the stand-in's host compiler says:\n" + result.output;
    return false;
  }
  std::string& binary = as_ptx ? program.ptx : program.cubin;
  binary += stand_in::binary_marker;
  for (const unsigned char byte : fusemat::read_file(output)) {
    binary += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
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
  *program = new _nvrtcProgram{nullptr, source};
  return real().nvrtcCreateProgram(&(*program)->real, source, name, header_count, headers, header_names);
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  const nvrtcResult result = real().nvrtcDestroyProgram(&(*program)->real);
  delete *program;
  return result;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int option_count, const char* const* options) {
  if (stand_in::must_fail(stand_in_compile)) return NVRTC_ERROR_INTERNAL_ERROR;
  const nvrtcResult result = real().nvrtcCompileProgram(program->real, option_count, options);
  program->log = text_of(program->real, real().nvrtcGetProgramLogSize, real().nvrtcGetProgramLog);
  if (result != NVRTC_SUCCESS) return result;

  const auto value_of = [&](std::string_view prefix) -> std::optional<int> {
    for (const std::string_view option : std::span(options, static_cast<std::size_t>(option_count))) {
      if (option.starts_with(prefix)) return std::stoi(std::string(option.substr(prefix.size())));
    }
    return std::nullopt;
  };
  const std::optional<int> ptx_for = value_of("--gpu-architecture=compute_");
  program->ptx = text_of(program->real, real().nvrtcGetPTXSize, real().nvrtcGetPTX);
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
