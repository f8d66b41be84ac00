#include "jit/emit/text.hpp"

#include <unordered_set>

namespace fusemat::jit {
namespace {

// Not <cctype>, whose answers depend on the locale.
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_alphanumeric(char c) { return is_lower(c) || is_upper(c) || (c >= '0' && c <= '9'); }

}  // namespace

void Text::paragraph(std::string_view comment) {
  if (!starts_paragraph_) add({});
  starts_paragraph_ = true;
  if (!comment.empty()) line("// {}", comment);
}

std::string Text::str() const {
  std::unordered_set<std::string_view> used;
  std::vector<const Line*> kept;
  for (auto line = lines_.rbegin(); line != lines_.rend(); ++line) {
    if (!line->optional_name.empty() && !used.contains(line->optional_name)) continue;
    used.insert(line->code.variables.begin(), line->code.variables.end());
    kept.push_back(&*line);
  }
  std::string text;
  for (auto line = kept.rbegin(); line != kept.rend(); ++line) {
    const std::string& code = (*line)->code.text;
    if (!code.empty()) text.append(2 * static_cast<std::size_t>((*line)->depth), ' ').append(code);
    text += '\n';
  }
  return text;
}

std::string identifier_from(std::string_view name) {
  std::string result;
  for (const char c : name.substr(0, 40)) {
    if (is_alphanumeric(c)) {
      result += c;
    } else if (!result.empty() && result.back() != '_') {
      result += '_';
    }
  }
  if (result.ends_with('_')) result.pop_back();
  if (!result.empty() && is_upper(result[0])) result[0] = static_cast<char>(result[0] - 'A' + 'a');  // never a macro
  return !result.empty() && is_lower(result[0]) ? result : "v" + result;
}

}  // namespace fusemat::jit
