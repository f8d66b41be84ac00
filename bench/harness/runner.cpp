#include "harness/runner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <stdexcept>

#include "harness/compare.hpp"
#include "harness/options.hpp"

namespace bench {
namespace {

struct Figures {
  double first_ms = 0;
  std::optional<double> us;
  std::optional<Counts> counts;  ///< the launches of a later call, and the compiles of the first
};

double seconds_per_call(const Peer& peer, const Program& program, int calls) {
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) program.call();
  peer.wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

/// The median of five batches of about 20 ms, as in peers.py.
double median_seconds(const Peer& peer, const Program& program) {
  const int calls = static_cast<int>(std::clamp(0.02 / seconds_per_call(peer, program, 3), 3.0, 2000.0));
  std::array<double, 5> batches{};
  for (double& seconds : batches) seconds = seconds_per_call(peer, program, calls);
  std::ranges::sort(batches);
  return batches[batches.size() / 2];
}

void check(const Peer& peer, const Workload& workload, const Results& results) {
  if (workload.check != nullptr) return workload.check(workload.inputs, results);
  const Results expected = peer.reference(workload).results();
  for (std::size_t k = 0; k < expected.size(); ++k)
    checks::compare(results.at(k), expected[k].size, expected[k].at, {.relative = 0});
}

/// One result after another, as `double`.
void save(const Results& results, const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  for (const Result& result : results) {
    for (Index i = 0; i < result.size; ++i) {
      const double element = result.at(i);
      file.write(reinterpret_cast<const char*>(&element), sizeof element);
    }
  }
  if (!file.flush()) throw std::runtime_error(fmt::format("cannot write to {}", path));
}

Figures measure(const Peer& peer, const Workload& workload, const Program& program, const Options& options) {
  const auto counts = [&] { return peer.counts ? peer.counts() : Counts{}; };
  Figures figures;
  peer.wait();
  const Counts at_start = counts();
  figures.first_ms = 1e3 * seconds_per_call(peer, program, 1);
  const Counts after_first = counts();
  {
    const Results results = program.results();
    if (peer.counts)
      figures.counts = {counts().launches - after_first.launches, after_first.compiles - at_start.compiles};
    check(peer, workload, results);
    if (!options.save_folder.empty()) save(results, fmt::format("{}/{}", options.save_folder, workload.name));
  }
  if (!options.once) figures.us = 1e6 * median_seconds(peer, program);
  return figures;
}

std::string json_string(std::string_view text) {
  std::string quoted;
  for (const unsigned char c : text) {
    quoted += c < ' ' || c == '"' || c == '\\' ? fmt::format("\\u{:04x}", c) : std::string(1, static_cast<char>(c));
  }
  return '"' + quoted + '"';
}

/// Writes each outcome as it comes: a row of the table, and a JSON line.
class Report {
 public:
  explicit Report(const Options& options) : suffix_(options.suffix) {
    if (!options.json_path.empty()) {
      json_.open(options.json_path, std::ios::app);
      if (!json_) throw std::invalid_argument(fmt::format("cannot write to {}", options.json_path));
    }
    if (options.listings.empty()) row("workload", "peer", "us", "GB/s", "first ms", "kernels");
  }

  void add(const Peer& peer, const Workload& workload, const Figures& figures) {
    std::string json = fmt::format(R"("first_ms": {:.2f})", figures.first_ms);
    std::string us;
    std::string bandwidth;
    std::string kernels;
    if (figures.us) {
      us = fmt::format("{:.2f}", *figures.us);
      json += fmt::format(R"(, "us": {})", us);
    }
    if (figures.us && workload.bytes != 0) {
      bandwidth = fmt::format("{:.1f}", static_cast<double>(workload.bytes) / *figures.us / 1e3);
      json += fmt::format(R"(, "bytes": {})", workload.bytes);
    }
    if (workload.ideal > 0) json += fmt::format(R"(, "ideal_bytes": {})", workload.ideal_bytes());
    if (figures.counts) {
      kernels = fmt::to_string(figures.counts->launches);
      json += fmt::format(R"(, "kernels": {}, "most_kernels": {}, "compiles": {})", kernels, workload.most_kernels,
                          figures.counts->compiles);
    }
    row(workload.name, peer.name + suffix_, us, bandwidth, fmt::format("{:.1f}", figures.first_ms), kernels);
    line(peer, workload, json);
  }

  void add_failure(const Peer& peer, const Workload& workload, std::string_view cause) {
    fmt::print("{:<27}{:<20}FAILED: {}\n", workload.name, peer.name + suffix_, cause);
    line(peer, workload, R"("error": )" + json_string(cause));
  }

 private:
  template <class... Cells>
  static void row(const Cells&... cells) {
    fmt::print("{:<27}{:<20}{:>12}{:>9}{:>10}{:>9}\n", cells...);
  }

  void line(const Peer& peer, const Workload& workload, std::string_view fields) {
    std::fflush(stdout);
    if (!json_.is_open()) return;
    json_ << fmt::format(R"({{"peer": {}, "workload": "{}", {}}})", json_string(peer.name + suffix_), workload.name,
                         fields)
          << '\n'
          << std::flush;
  }

  std::string suffix_;
  std::ofstream json_;
};

std::vector<Peer> chosen_peers(const std::vector<Peer>& peers, const Options& options) {
  if (options.peers.empty()) return options.listings.empty() ? peers : std::vector{peers.front()};
  std::vector<Peer> chosen;
  for (const std::string& name : options.peers) {
    const auto peer = std::ranges::find(peers, name, &Peer::name);
    if (peer == peers.end()) throw std::invalid_argument(fmt::format("this program has no peer '{}'", name));
    chosen.push_back(*peer);
  }
  return chosen;
}

void run_one(const Peer& peer, const Workload& workload, const Options& options, Report& report) {
  const std::optional<Program> program = peer.prepare(workload);
  if (!program) return;
  if (options.listings.empty()) report.add(peer, workload, measure(peer, workload, *program, options));
  for (const std::string& listing : options.listings) {
    if (!peer.describe) throw std::runtime_error("this peer has no listings");
    fmt::print("// {}: {}\n{}\n", workload.name, listing, peer.describe(listing, *program));
  }
}

int run_all(const std::vector<Peer>& peers, const Options& options) {
  Report report(options);
  std::vector<std::string> failures;
  for (const Peer& peer : peers) {
    for (const Workload& workload : options.workloads) {
      try {
        run_one(peer, workload, options, report);
      } catch (const std::exception& error) {
        report.add_failure(peer, workload, error.what());
        failures.push_back(fmt::format("{} ({})", workload.name, peer.name));
      }
    }
  }
  if (failures.empty()) return 0;
  fmt::print("\nFAILED: {}\n", fmt::join(failures, ", "));
  return 1;
}

}  // namespace

int run(int argc, char** argv, const std::vector<Peer>& peers, int default_shrink) {
  try {
    const Options options = parse_options(argc, argv, default_shrink);
    if (options.help) {
      fmt::print("usage: {} {}", argv[0], usage);
    } else if (options.list) {
      for (const Workload& workload : options.workloads) fmt::print("{}\n", workload.name);
    } else {
      return run_all(chosen_peers(peers, options), options);
    }
    return 0;
  } catch (const std::invalid_argument& error) {
    fmt::print(stderr, "{}: {}\n", argv[0], error.what());
    return 2;
  }
}

}  // namespace bench
