#include "harness/options.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <getopt.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace bench {

const char* const usage = R"([OPTION...] [WORKLOAD...]
Checks and times workloads. A name may be a pattern, such as 'softmax*'.
  --group NAME    main, odd, sweep, library, order, groups, products, odd-products, simulations, odd-simulations,
                  more-simulations, recurrences, solvers or sparse; by default main and odd, or all if workloads are named
  --peer NAME     only this peer, such as fusemat, fusemat-unfused or fusemat-fast
  --shrink K      arrays 4^K times smaller, K from 0 to 5; by default 0 on a GPU and 2 on the CPU
  --once          check, and time only the first call
  --json FILE     append a JSON line for each result
  --save FOLDER   write the elements of the results there, for twins.py to compare with NumPy's
  --suffix TEXT   append this to the peers' names in the output
  --explain, --source, --ptx
                  print that listing in place of timing
  --list          print only the names
--group and --peer may be repeated.
)";

namespace {

struct Group {
  std::string_view name;
  std::vector<Workload> (*workloads)(int shrink);
};

constexpr std::array all_groups{
    Group{"main", main_workloads},
    Group{"odd", [](int shrink) { return odd_variants(main_workloads(shrink)); }},
    Group{"sweep", sweep_workloads},
    Group{"library", library_workloads},
    Group{"order", order_workloads},
    Group{"groups", group_workloads},
    Group{"sparse", sparse_workloads},
    Group{"products", product_workloads},
    Group{"odd-products", [](int shrink) { return odd_variants(product_workloads(shrink), 1); }},
    Group{"simulations", simulation_workloads},
    Group{"odd-simulations", [](int shrink) { return odd_variants(simulation_workloads(shrink)); }},
    Group{"more-simulations", more_simulation_workloads},
    Group{"recurrences", recurrence_workloads},
    Group{"solvers", solver_workloads},
};

Group group_named(std::string_view name) {
  const auto* const group = std::ranges::find(all_groups, name, &Group::name);
  if (group == all_groups.end()) throw std::invalid_argument(fmt::format("there is no group '{}'", name));
  return *group;
}

int parse_shrink(std::string_view text) {
  if (text.size() == 1 && text[0] >= '0' && text[0] <= '5') return text[0] - '0';
  throw std::invalid_argument(fmt::format("--shrink takes 0 to 5, not '{}'", text));
}

std::vector<Workload> matching(const std::vector<Workload>& workloads, const std::vector<std::string>& patterns) {
  std::vector<Workload> chosen;
  for (const std::string& pattern : patterns) {
    const std::size_t before = chosen.size();
    std::ranges::copy_if(workloads, std::back_inserter(chosen),
                         [&](const Workload& w) { return fnmatch(pattern.c_str(), w.name.c_str(), 0) == 0; });
    if (chosen.size() == before) throw std::invalid_argument(fmt::format("no workload matches '{}'", pattern));
  }
  return chosen;
}

}  // namespace

Options parse_options(int argc, char** argv, int default_shrink) {
  static constexpr std::array<option, 13> known{{
      {"group", required_argument, nullptr, 'g'},
      {"peer", required_argument, nullptr, 'p'},
      {"shrink", required_argument, nullptr, 'k'},
      {"once", no_argument, nullptr, '1'},
      {"json", required_argument, nullptr, 'j'},
      {"save", required_argument, nullptr, 'v'},
      {"suffix", required_argument, nullptr, 's'},
      {"explain", no_argument, nullptr, 'l'},
      {"source", no_argument, nullptr, 'l'},
      {"ptx", no_argument, nullptr, 'l'},
      {"list", no_argument, nullptr, 'n'},
      {"help", no_argument, nullptr, 'h'},
      {},
  }};
  Options options;
  std::vector<Group> groups;
  int shrink = default_shrink;
  int which = 0;
  for (int code = 0; (code = getopt_long(argc, argv, "", known.data(), &which)) != -1;) {
    switch (code) {
      case 'g': groups.push_back(group_named(optarg)); break;
      case 'p': options.peers.emplace_back(optarg); break;
      case 'k': shrink = parse_shrink(optarg); break;
      case '1': options.once = true; break;
      case 'j': options.json_path = optarg; break;
      case 'v': options.save_folder = optarg; break;
      case 's': options.suffix = optarg; break;
      case 'l': options.listings.emplace_back(known.at(which).name); break;
      case 'n': options.list = true; break;
      case 'h': options.help = true; break;
      default: throw std::invalid_argument("see --help");
    }
  }

  const std::vector<std::string> patterns(argv + optind, argv + argc);
  if (groups.empty()) groups.assign(all_groups.begin(), patterns.empty() ? all_groups.begin() + 2 : all_groups.end());
  for (const Group& group : groups) std::ranges::move(group.workloads(shrink), std::back_inserter(options.workloads));
  if (!patterns.empty()) options.workloads = matching(options.workloads, patterns);
  return options;
}

}  // namespace bench
