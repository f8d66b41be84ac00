#include "base/settings.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <string_view>

#include "fusemat/error.hpp"

namespace fusemat {
namespace {

constexpr std::int64_t most_threads = 1024;
constexpr std::int64_t most_cache_megabytes = std::int64_t{1} << 30;
constexpr std::int64_t default_cache_megabytes = 1024;

/// An environment variable. An empty one counts as unset.
struct Variable {
  const char* name;
  std::string_view value;

  explicit Variable(const char* variable_name) : name(variable_name) {
    if (const char* text = std::getenv(name)) value = text;
  }
  explicit operator bool() const { return !value.empty(); }

  [[noreturn]] void refuse(std::string_view valid) const {
    throw ValueError(fmt::format("{} is '{}', but must be {}", name, value, valid));
  }
};

std::optional<std::int64_t> parse_number(std::string_view text, std::int64_t least, std::int64_t most) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || number < least || number > most) return std::nullopt;
  return number;
}

std::int64_t read_number(const Variable& variable, std::int64_t least, std::int64_t most, std::int64_t otherwise) {
  if (!variable) return otherwise;
  if (const auto number = parse_number(variable.value, least, most)) return *number;
  variable.refuse(fmt::format("a whole number from {} to {}", least, most));
}

bool read_switch(const Variable& variable, std::string_view on, bool otherwise) {
  if (!variable) return otherwise;
  if (variable.value != on && variable.value != "off") variable.refuse(fmt::format("'{}' or 'off'", on));
  return variable.value == on;
}

std::optional<Device> read_device(const Variable& variable) {
  constexpr std::string_view numbered = "cuda:";
  if (!variable) return std::nullopt;
  if (variable.value == "cpu") return Device::cpu();
  if (variable.value == "cuda") return Device::cuda();
  if (variable.value.starts_with(numbered)) {
    const auto index = parse_number(variable.value.substr(numbered.size()), 0, std::numeric_limits<int>::max());
    if (index) return Device::cuda(static_cast<int>(*index));
  }
  variable.refuse("'cpu', 'cuda' or 'cuda:N'");
}

void read_log(const Variable& variable, Settings& result) {
  for (std::string_view rest = variable.value; !rest.empty();) {
    const std::string_view topic = rest.substr(0, rest.find(','));
    if (topic != "compiles" && topic != "launches") variable.refuse("'compiles', 'launches' or 'compiles,launches'");
    (topic == "compiles" ? result.log_compiles : result.log_launches) = true;
    rest.remove_prefix(std::min(topic.size() + 1, rest.size()));
  }
}

/// Absolute, so that it still means the same folder after the program changes directory.
std::filesystem::path read_folder(const Variable& variable) {
  std::error_code no_working_directory;
  return variable ? std::filesystem::absolute(variable.value, no_working_directory) : std::filesystem::path{};
}

std::filesystem::path read_cache_folder() {
  if (const Variable chosen{"FUSEMAT_CACHE_DIR"}) return read_folder(chosen);
  if (const Variable caches{"XDG_CACHE_HOME"}) return read_folder(caches) / "fusemat";
  if (const Variable home{"HOME"}) return read_folder(home) / ".cache" / "fusemat";
  return {};
}

std::int64_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : most_threads;
}

Settings read_settings() {
  Settings result;
  result.device = read_device(Variable{"FUSEMAT_DEVICE"});
  result.fusion = read_switch(Variable{"FUSEMAT_FUSION"}, "on", true);
  result.check_finite = read_switch(Variable{"FUSEMAT_CHECK"}, "finite", false);
  result.threads = static_cast<int>(read_number(Variable{"FUSEMAT_THREADS"}, 1, most_threads, usable_cores()));
  result.compiler = Variable{"FUSEMAT_CXX"}.value;
  result.cache_dir = read_cache_folder();
  result.cache_bytes = read_number(Variable{"FUSEMAT_CACHE_MB"}, 0, most_cache_megabytes, default_cache_megabytes)
                       << 20;
  result.dump_dir = read_folder(Variable{"FUSEMAT_DUMP_DIR"});
  read_log(Variable{"FUSEMAT_LOG"}, result);
  return result;
}

}  // namespace

const Settings& settings() {
  static const auto& kept = *new Settings(read_settings());  // never destroyed: static destructors may still compute
  return kept;
}

}  // namespace fusemat
