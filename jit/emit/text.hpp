#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

namespace fusemat::jit {

/// Indented lines of source.
class Text {
 public:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    add(fmt::format(format, std::forward<Args>(args)...), {});
  }

  /// `const type name = value;`, left out if no later line uses `name`.
  void constant(std::string_view type, const std::string& name, std::string_view value) {
    add(fmt::format("const {} {} = {};", type, name, value), name);
  }

  void open(std::string_view head) {
    line("{} {{", head);
    ++depth_;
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
    lines_.insert(lines_.begin() + static_cast<std::ptrdiff_t>(position), {depth_, std::move(text), {}});
  }

  /// Starts a paragraph, with a comment if there is one.
  void paragraph(std::string_view comment = {});

  [[nodiscard]] std::string str() const;

 private:
  struct Line {
    int depth;
    std::string text;
    std::string optional_name;
  };
  void add(std::string text, std::string optional_name) {
    lines_.push_back({depth_, std::move(text), std::move(optional_name)});
  }

  std::vector<Line> lines_;
  int depth_ = 0;
};

/// Letters, digits and single underscores from `name`, starting with a lower-case letter.
std::string identifier_from(std::string_view name);

}  // namespace fusemat::jit
