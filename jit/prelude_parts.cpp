#include "jit/prelude_parts.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <vector>

namespace fusemat::jit {
namespace {

constexpr auto npos = std::string_view::npos;

constexpr bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

/// Removes from `text`, and returns, everything up to and including the first `end`.
std::string_view take_through(std::string_view& text, std::string_view end) {
  const std::size_t found = text.find(end);
  const std::string_view taken = text.substr(0, found == npos ? npos : found + end.size());
  text.remove_prefix(taken.size());
  return taken;
}

/// The names that a paragraph's first line declares: none unless it is a part's heading.
std::vector<Name> names_in_heading(std::string_view line) {
  const std::size_t colon = line.find(": ");
  if (!line.starts_with("// ") || colon == npos) return {};
  std::vector<Name> names;
  for (std::string_view list = line.substr(3, colon - 3); !list.empty();) {
    std::string_view word = take_through(list, ", ");
    if (word.ends_with(", ")) word.remove_suffix(2);
    const bool global = word.starts_with("::");
    if (global) word.remove_prefix(2);
    if (!std::ranges::all_of(word, is_word_character)) return {};
    names.push_back({word, global});
  }
  return names;
}

/// Whether `line` is not indented, and ends in a brace or a semicolon.
bool closes_definition(std::string_view line) {
  const std::string_view code = line.substr(0, line.find("//"));
  const std::size_t last = code.find_last_not_of(" \n");
  return last != npos && code.front() != ' ' && (code[last] == '}' || code[last] == ';');
}

/// The optional types among the parameters of the function that `line` begins, if it begins one.
OptionalTypes parameter_types(std::string_view line) {
  if (!line.starts_with("__device__ ") && !line.starts_with("extern ")) return 0;
  take_through(line, "(");
  OptionalTypes types = 0;
  for (const Name name : names_in(take_through(line, ")"))) types |= optional_type(name);
  return types;
}

/// Removes the first definition from `body`. Whatever an `#if` at the top level encloses counts as one.
Definition take_definition(std::string_view& body) {
  const std::string_view start = body;
  OptionalTypes types = 0;
  int open_conditions = 0;
  while (!body.empty()) {
    const std::string_view line = take_through(body, "\n");
    if (line.starts_with("#if")) ++open_conditions;
    if (line.starts_with("#endif")) --open_conditions;
    if (open_conditions > 0) continue;
    types |= parameter_types(line);
    if (closes_definition(line) || (start.starts_with('#') && line.starts_with('#'))) break;
  }
  return {start.substr(0, start.size() - body.size()), types};
}

}  // namespace

std::vector<Part> parts_of(std::string_view file) {
  std::vector<Part> parts;
  while (!file.empty()) {
    std::string_view paragraph = file;
    do take_through(file, "\n\n");
    while (file.starts_with(' ') || file.starts_with('#'));
    paragraph.remove_suffix(file.size());
    if (paragraph.ends_with("\n\n")) paragraph.remove_suffix(1);
    const std::string_view heading = take_through(paragraph, "\n");
    Part part{heading, names_in_heading(heading), {}};
    if (part.names.empty()) continue;
    while (!paragraph.empty()) part.definitions.push_back(take_definition(paragraph));
    parts.push_back(std::move(part));
  }
  return parts;
}

std::vector<Name> names_in(std::string_view code) {
  std::vector<Name> names;
  bool in_comment = false;
  for (std::size_t at = 0; at < code.size();) {
    const std::size_t begin = at;
    while (at < code.size() && is_word_character(code[at])) ++at;
    if (at == begin) {
      if (code[at] == '\n') in_comment = false;
      if (code[at] == '/' && code.substr(at).starts_with("//")) in_comment = true;
      ++at;
      continue;
    }
    const std::string_view before = code.substr(0, begin);
    const bool global = !before.ends_with("fm::");
    if (global && (in_comment || before.ends_with('.'))) continue;
    names.push_back({code.substr(begin, at - begin), global});
  }
  return names;
}

std::vector<Name> names_used_by(const Definition& definition) {
  std::vector<Name> names = names_in(definition.text);
  std::erase_if(names, [&](Name name) {
    const bool is_qualified = definition.text.substr(0, name.word.data() - definition.text.data()).ends_with("::");
    return !is_qualified && optional_type(name) == 0;
  });
  return names;
}

OptionalTypes optional_type(Name name) {
  static constexpr std::array types{Name{"double", true},   Name{"float16", true},   Name{"bfloat16", true},
                                    Name{"complex", false}, Name{"complex64", true}, Name{"complex128", true}};
  const auto* found = std::ranges::find(types, name);
  return found == types.end() ? 0 : static_cast<OptionalTypes>(1U << (found - types.begin()));
}

}  // namespace fusemat::jit
