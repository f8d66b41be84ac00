#include "compile/host_compiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <span>
#include <vector>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/files.hpp"
#include "base/process.hpp"
#include "base/settings.hpp"
#include "fusemat/error.hpp"

namespace fusemat::jit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".cpp";

constexpr const char* common_flags[] = {
    "-std=c++17",
    "-O3",
    "-fopenmp-simd",
    "-ffp-contract=off",  // each operation rounds, so fusion changes no result
    "-fno-builtin",       // or the compiler works out cosh(1) itself, to other bits than the C library's
    "-fno-math-errno",
    "-fno-trapping-math",  // or floor and selects stay scalar
    "-fno-strict-aliasing",
    "-fno-exceptions",
    "-fno-stack-protector",
    "-fPIC",
    "-shared",
    "-pipe",
    "-nostdlib",  // saves a third of the time
};
constexpr const char* x86_flags[] = {"-march=native", "-mprefer-vector-width=512"};
constexpr const char* other_processor_flags[] = {"-mcpu=native"};  // on Arm, clang 14 has no -march=native
constexpr const char* gcc_flags[] = {
    "-Wno-attributes",  // by name, as -w would also silence the warnings that a Function makes errors
    "-Wno-narrowing", "-Wno-psabi",
    // Each of these would turn some selects into branches, which leaves their loop scalar.
    "-fno-tree-sink", "-fno-tree-pre", "-fno-thread-jumps",
    "-fno-tree-loop-distribute-patterns",  // a call of memcpy costs more than the few vector moves it stands for
    "-fno-loop-unroll-and-jam",            // which reads many rows at once, all in the same sets of the cache
    "-fno-tree-slp-vectorize",  // GCC 13 miscompiles the halves of a vector that this builds; the loops need none of it
};
// With these a long, plain kernel compiles two to five times faster, and runs at most a tenth slower.
constexpr const char* gcc_quick_flags[] = {"-O1", "-ftree-loop-vectorize"};
// Before version 13, GCC's vectoriser contracts a complex number's alternating sums and differences whatever it is
// told.
constexpr const char* old_gcc_complex_flags[] = {"-fno-tree-loop-vectorize"};
constexpr const char* clang_flags[] = {"-Wno-everything", "-fno-color-diagnostics"};
constexpr const char* libraries[] = {"-lm", "-lgcc"};  // -lm brings the vector maths library too

std::optional<fs::path> find_program(const std::string& name) {
  if (name.find('/') == std::string::npos) return find_in(std::getenv("PATH"), name);
  if (access(name.c_str(), X_OK) != 0) return std::nullopt;
  return fs::absolute(name);
}

fs::path find_compiler() {
  if (const std::string& chosen = settings().compiler; !chosen.empty()) {
    if (const auto found = find_program(chosen)) return *found;
    throw CompileError(fmt::format("FUSEMAT_CXX is '{}', but there is no such program", chosen));
  }
  for (const char* name : {FUSEMAT_HOST_COMPILER, "c++"}) {
    if (const auto found = find_program(name)) return *found;
  }
  throw CompileError("the CPU device needs a C++ compiler at run time, and there is neither " FUSEMAT_HOST_COMPILER
                     " nor a c++ on the PATH. Install g++ or clang++, or set FUSEMAT_CXX");
}

const fs::path& compiler_path() {
  static const auto& path = *new fs::path(find_compiler());
  return path;
}

ProcessResult run_compiler(std::vector<std::string> arguments) try {
  arguments.insert(arguments.begin(), compiler_path());
  return run_process(std::move(arguments));
} catch (const IoError& error) {
  throw CompileError(fmt::format("the CPU device needs a C++ compiler at run time: {}", error.what()));
}

std::string compiler_version() {
  const std::string output = run_compiler({"--version"}).output;
  return output.substr(0, output.find('\n'));
}

bool is_before_gcc_13() {
  static const bool is_before = std::strtol(run_compiler({"-dumpversion"}).output.c_str(), nullptr, 10) < 13;
  return is_before;
}

std::string compile(const Source& source) {
  static const bool is_clang = compiler_version().find("clang") != std::string::npos;
  static const bool is_x86 = run_compiler({"-dumpmachine"}).output.find("x86_64") != std::string::npos;
  const TemporaryFolder folder;
  const fs::path input = folder.path() / "kernel.cpp";
  const fs::path output = folder.path() / "kernel.so";
  write_file(input, source.text);

  std::vector<std::string> arguments{input, "-o", output};
  using Flags = std::span<const char* const>;
  for (const Flags flags : {Flags(common_flags), is_x86 ? Flags(x86_flags) : Flags(other_processor_flags),
                            is_clang ? Flags(clang_flags) : Flags(gcc_flags), Flags(libraries)}) {
    arguments.insert(arguments.end(), flags.begin(), flags.end());
  }
  if (!is_clang && source.is_long_and_plain)
    arguments.insert(arguments.end(), std::begin(gcc_quick_flags), std::end(gcc_quick_flags));
  if (!is_clang && source.uses_complex && is_before_gcc_13()) {
    arguments.insert(arguments.end(), std::begin(old_gcc_complex_flags), std::end(old_gcc_complex_flags));
  }
  const ProcessResult result = run_compiler(std::move(arguments));
  if (result.status != 0 || !fs::exists(output)) {
    report_failure(source, extension,
                   fmt::format("{}{} ended with status {}", result.output, compiler_path().string(), result.status));
  }
  return read_file(output);
}

std::string identity(const std::vector<unsigned long>& features) {
  return fmt::format("{}\n{} | {} | {} | {} | {} | {} | {} | {}\n{:x}", file_identity(compiler_path()),
                     fmt::join(common_flags, " "), fmt::join(x86_flags, " "), fmt::join(other_processor_flags, " "),
                     fmt::join(gcc_flags, " "), fmt::join(gcc_quick_flags, " "), fmt::join(old_gcc_complex_flags, " "),
                     fmt::join(clang_flags, " "), fmt::join(libraries, " "), fmt::join(features, " "));
}

}  // namespace

std::vector<unsigned long> cpu_features() {
#ifdef __x86_64__
  std::vector<unsigned long> words;
  for (const auto& [leaf, subleaf] : {std::pair{1U, 0U}, {7U, 0U}, {7U, 1U}, {13U, 0U}, {0x80000001U, 0U}}) {
    unsigned a = 0;
    unsigned b = 0;
    unsigned c = 0;
    unsigned d = 0;
    __get_cpuid_count(leaf, subleaf, &a, &b, &c, &d);
    words.insert(words.end(), {a, leaf == 7 ? b : 0, c, d});  // elsewhere b is no feature: it names the core, say
  }
  return words;
#else
  return {getauxval(AT_HWCAP), getauxval(AT_HWCAP2)};
#endif
}

Compiler host_compiler_on(const std::vector<unsigned long>& features) {
  return {"the CPU", extension, identity(features), compile};
}

const Compiler& host_compiler() {
  static const auto& compiler = *new Compiler(host_compiler_on(cpu_features()));
  return compiler;
}

std::string describe_host_compiler() { return fmt::format("{} ({})", compiler_path().string(), compiler_version()); }

}  // namespace fusemat::jit
