// Whole programs among awkward settings, folders, caches and drivers.

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <locale>

#include "base/files.hpp"
#include "compile/host_compiler.hpp"
#include "compile/nvrtc.hpp"
#include "fusemat/fusemat.hpp"
#include "support/child.hpp"
#include "support/driver.hpp"

namespace {

namespace fm = fusemat;
namespace fs = std::filesystem;
using Floats = std::vector<float>;
using Environment = std::vector<std::string>;

constexpr std::string_view compiled = "1 compiled, 0 from disk";
constexpr std::string_view from_disk = "0 compiled, 1 from disk";

bool doubles_a_vector() {
  const fm::Vector<float> v{1, 2, 3, 4};
  return (v * 2).to_vector() == Floats{2, 4, 6, 8};
}

CHILD_CASE("doubling a vector") {
  CHECK(doubles_a_vector());
  fmt::print("on {}: {} compiled, {} from disk\n", to_string(fm::current_device()), fm::stats().compiles,
             fm::stats().disk_hits);
}

/// A folder with an awkward name, which holds the cache and the temporary files of the programs that it runs.
struct Home {
  fm::TemporaryFolder outer;
  fs::path folder = outer.path() / "it's my \"cache\"; $(false) é";

  Home() { fs::create_directory(folder); }

  [[nodiscard]] Child run(const Environment& extra = {}, const std::string& name = "doubling a vector") const {
    Environment environment{"FUSEMAT_CACHE_DIR=" + folder.string(), "TMPDIR=" + folder.string(),
                            "FUSEMAT_CACHE_MB=", "FUSEMAT_FUSION="};
    environment.insert(environment.end(), extra.begin(), extra.end());
    return run_child(name, environment);
  }

  [[nodiscard]] std::vector<fs::path> files(std::string_view extension) const {
    std::vector<fs::path> found;
    for (const auto& file : fs::recursive_directory_iterator(folder)) {
      if (file.path().extension() == extension) found.push_back(file);
    }
    return found;
  }

