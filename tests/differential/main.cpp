// Runs random programs through the library and through an interpreter, and shrinks those on which they differ.
//
// The library runs only in child processes, so a crash or a hang is a failure like any other.

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <map>

#include "fusemat/stats.hpp"
#include "generate.hpp"
#include "library.hpp"
#include "shrink.hpp"

namespace differential {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* usage = R"(usage: fusemat_differential [--OPTION NUMBER]...
Tests the device that FUSEMAT_DEVICE names.
  --seed     the first program; the others follow it (1)
  --count    how many programs to run (100, or no limit with --seconds)
  --seconds  start no program after this long
  --jobs     how many processes to use (1)
  --unfused  run one program in this many with fusion off as well (4)
  --chains   the percentage of programs that are deep chains of one kind of operation (10)
  --simulations the percentage of the others that are simulations (4)
  --points   about how many elements their fields have; the CPU sweeps only those above a megabyte (two sizes)
  --queries  the percentage of programs that also select, find distinct elements and apply masks (20)
  --products the percentage of programs, other than chains, around a product, a filter or attention (10)
  --bodies   the percentage of the rest that have scan, iterate or iterate_while (8)
  --shrink   how many seconds to spend on shrinking failures (60)
  --failures stop after this many (20)
  --patience how many seconds a program may take before it counts as hung (300)
  --print    with 1, print each program
)";

struct Options {
  std::int64_t seed = 1, count = -1, seconds = -1, jobs = 1, unfused = 4, chains = 10, simulations = 4, points = 0,
               queries = 20, products = 10, bodies = 8, shrink = 60, failures = 20, patience = 300, print = 0;
};

constexpr int most_jobs = 256;

/// What the processes share.
struct Board {
  struct Turn {
    std::int64_t seed = 0;
    bool grown = false;
  };
  std::array<Turn, most_jobs> turns;
  std::atomic<bool> stopping;
  std::atomic<int> multiprocessors;
  std::atomic<std::int64_t> started, passed, unfused, statements, kernels, exact, close, free;
};

/// Throws unless the library and the interpreter agree on `rounds` sets of values.
void check(const Program& program, int rounds, bool also_unfused, Compared& compared) {
  for (int round = 0; round < rounds; ++round) {
    const Program varied = with_other_values(program, round);
    const Readings expected = interpret(varied);
    execute(varied, true, 0, expected, compared);
    if (also_unfused && round == 0) execute(varied, false, 0, expected, compared);
    if (round == 1 && on_stand_in()) execute(varied, true, 1 + program.size() % 3, expected, compared);
  }
}

/// The third run of a plan is the first that can be replayed. Large programs would keep the interpreter too long.
int rounds_for(const Program& program, bool grown) {
  std::int64_t elements = 0;
  for (const Statement& statement : program.statements) elements += element_count(statement.shape);
  if (grown || elements > 10'000'000) return 1;
  return elements > 1'000'000 ? 2 : 3;
}

/// Starts a process that exits with 0 if `work` returns or finds its program invalid, and otherwise says why.
pid_t spawn(const std::function<void()>& work, const std::function<void(const char*)>& report) {
  (void)std::fflush(stdout);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child > 0) return child;
  int status = 0;
  try {
    work();
  } catch (const std::exception& error) {
    report(error.what());
    status = 1;
  }
  std::exit(status);  // NOLINT(concurrency-mt-unsafe): the sanitizers look for leaks at exit
}

class Session {
 public:
  explicit Session(const Options& options) : options_(options) {
    void* shared = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
    board_ = new (shared) Board{};
  }

  /// Whether every program passed.
  bool run() {
    std::map<pid_t, int> workers;
    std::vector<Board::Turn> failures;
    for (int job = 0; job < options_.jobs; ++job) workers[start_worker(job)] = job;
    while (!workers.empty()) {
      int status = 0;
      const int job = workers.extract(wait(&status)).mapped();
      if (status == 0) continue;
      failures.push_back(board_->turns[job]);
      if (WIFSIGNALED(status)) fmt::print("seed {}: killed by signal {}\n", failures.back().seed, WTERMSIG(status));
      if (std::ssize(failures) >= options_.failures) board_->stopping = true;
      if (!board_->stopping) workers[start_worker(job)] = job;
    }
    print_totals(failures.size());
    const auto deadline = Clock::now() + std::chrono::seconds(options_.shrink);
    for (const Board::Turn& failure : failures) {
      if (Clock::now() < deadline && board_->multiprocessors > 0) print_shrunk(failure, deadline);
    }
    return failures.empty() && board_->passed > 0;
  }

