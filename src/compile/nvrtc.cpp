#include "compile/nvrtc.hpp"

#include "fusemat/error.hpp"

#if FUSEMAT_HAVE_CUDA

#include <cuda.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>

#include "base/files.hpp"
#include "base/shared_library.hpp"
#include "compile/toolkit.hpp"

namespace fusemat::jit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view cuda_extension = ".cu";

/// Older cards cannot add a `double` atomically.
constexpr int oldest_architecture = 60;

struct Option {
  const char* text;
  int since;  ///< the version of NVRTC that brought it: 1204 for 12.4
};
constexpr Option options[] = {
    {"--std=c++17", 0},
    {"--fmad=false", 0},                // each operation rounds, so fusion changes no result
    {"--modify-stack-limit=false", 0},  // the limit belongs to the whole process
    {"--minimal", 1204},                // a fifth quicker
    {"--no-cache", 1209},               // NVRTC's own cache starts the driver, and loses the assembler's report
};

fs::path find_nvrtc() { return find_toolkit_library(fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000)); }

struct Nvrtc {
  SharedLibrary library{find_nvrtc(), toolkit_advice};
  FUSEMAT_IMPORT(nvrtcVersion);
  FUSEMAT_IMPORT(nvrtcGetErrorString);
  FUSEMAT_IMPORT(nvrtcGetNumSupportedArchs);
  FUSEMAT_IMPORT(nvrtcGetSupportedArchs);
  FUSEMAT_IMPORT(nvrtcCreateProgram);
  FUSEMAT_IMPORT(nvrtcDestroyProgram);
  FUSEMAT_IMPORT(nvrtcCompileProgram);
  FUSEMAT_IMPORT(nvrtcGetProgramLogSize);
  FUSEMAT_IMPORT(nvrtcGetProgramLog);
  FUSEMAT_IMPORT(nvrtcGetCUBINSize);
  FUSEMAT_IMPORT(nvrtcGetCUBIN);
  FUSEMAT_IMPORT(nvrtcGetPTXSize);
  FUSEMAT_IMPORT(nvrtcGetPTX);

  int major = 0;
  int minor = 0;
  std::vector<int> architectures;
  std::optional<SharedLibrary> builtins;

  Nvrtc() {
    int count = 0;
    check(nvrtcVersion(&major, &minor));
    check(nvrtcGetNumSupportedArchs(&count));
    architectures.resize(static_cast<std::size_t>(count));
    check(nvrtcGetSupportedArchs(architectures.data()));
    std::erase_if(architectures, [](int architecture) { return architecture < oldest_architecture; });

    // NVRTC opens this by its bare name, which fails off the loader's path unless it is already loaded.
    const fs::path beside = library.path().replace_filename(fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
    if (fs::exists(beside)) builtins.emplace(beside, toolkit_advice);
  }

  [[nodiscard]] int version() const { return major * 100 + minor; }

  void check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS) throw CompileError(fmt::format("NVRTC failed: {}", nvrtcGetErrorString(result)));
  }
};

const Nvrtc& nvrtc() {
  static const auto& loaded = *new Nvrtc;
  return loaded;
}

class Compilation {
 public:
  Compilation(const Source& source, std::initializer_list<std::string> extra_options) {
    std::vector<const char*> words;
    for (const Option& option : options) {
      if (api_.version() >= option.since) words.push_back(option.text);
    }
    for (const std::string& option : extra_options) words.push_back(option.c_str());

    nvrtcProgram created = nullptr;
    api_.check(api_.nvrtcCreateProgram(&created, source.text.c_str(), "kernel.cu", 0, nullptr, nullptr));
    program_.reset(created);
    const nvrtcResult result = api_.nvrtcCompileProgram(created, static_cast<int>(words.size()), words.data());
    if (result != NVRTC_SUCCESS) report_failure(source, cuda_extension, log() + api_.nvrtcGetErrorString(result));
    if (source.may_be_refused) check_for_refusal(source);
  }

  [[nodiscard]] std::string cubin() const { return fetch(api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN); }
  [[nodiscard]] std::string ptx() const { return as_text(fetch(api_.nvrtcGetPTXSize, api_.nvrtcGetPTX)); }
  [[nodiscard]] std::string log() const { return as_text(fetch(api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog)); }

 private:
  struct Destroy {
    void operator()(nvrtcProgram program) const { nvrtc().nvrtcDestroyProgram(&program); }
  };