  [[nodiscard]] std::string script(const std::string& name, const std::string& body) const {
    fm::write_file(folder / name, "#!/bin/sh\n" + body + "\n");
    fs::permissions(folder / name, fs::perms::owner_all);
    return folder / name;
  }
};

TEST_CASE_FIXTURE(Home, "a second run compiles nothing, and a damaged entry costs one compile") {
  check_child(run(), compiled);
  check_child(run(), from_disk);
  CHECK(std::distance(fs::directory_iterator(folder), {}) == 1);  // the cache, and no temporary file

  const fs::path entry =
      std::ranges::max(files(".kernel"), {}, [](const fs::path& file) { return fs::file_size(file); });
  for (const std::uintmax_t size : {fs::file_size(entry) / 2, std::uintmax_t{0}}) {
    fs::resize_file(entry, size);
    check_child(run(), compiled);
    check_child(run(), from_disk);
  }

  fs::permissions(entry.parent_path(), fs::perms::all);
  check_child(run(), compiled);
}

TEST_CASE_FIXTURE(Home, "programs run with no usable cache") {
  fm::write_file(folder / "file", "");
  check_child(run({"FUSEMAT_CACHE_DIR=" + (folder / "file").string()}), compiled);
  check_child(run({"FUSEMAT_CACHE_MB=0"}), compiled);
  check_child(run_child("doubling a vector", {"-uHOME", "-uXDG_CACHE_HOME", "-uFUSEMAT_CACHE_DIR"}), compiled);
  CHECK(files(".kernel").empty());
}

TEST_CASE_FIXTURE(Home, "kernels can be logged and dumped") {
  const Environment watch{"FUSEMAT_LOG=compiles", "FUSEMAT_DUMP_DIR=" + (folder / "new" / "dump").string()};
  check_child(run(watch), ": compiled in ");
  fs::remove_all(folder / "new");
  check_child(run(watch), ": loaded from the disk cache in ");
  CHECK(fm::read_file(files(on_gpu() ? ".cu" : ".cpp").at(0)).find("extern \"C\"") != std::string::npos);
}

TEST_CASE_FIXTURE(Home, "entries for another GPU are not used, and a GPU newer than NVRTC runs PTX") {
  if (!on_stand_in()) return;
  check_child(run(), compiled);
  check_child(run({"STAND_IN_ARCHITECTURE=100"}), compiled);
  check_child(run({"STAND_IN_ARCHITECTURE=990"}), compiled);
  check_child(run({"STAND_IN_ARCHITECTURE=990"}), from_disk);
}

TEST_CASE_FIXTURE(Home, "only a missing GPU leads to the CPU; an unusable one throws") {
  if (!on_stand_in()) return;
  check_child(run({"FUSEMAT_DEVICE="}), "on cuda:0");
  check_child(run({"FUSEMAT_DEVICE=cuda:1"}), "on cuda:1");
  check_child(run({"FUSEMAT_DEVICE=", "STAND_IN_INIT_ERROR=100"}), "on cpu");
  check_child(run({"FUSEMAT_DEVICE=", "STAND_IN_INIT_ERROR=34"}), "on cpu");
  check_child(run({"FUSEMAT_DEVICE=cpu", "STAND_IN_INIT_ERROR=803"}), "on cpu");
  check_child_fails(run({"FUSEMAT_DEVICE=", "STAND_IN_INIT_ERROR=803"}), "the CUDA driver cannot start");
  check_child_fails(run({"FUSEMAT_DEVICE=", "STAND_IN_DRIVER_VERSION=11080"}), "driver is too old");
  check_child_fails(run({"FUSEMAT_DEVICE=", "STAND_IN_ARCHITECTURE=52"}), "too old for fusemat, which starts at sm_60");
  const Child pascal = run({"FUSEMAT_DEVICE=", "STAND_IN_ARCHITECTURE=60"});
  fm::jit::nvrtc_is_at_least(1300) ? check_child_fails(pascal, "too old for NVRTC") : check_child(pascal, "on cuda:0");
  check_child_fails(run({"FUSEMAT_DEVICE=cuda", "STAND_IN_INIT_ERROR=100"}), "there is no cuda:0");
  check_child_fails(run({"FUSEMAT_DEVICE=cuda:2"}), "the last GPU is cuda:1");

  const fs::path broken = outer.path() / "broken";
  fs::create_directory(broken);
  for (const char* name : {"libnvrtc.so.12", "libnvrtc.so.13", "libnvrtc.so.14"}) fm::write_file(broken / name, "");
  const std::string search_path = fmt::format("LD_LIBRARY_PATH={}:{}", broken.string(), std::getenv("LD_LIBRARY_PATH"));
  check_child_fails(run({"FUSEMAT_DEVICE=", search_path}), "cannot load libnvrtc.so");
}

// These are made before the library's own state, and so are destroyed after it.
fm::Matrix<float> pending_at_exit;
fm::Matrix<float> stored_at_exit;
struct LastWords {
  bool wanted = false;
  ~LastWords() {
    if (!wanted) return;
    const fm::UseDevice cpu(fm::Device::cpu());  // CUDA may have shut down
    fmt::print("{}\n", doubles_a_vector() ? "computed at exit" : "wrong at exit");
  }
} last_words;

CHILD_CASE("arrays with static lifetime") {
  stored_at_exit = fm::Matrix<float>{{1, 2}, {3, 4}} * 2;
  CHECK(stored_at_exit.to_vector() == Floats{2, 4, 6, 8});
  pending_at_exit = stored_at_exit + 1;
  last_words.wanted = true;
}

TEST_CASE("arrays with static lifetime end silently, and a static destructor may compute") {
  const Child child = run_child("arrays with static lifetime");
  check_child(child);
  CHECK(child.output.ends_with("SUCCESS!\ncomputed at exit\n"));
}

TEST_CASE("a forked child works on the CPU, and throws on CUDA") {
  const auto sums_on_many_threads = [] {
    const fm::UseDevice cpu(fm::Device::cpu());
    return sum(fm::arange<std::int64_t>(1 << 22)).item() == (std::int64_t{1} << 43) - (1 << 21);
  };
  REQUIRE(sums_on_many_threads());
  REQUIRE(doubles_a_vector());
  const bool gpu = on_gpu();
  std::optional<fm::Vector<float>> inherited = fm::Vector<float>{1, 2};

  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    bool refused = false;
    try {
      if (inherited->to_vector() != Floats{1, 2}) _exit(1);
    } catch (const fm::DeviceError& error) {
      refused = std::string_view(error.what()).find("forked") != std::string_view::npos;
    }
    inherited.reset();
    fm::synchronize();
    _exit(refused == gpu && sums_on_many_threads() ? 0 : 2);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(inherited->to_vector() == Floats{1, 2});
}

CHILD_CASE("a locale with a decimal comma") {
  struct Continental : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
    [[nodiscard]] char do_thousands_sep() const override { return '.'; }
    [[nodiscard]] std::string do_grouping() const override { return "\1"; }
  };
  const auto some_source = [] { return fm::source(softmax(fm::linspace(0.F, 1.F, 4096) * 0.5F, fm::axis(0))); };
  const std::string before = some_source();
  std::locale::global(std::locale(std::locale(), new Continental));
  CHECK(some_source() == before);
  CHECK((fm::Vector<float>{1, 2, 3, 4} * 0.5F).to_vector() == Floats{0.5, 1, 1.5, 2});
}

TEST_CASE_FIXTURE(Home, "the locale does not reach the source") {
  check_child(run({}, "a locale with a decimal comma"));
}

