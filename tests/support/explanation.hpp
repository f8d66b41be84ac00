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

/// The first line of what `explain` gave, less the device: "1 kernel, reading 24 bytes and writing 8 bytes".
inline std::string totals_in(const std::string& explanation) {
  const std::size_t device = explanation.find(" on ");
  const std::size_t bytes = explanation.find(',', device);
  return explanation.substr(0, device) + explanation.substr(bytes, explanation.find('\n') - bytes);
}