  void check_for_refusal(const Source& source) const {
    const std::string code = ptx();
    const std::size_t marker = code.find(refusal_marker);
    if (marker == std::string::npos) return;
    const std::size_t start = marker + refusal_marker.size();
    report_failure(source, cuda_extension, code.substr(start, code.find('\n', start) - start));
  }

  [[nodiscard]] std::string fetch(decltype(&nvrtcGetPTXSize) get_size, decltype(&nvrtcGetPTX) get) const {
    std::size_t size = 0;
    api_.check(get_size(program_.get(), &size));
    std::string bytes(size, '\0');
    api_.check(get(program_.get(), bytes.data()));
    return bytes;
  }
  static std::string as_text(const std::string& terminated) { return terminated.substr(0, terminated.find('\0')); }

  const Nvrtc& api_ = nvrtc();
  std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, Destroy> program_;
};

int newest_known_up_to(int architecture) {
  const std::vector<int>& known = nvrtc().architectures;
  const auto later = std::ranges::upper_bound(known, architecture);
  if (later == known.begin()) {
    throw DeviceError(
        fmt::format("this GPU (sm_{}) is too old for NVRTC {}.{}, which starts at sm_{}. Build fusemat "
                    "with CUDA 12, or set FUSEMAT_DEVICE=cpu",
                    architecture, nvrtc().major, nvrtc().minor, known.front()));
  }
  return *(later - 1);
}

std::string compile_for_card(const Source& source, int architecture) {
  if (newest_known_up_to(architecture) != architecture) return compile_to_ptx(source, architecture);
  return Compilation(source, {fmt::format("--gpu-architecture=sm_{}", architecture)}).cubin();
}

/// The greatest of the numbers that stand just before `label` in the assembler's report, or 0.
int greatest_figure(const std::string& report, std::string_view label) {
  int greatest = 0;
  for (auto at = report.find(label); at != std::string::npos; at = report.find(label, at + 1)) {
    greatest = std::max(greatest, std::atoi(&report[report.rfind(' ', at - 1)]));
  }
  return greatest;
}

}  // namespace

Compiler cuda_compiler(int architecture) {
  if (architecture < oldest_architecture) {
    throw DeviceError(
        fmt::format("this GPU (sm_{}) is too old for fusemat, which starts at sm_{} (Pascal). Set "
                    "FUSEMAT_DEVICE=cpu",
                    architecture, oldest_architecture));
  }
  // Loading NVRTC takes several times as long as a hit in the disk cache, so its file stands for its version.
  const fs::path found = find_nvrtc();
  std::string identity = file_identity(found.is_absolute() ? found : nvrtc().library.path());
  identity += fmt::format("\nsm_{}", architecture);
  for (const Option& option : options) identity += fmt::format(" {}", option.text);
  return {fmt::format("sm_{}", architecture), cuda_extension, std::move(identity),
          [architecture](const Source& source) { return compile_for_card(source, architecture); }};
}

std::string compile_to_ptx(const Source& source, int architecture) {
  return Compilation(source, {fmt::format("--gpu-architecture=compute_{}", newest_known_up_to(architecture))}).ptx();
}

KernelResources measure_resources(const Source& source, int architecture) {
  const std::string report =
      Compilation(source, {fmt::format("--gpu-architecture=sm_{}", architecture), "--ptxas-options=-v"}).log();
  return {.registers = greatest_figure(report, " registers"),
          .stack_bytes = greatest_figure(report, " bytes stack frame"),
          .spill_bytes = greatest_figure(report, " bytes spill"),
          .shared_bytes = greatest_figure(report, " bytes smem")};
}

std::vector<int> nvrtc_architectures() { return nvrtc().architectures; }

bool nvrtc_is_at_least(int version) { return CUDA_VERSION / 1000 * 100 >= version || nvrtc().version() >= version; }

std::string describe_nvrtc() {
  return fmt::format("{} (version {}.{})", nvrtc().library.path().string(), nvrtc().major, nvrtc().minor);
}

}  // namespace fusemat::jit

#else

namespace fusemat::jit {
namespace {

[[noreturn]] void refuse() { throw CompileError("this needs NVRTC, and fusemat was built without the CUDA Toolkit"); }

}  // namespace

Compiler cuda_compiler(int /*architecture*/) { refuse(); }
std::string compile_to_ptx(const Source& /*source*/, int /*architecture*/) { refuse(); }
KernelResources measure_resources(const Source& /*source*/, int /*architecture*/) { refuse(); }
std::vector<int> nvrtc_architectures() { refuse(); }
bool nvrtc_is_at_least(int /*version*/) { refuse(); }
std::string describe_nvrtc() { refuse(); }

}  // namespace fusemat::jit

#endif
