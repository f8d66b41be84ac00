#include <fmt/ranges.h>

#include <algorithm>

#include "inspect/paragraph.hpp"
#include "inspect/repeats.hpp"

namespace fusemat::plan {
namespace {

/// As `reading 1.0 KiB and writing 4 bytes`.
std::string traffic_of(std::span<const Launch> launches) {
  std::int64_t read = 0;
  std::int64_t written = 0;
  for (const Launch& launch : launches) {
    read += launch.task().bytes_read;
    written += launch.task().bytes_written;
  }
  return fmt::format("reading {} and writing {}", format_bytes(static_cast<double>(read)),
                     format_bytes(static_cast<double>(written)));
}

/// A line for each kind of `matmul` that could have run either way.
std::string choices_in(std::span<const NamedPlan> plans) {
  std::string text;
  for (const NamedPlan& named : plans) {
    for (const ProductChoice& choice : named.plan.graph.choices) {
      const std::string line = fmt::format(
          "\nmatmul of {} by {} runs in {}: with its formulas about {:.0f} us in tiles, and {:.0f} in the library",
          to_string(choice.left), to_string(choice.right), choice.uses_tiles ? "tiles" : "the library", choice.in_tiles,
          choice.in_library);
      if (text.find(line) == std::string::npos) text += line;
    }
  }
  return text.empty() ? text : '\n' + text;
}

class Explanation {
 public:
  Explanation(std::span<const NamedPlan> plans, std::span<const Launch> launches)
      : launches_(launches), glossary_(plans) {}

  std::string write() && {
    std::vector<std::string> devices;
    std::vector<int> kinds;
    for (const Launch& launch : launches_) {
      const std::string device = to_string(launch.named.plan.device);
      if (std::ranges::count(devices, device) == 0) devices.push_back(device);
      kinds.push_back(launch.outline.kind);
    }
    text_ = fmt::format("{} on {}, {}", counted(std::ssize(launches_), "kernel"), fmt::join(devices, " and "),
                        traffic_of(launches_));
    const std::vector<Stretch> stretches = fold_repeats(kinds);
    find_unseen(stretches, 0);
    write_all(stretches, {0}, "");
    return std::move(text_);
  }

 private:
  void find_unseen(const std::vector<Stretch>& stretches, int first) {
    for (const Stretch& stretch : stretches) {
      find_unseen(stretch.body, first);
      for (int place = first + stretch.length / stretch.times; place < first + stretch.length; ++place) {
        const Launch& launch = launches_[place];
        for (const ValueId id : launch.task().writes) unseen_[{launch.evaluation, id}] = place + 1;
      }
      first += stretch.length;
    }
  }

  /// `places` are where `stretches` begin each time that they run.
  void write_all(const std::vector<Stretch>& stretches, std::vector<int> places, const std::string& indent) {
    for (const Stretch& stretch : stretches) {
      text_ += "\n\n" + indent;
      stretch.body.empty() ? write_kernel(places, indent) : write_repeat(stretch, places, indent);
      for (int& place : places) place += stretch.length;
    }
  }

  void write_kernel(const std::vector<int>& places, const std::string& indent) {
    std::vector<const Launch*> alike;
    alike.reserve(places.size());
    for (const int place : places) alike.push_back(&launches_[place]);
    text_ += fmt::format("kernel {}: {}", places.front() + 1, heading_of(alike[0]->named.plan, alike[0]->task()));
    for (const std::string& line : paragraph_on(alike, unseen_, glossary_))
      text_ += fmt::format("\n{}{}", indent, line);
  }

  void write_repeat(const Stretch& repeat, const std::vector<int>& places, const std::string& indent) {
    const int first = places.front();
    const int each = repeat.length / repeat.times;
    text_ += fmt::format("kernels {} to {}: {}, {} times, {}", first + 1, first + repeat.length,
                         each == 1 ? "this one" : fmt::format("these {}", each), repeat.times,
                         traffic_of(launches_.subspan(first, repeat.length)));
    std::vector<int> turns;
    for (const int place : places) {
      for (int turn = 0; turn < repeat.times; ++turn) turns.push_back(place + turn * each);
    }
    write_all(repeat.body, turns, indent + "  ");
  }

  std::span<const Launch> launches_;
  Glossary glossary_;
  UnseenArrays unseen_;
  std::string text_;
};

}  // namespace

std::string format_bytes(double bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  int unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit < 4; bytes /= 1024) ++unit;
  return fmt::format("{:.1f} {}iB", bytes, "KMGTP"[unit]);
}

std::string explain(std::span<const NamedPlan> plans) {
  const Launches launches(plans);
  if (launches.all().empty()) return "0 kernels: there is nothing to compute";
  return Explanation(plans, launches.all()).write() + choices_in(plans);
}

}  // namespace fusemat::plan
