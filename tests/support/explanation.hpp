#pragma once

#include <algorithm>
#include <array>
#include <sstream>
#include <string>

/// The formulas in what `explain` gave, which for small programs are the same on every device, joined by semicolons.
inline std::string statements_in(const std::string& explanation) {
  constexpr std::array others{"kernel ", "kernels ", "with ", "reads ", "stores ", "moves "};
  std::istringstream lines(explanation.substr(explanation.find('\n')));
  std::string statements;
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (std::ranges::any_of(others, [&](const char* start) { return line.starts_with(start); })) continue;
    statements += (statements.empty() ? "" : "; ") + line;
  }
  return statements;
}
