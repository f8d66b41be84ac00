#include "describe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/crc.hpp>

#include "jit/emit/emit.hpp"

namespace pins {
namespace {

using fusemat::jit::Axis;
namespace plan = fusemat::plan;

/// As `inner(l4 r2 t256 loop grid)`, leaving out what is 1.
std::string split_of(const Axis& axis) {
  std::vector<std::string> parts;
  for (const auto& [letter, count] : {std::pair{'l', axis.lanes}, {'r', axis.repeat}, {'t', axis.threads}}) {
    if (count > 1) parts.push_back(fmt::format("{}{}", letter, count));
  }
  if (axis.looped) parts.emplace_back("loop");
  if (axis.blocks != Axis::Blocks::One) parts.emplace_back(axis.blocks == Axis::Blocks::Grid ? "grid" : "cluster");
  constexpr std::array roles{"outer", "inner", "nested", "staging"};
  return fmt::format("{}({})", roles.at(static_cast<std::size_t>(axis.role)), fmt::join(parts, " "));
}

std::uint32_t checksum(const std::string& text) {
  boost::crc_32_type crc;
  crc.process_bytes(text.data(), text.size());
  return crc.checksum();
}

std::string line_for(const plan::Task& task) {
  const std::string bytes = fmt::format("bytes {}+{}", task.bytes_read, task.bytes_written);
  const auto* call = std::get_if<plan::KernelCall>(&task.call);
  if (call == nullptr) return fmt::format("{} {}", task.schedule, bytes);
  std::string line(task.schedule);
  for (const Axis& axis : call->kernel.axes) line += ' ' + split_of(axis);
  return fmt::format("{} blocks {} threads {} {} text {:08x}", line, fmt::join(call->grid, "x"), call->threads, bytes,
                     checksum(emit(call->kernel).text));
}

}  // namespace

std::string describe(std::string_view title, const plan::Plan& plan) {
  std::vector<std::pair<std::string, int>> lines;
  for (const plan::Task& task : plan.tasks) {
    std::string line = line_for(task);
    const auto same = std::ranges::find(lines, line, &std::pair<std::string, int>::first);
    ++(same != lines.end() ? *same : lines.emplace_back(std::move(line), 0)).second;
  }
  std::string text = fmt::format("{}: steps {} scratch {}{}\n", title, plan.tasks.size(), plan.scratch_bytes,
                                 plan.replayable ? " replayed" : "");
  for (const auto& [line, count] : lines) text += fmt::format("{}:   {} x {}\n", title, count, line);
  return text;
}

}  // namespace pins
