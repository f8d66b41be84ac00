#include "jit/prelude.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "jit/prelude_parts.hpp"
#include "jit/target.hpp"

namespace fusemat::jit {
namespace {

constexpr auto files = std::to_array<PreludeFile>({
#include "prelude_files.inc"
});

constexpr std::string_view cpu_opening = "#define __device__ __attribute__((always_inline))\n\n";

constexpr std::string_view integer_types = R"(using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
)";

/// Every part of one dialect.
class Library {
 public:
  explicit Library(std::string_view folder) {
    for (const PreludeFile& file : files) {
      if (file.folder != "common" && file.folder != folder) continue;
      for (Part& part : parts_of(file.text)) parts_.push_back(std::move(part));
    }
    for (const Part& part : parts_) {
      for (const Name name : part.names) (name.global ? global_ : in_namespace_)[name.word].push_back(&part);
    }
  }

  [[nodiscard]] std::span<const Part* const> find(Name name) const {
    const Index& index = name.global ? global_ : in_namespace_;
    const auto found = index.find(name.word);
    if (found == index.end()) return {};
    return found->second;
  }

 private:
  using Index = std::unordered_map<std::string_view, std::vector<const Part*>>;

  std::vector<Part> parts_;
  Index global_;
  Index in_namespace_;
};

/// Never destroyed, since an array with static lifetime may need a kernel while the program exits.
const Library& library(Dialect dialect) {
  if (dialect == Dialect::Cuda) {
    static const auto* const cuda = new Library("cuda");
    return *cuda;
  }
  static const auto* const cpu = new Library("cpu");
  return *cpu;
}

/// Writes parts out, each after those that it uses, with the overloads for a given set of optional types.
class Writer {
 public:
  Writer(const Library& library, OptionalTypes types) : library_(&library), types_(types), types_met_(types) {}

  void write(Name name) {
    types_met_ |= optional_type(name);
    for (const Part* part : library_->find(name)) write(*part);
  }

  [[nodiscard]] OptionalTypes types_met() const { return types_met_; }

  [[nodiscard]] std::string finish() {
    enter_scope(true);
    return std::move(text_);
  }

 private:
  void write(const Part& part) {
    if (std::ranges::find(visited_, &part) != visited_.end()) return;
    visited_.push_back(&part);

    std::vector<std::string_view> kept;
    for (const Definition& definition : part.definitions) {
      if ((definition.parameter_types & ~types_) != 0) continue;
      kept.push_back(definition.text);
      for (const Name name : names_used_by(definition)) write(name);
    }
    if (kept.empty()) return;

    enter_scope(part.names.front().global);
    text_ += '\n';
    text_ += part.heading;
    for (const std::string_view definition : kept) text_ += definition;
  }

  void enter_scope(bool global) {
    if (std::exchange(at_global_scope_, global) == global) return;
    text_ += global ? "\n}  // namespace fm\n" : "\nnamespace fm {\n";
  }

  const Library* library_;
  OptionalTypes types_;
  OptionalTypes types_met_;
  std::vector<const Part*> visited_;
  bool at_global_scope_ = true;
  std::string text_;
};

}  // namespace

std::span<const PreludeFile> prelude_files() { return files; }

Source with_prelude(std::string entry, std::string_view code, Dialect dialect) {
  const std::vector<Name> names = names_in(code);
  // A part can bring in a type whose overloads were passed over, so repeat until none does.
  for (OptionalTypes types = 0;;) {
    Writer writer(library(dialect), types);
    for (const Name name : names) writer.write(name);
    if (writer.types_met() == types) {
      std::string text(dialect == Dialect::Cpu ? cpu_opening : "");
      text.append(integer_types).append(writer.finish()).append("\n").append(code);
      return {.entry = std::move(entry),
              .text = std::move(text),
              .uses_complex = (types & optional_type({"complex"})) != 0};
    }
    types = writer.types_met();
  }
}

bool prelude_defines(std::string_view name, Dialect dialect) { return !library(dialect).find({name, false}).empty(); }

}  // namespace fusemat::jit