 private:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  [[nodiscard]] bool runs_unfused(const Board::Turn& turn) const {
    return turn.seed % options_.unfused == 0 && !turn.grown;
  }
  [[nodiscard]] Program program_of(const Board::Turn& turn) const {
    return generate(
        turn.seed, board_->multiprocessors, turn.grown,
        {static_cast<int>(options_.chains), static_cast<int>(options_.simulations), options_.points,
         static_cast<int>(options_.queries), static_cast<int>(options_.products), static_cast<int>(options_.bodies)});
  }

  pid_t start_worker(int job) {
    Board::Turn& turn = board_->turns[job];
    return spawn([&] { work(turn); }, [&](const char* why) { fmt::print("seed {}: {}\n", turn.seed, why); });
  }

  void work(Board::Turn& turn) {
    board_->multiprocessors = multiprocessors();
    while (options_.seconds < 0 || seconds() < static_cast<double>(options_.seconds)) {
      const std::int64_t index = board_->started++;
      if (board_->stopping || (options_.count >= 0 && index >= options_.count)) return;
      const std::int64_t compiles = fusemat::stats().compiles;
      Compared compared;
      for (const bool grown : {false, true}) {
        turn = {options_.seed + index, grown};
        const Program program = program_of(turn);
        if (options_.print != 0) fmt::print("seed {}:\n{}", turn.seed, to_string(program));
        alarm(options_.patience);
        check(program, rounds_for(program, grown), runs_unfused(turn), compared);
        board_->unfused += runs_unfused(turn) ? 1 : 0;
        board_->statements += grown ? 0 : program.size();
      }
      if (const std::int64_t passed = ++board_->passed; passed % 250 == 0) {
        fmt::print(stderr, "{} programs passed after {:.0f} s\n", passed, seconds());
      }
      board_->kernels += fusemat::stats().compiles - compiles;
      board_->exact += compared.exact;
      board_->close += compared.close;
      board_->free += compared.free;
    }
  }

  void print_totals(std::size_t failures) const {
    const Board& board = *board_;
    fmt::print("{} programs passed and {} failed, from seed {}, in {:.0f} s\n", board.passed.load(), failures,
               options_.seed, seconds());
    fmt::print("  {} statements, {} programs also unfused, {} kernels compiled\n", board.statements.load(),
               board.unfused.load(), board.kernels.load());
    fmt::print("  elements read: {} compared exactly, {} within a bound, {} left free by the order of a sum\n",
               board.exact.load(), board.close.load(), board.free.load());
  }

  void print_shrunk(const Board::Turn& turn, Clock::time_point deadline) const {
    const auto fails = [&](const Program& program, bool aloud) {
      const auto attempt = [&] {
        try {
          Compared compared;
          alarm(options_.patience);
          check(program, rounds_for(program, turn.grown), runs_unfused(turn), compared);
        } catch (const InvalidProgram&) {  // NOLINT(bugprone-empty-catch): it shows nothing about the library
        }
      };
      int status = 0;
      waitpid(spawn(attempt, [&](const char* why) { fmt::print("{}", aloud ? fmt::format("  {}\n", why) : ""); }),
              &status, 0);
      return status != 0;
    };
    const Program shortest = shrink(
        program_of(turn), [&](const Program& program) { return Clock::now() < deadline && fails(program, false); });
    fmt::print("\nseed {} shrinks to:\n{}", turn.seed, to_string(shortest));
    if (!fails(shortest, true)) fmt::print("  which passes alone, so the fault depends on what ran before it\n");
  }

  Options options_;
  Board* board_ = nullptr;
  Clock::time_point start_ = Clock::now();
};

Options parse(std::span<char*> arguments) {
  Options options;
  const std::map<std::string_view, std::int64_t*> fields{
      {"--seed", &options.seed},         {"--count", &options.count},
      {"--seconds", &options.seconds},   {"--jobs", &options.jobs},
      {"--unfused", &options.unfused},   {"--shrink", &options.shrink},
      {"--chains", &options.chains},     {"--simulations", &options.simulations},
      {"--points", &options.points},     {"--print", &options.print},
      {"--queries", &options.queries},   {"--failures", &options.failures},
      {"--patience", &options.patience}, {"--products", &options.products},
      {"--bodies", &options.bodies}};
  for (; arguments.size() >= 2 && fields.contains(arguments[0]); arguments = arguments.subspan(2)) {
    const std::string_view text = arguments[1];
    if (text.empty() || text.find_first_not_of("0123456789") != std::string_view::npos) break;
    *fields.at(arguments[0]) = std::stoll(arguments[1]);
  }
  if (!arguments.empty() || options.jobs < 1 || options.jobs > most_jobs || options.unfused < 1)
    throw std::invalid_argument(usage);
  if (options.count < 0 && options.seconds < 0) options.count = 100;
  return options;
}

}  // namespace
}  // namespace differential

int main(int argc, char** argv) try {
  return differential::Session(differential::parse({argv + 1, argv + argc})).run() ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
