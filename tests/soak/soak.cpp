// Mixed work at changing sizes. It fails if a result is wrong, or if memory or the number of loaded kernels differs by
// more than 10% between half time and the end.

#include <unistd.h>

#include <chrono>
#include <cmath>
#include <fstream>
#include <fusemat/fusemat.hpp>
#include <random>

namespace {

namespace fm = fusemat;
using fm::all, fm::axis, fm::keep_dims, fm::none, fm::range;

// More formulas than the 1,024 kernels that the library keeps, so that it goes on unloading and loading them.
constexpr int steps_of_formula = 4;
constexpr int kinds_of_step = 6;
constexpr int formulas = 1296;
constexpr int formulas_in_turn = 16;

void require(bool holds, std::string_view what) {
  if (!holds) throw std::runtime_error(fmt::format("wrong result from {}", what));
}

/// Formula `number` of a float or of an array.
template <class T>
T formula(int number, const T& x) {
  T y = x;
  for (int step = 0; step < steps_of_formula; ++step, number /= kinds_of_step) {
    switch (number % kinds_of_step) {
      case 0: y = T(y + x); break;
      case 1: y = T(y - x); break;
      case 2: y = T(y * x); break;
      case 3: y = T(y / x); break;
      case 4: y = T(y + 3.F); break;
      default: y = T(y * 0.5F);
    }
  }
  return y;
}

class Work {
 public:
  void turn() {
    new_kernels();
    for (int round = 0; round < 2; ++round) {
      const fm::Matrix<float> x = eval(draws_.uniform<float>({size(200), size(400)}));
      rows(x);
      product(x);
      stencil(x);
      histogram(x);
    }
    if (++turns_ % 16 == 0) long_loop();
  }

  [[nodiscard]] int turns() const { return turns_; }
  [[nodiscard]] bool has_met_every_formula() const { return turns_ * formulas_in_turn >= formulas; }

 private:
  /// Even sizes of the upper half, which change the plan every time and the kernel seldom.
  std::int64_t size(std::int64_t most) { return std::uniform_int_distribution(most / 4, most / 2)(sizes_) * 2; }

  void new_kernels() {
    std::vector<fm::Vector<float>> results;
    const std::int64_t length = size(20'000);
    const int first = turns_ * formulas_in_turn % formulas;
    for (int k = 0; k < formulas_in_turn; ++k) {
      const fm::Vector<float> x = fm::from_host(std::vector(length + k, 1.5F));
      results.push_back(formula(first + k, x));
    }
    // One evaluation compiles its kernels side by side.
    std::apply([&](auto... k) { fm::eval(results[k]...); },
               std::array{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
    for (int k = 0; k < formulas_in_turn; ++k) require(results[k](-1).item() == formula(first + k, 1.5F), "a formula");
  }

  static void rows(const fm::Matrix<float>& x) {
    const fm::Matrix<float> running = cumsum(softmax(x, axis(1)), axis(1));
    require(max(abs(running(all, -1) - 1)).item() < 1e-4F, "softmax and cumsum");
  }

  void product(const fm::Matrix<float>& x) {
    const fm::Matrix<float> sums = matmul(x, fm::ones<float>({x.cols(), size(64)}));
    require(max(abs(sums - sum(x, axis(1), keep_dims))).item() < 1e-2F, "matmul");
  }

  static void stencil(const fm::Matrix<float>& x) {
    fm::Matrix<float> field = x;
    for (int step = 0; step < 3; ++step) {
      field(range(1, -1), all) = (field(range(2, none), all) + field(range(none, -2), all)) / 2;
    }
    require(max(field).item() <= max(x).item(), "a stencil");
  }

  void histogram(const fm::Matrix<float>& x) {
    const std::int64_t bins = size(1000);
    const fm::Vector<int> indices = draws_.integers<int>(0, static_cast<int>(bins), {x.size()});
    fm::Vector<int> counts = fm::zeros<int>({bins});
    scatter_add(counts, indices, fm::ones<int>({x.size()}), axis(0));
    require(sum(counts).item() == x.size(), "scatter_add");
  }

  void long_loop() {
    fm::Vector<float> total = fm::zeros<float>({size(5000)});
    for (int step = 0; step < 1500; ++step) total += 1;
    require(total(0).item() == 1500, "a loop with no eval");
  }

  std::mt19937 sizes_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run does the same work
  fm::Random draws_{1};
  int turns_ = 0;
};

struct Usage {
  std::int64_t host_bytes, device_bytes, kernels;
};

Usage measure(std::string_view when, const Work& work) {
  fm::synchronize();
  std::int64_t mapped = 0;
  std::int64_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  const fm::Stats stats = fm::stats();
  const Usage usage{resident * sysconf(_SC_PAGESIZE), stats.bytes_reserved, stats.loaded_kernels};
  fmt::print(
      "{}: {} kB of host memory, {} kB of device memory, {} loaded kernels ({} turns, {} compiles, {} disk hits)\n",
      when, usage.host_bytes / 1000, usage.device_bytes / 1000, usage.kernels, work.turns(), stats.compiles,
      stats.disk_hits);
  (void)std::fflush(stdout);
  return usage;
}

bool is_level(std::int64_t before, std::int64_t after) { return std::abs(after - before) * 10 <= before; }

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: fusemat_soak SECONDS");
  const std::chrono::duration<double> duration(std::stod(argv[1]));
  const auto start = std::chrono::steady_clock::now();
  Work work;
  while (std::chrono::steady_clock::now() < start + duration / 2) work.turn();
  const Usage half = measure("half time", work);
  if (!work.has_met_every_formula()) throw std::runtime_error("the caches were not full by half time; run for longer");
  while (std::chrono::steady_clock::now() < start + duration) work.turn();
  const Usage end = measure("      end", work);

  const bool level = is_level(half.host_bytes, end.host_bytes) && is_level(half.device_bytes, end.device_bytes) &&
                     is_level(half.kernels, end.kernels);
  fmt::print("{} on {}\n", level ? "level within 10%" : "NOT LEVEL", to_string(fm::current_device()));
  return level ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