TEST_SUITE("host") {
  TEST_CASE_FIXTURE(Home, "sixteen processes start on one empty cache") {
    std::vector<std::future<Child>> children(16);
    for (auto& child : children) child = std::async(std::launch::async, [&] { return run(); });
    for (auto& child : children) check_child(child.get());
    CHECK(files(".kernel").size() == 1);
    check_child(run(), from_disk);
  }

  TEST_CASE_FIXTURE(Home, "entries from another compiler are not used, and a hit does not run the compiler") {
    const std::string wrapper = "echo >> \"$0.calls\"; exec " FUSEMAT_HOST_COMPILER " \"$@\"";
    const std::string choice = "FUSEMAT_CXX=" + script("compiler", wrapper);
    check_child(run({choice}), compiled);
    CHECK(fs::remove(folder / "compiler.calls"));
    check_child(run({choice}), from_disk);
    CHECK_FALSE(fs::exists(folder / "compiler.calls"));
    check_child(run({"FUSEMAT_CXX=" + script("compiler", wrapper + " # a later version")}), compiled);
  }

  CHILD_CASE("one kernel on CPUs with different instruction sets") {
    const auto build_on = [](const std::vector<unsigned long>& features) {
      fm::jit::build(fm::jit::host_compiler_on(features), {"f", "void f() {}"}, [](const std::string& /*binary*/) {});
      return fm::stats().disk_hits;
    };
    const std::vector<unsigned long> own = fm::jit::cpu_features();
    CHECK(fm::jit::host_compiler_on(own).identity == fm::jit::host_compiler().identity);
    for (std::size_t word = 0; word < own.size(); ++word) {
      std::vector<unsigned long> other = own;
      other[word] ^= 1U << 16;  // in one word of x86 this is AVX-512
      CHECK(build_on(other) == 0);
    }
    CHECK(build_on(own) == 0);
    CHECK(build_on(own) == 1);
  }

  TEST_CASE_FIXTURE(Home, "entries for another instruction set are not used") {
    check_child(run({}, "one kernel on CPUs with different instruction sets"));
  }

  TEST_CASE_FIXTURE(Home, "clang compiles kernels too") {
    if (fm::find_in(std::getenv("PATH"), "clang++")) {
      check_child(run({"FUSEMAT_CXX=clang++"}), compiled);
    } else {
      MESSAGE("SKIPPED: no clang++");
    }
  }

  TEST_CASE_FIXTURE(Home, "a compiler for Arm is not given the options of x86") {
    const std::string arm_compiler = R"sh(
      for word; do
        shift
        case $word in
          -dumpmachine) echo aarch64-unknown-linux-gnu; exit ;;
          -mcpu=native) echo >> "$0.tuned" ;;
          -m*) echo "this compiler does not support $word"; exit 1 ;;
          *) set -- "$@" "$word" ;;
        esac
      done
      exec )sh" FUSEMAT_HOST_COMPILER " \"$@\"";
    check_child(run({"FUSEMAT_CXX=" + script("arm", arm_compiler)}), compiled);
    CHECK(fs::exists(folder / "arm.tuned"));
  }

  TEST_CASE_FIXTURE(Home, "a missing or failing compiler is named") {
    check_child_fails(run({"FUSEMAT_CXX=no-such-compiler"}), "FUSEMAT_CXX is 'no-such-compiler'");
    check_child_fails(run({"FUSEMAT_CXX=" + script("failing", "echo out of order; exit 3")}), "out of order");
    check_child_fails(run({"FUSEMAT_CXX=" + script("killed", "kill -KILL $$")}), "status 137");
    check_child_fails(run({"TMPDIR=" + (folder / "missing").string()}), "Set TMPDIR");
  }

  CHILD_CASE("a program that ignores its children") {
    std::signal(SIGCHLD, SIG_IGN);
    CHECK(doubles_a_vector());
  }

  TEST_CASE_FIXTURE(Home, "compiling needs no SIGCHLD") { check_child(run({}, "a program that ignores its children")); }

  TEST_CASE_FIXTURE(Home, "a bad setting is refused with the valid values") {
    for (const auto& [setting, valid] : std::initializer_list<std::pair<std::string, std::string>>{
             {"FUSEMAT_DEVICE=gpu", "'cpu', 'cuda' or 'cuda:N'"},
             {"FUSEMAT_DEVICE=cuda:-1", "'cpu', 'cuda' or 'cuda:N'"},
             {"FUSEMAT_FUSION=0", "'on' or 'off'"},
             {"FUSEMAT_CHECK=nan", "'finite' or 'off'"},
             {"FUSEMAT_THREADS=0", "a whole number from 1 to 1024"},
             {"FUSEMAT_THREADS=2x", "a whole number from 1 to 1024"},
             {"FUSEMAT_CACHE_MB=99999999999999999999", "a whole number from 0 to"},
             {"FUSEMAT_LOG=compiles,all", "'compiles', 'launches' or"}}) {
      const std::size_t equals = setting.find('=');
      check_child_fails(run({setting}), fmt::format("{} is '{}', but must be {}", setting.substr(0, equals),
                                                    setting.substr(equals + 1), valid));
    }
  }
}

}  // namespace
