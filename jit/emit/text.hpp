#pragma once

#include <string>
#include <vector>

#include "jit/emit/expression.hpp"

namespace fusemat::jit {

/// Indented lines of source.
class Text {
 public:
  template <class... Parts>
  void line(Pattern<Parts...> pattern, const Parts&... parts) {
    add(spliced(pattern, parts...));
  }

  /// `const type variable = value;`, left out if no later line reads `variable`.
  void constant(std::string_view type, const Expression& variable, const Expression& value) {
    add(spliced("const {} {} = {};", type, variable.text, value), variable.text);
  }

  /// A line that opens a block.
  template <class... Parts>
  void open(Pattern<Parts...> pattern, const Parts&... parts) {
    line("{} {{", spliced(pattern, parts...));
    ++depth_;
    starts_paragraph_ = true;
  }
  void close(std::size_t blocks = 1) {
    for (; blocks > 0; --blocks) {
      --depth_;
      line("}}");
    }
  }

  [[nodiscard]] std::size_t size() const { return lines_.size(); }
  /// Puts a line, at the current depth, before line number `position`.
  void insert(std::size_t position, std::string text) {
    lines_.insert(lines_.begin() + static_cast<std::ptrdiff_t>(position), {depth_, {std::move(text)}, {}});
  }

  /// Starts a paragraph, with a comment if there is one.
  void paragraph(std::string_view comment = {});

  [[nodiscard]] std::string str() const;

 private:
  struct Line {
    int depth;
    Expression code;
    std::string optional_name;
  };
  void add(Expression code, std::string optional_name = {}) {
    lines_.push_back({depth_, std::move(code), std::move(optional_name)});
    starts_paragraph_ = false;
  }

  std::vector<Line> lines_;
  int depth_ = 0;
  bool starts_paragraph_ = true;  ///< whether the next line does, without another blank one
};

/// Letters, digits and single underscores from `name`, starting with a lower-case letter.
std::string identifier_from(std::string_view name);

}  // namespace fusemat::jit
