// Products on the CPU among threads, forks and other users of OpenBLAS.

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <future>

#include "devices/cpu/open_blas.hpp"
#include "fusemat/fusemat.hpp"
#include "support/child.hpp"

namespace {

namespace fm = fusemat;

template <class T>
std::size_t hash_of_product(std::int64_t batches, std::int64_t m, std::int64_t k, std::int64_t n) {
  const auto operand = [&](std::int64_t rows, std::int64_t columns) {
    std::vector<T> values(static_cast<std::size_t>(batches * rows * columns));
    for (std::size_t at = 0; at < values.size(); ++at) values[at] = T(1) / static_cast<T>(at % 997 + 3);
    return fm::from_host(values, {batches, rows, columns});
  };
  const std::vector<T> result = matmul(operand(m, k), operand(k, n)).to_vector();
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(result.data()), result.size() * sizeof(T)});
}

std::string hashes_of_products() {
  return fmt::format("hashes {} {} {} {}", hash_of_product<float>(1, 517, 1031, 263),
                     hash_of_product<double>(1, 301, 777, 299), hash_of_product<float>(1, 37, 9001, 75),
                     hash_of_product<float>(5, 150, 613, 97));
}

TEST_SUITE("host") {
  CHILD_CASE("hashes of products") { fmt::print("{}\n", hashes_of_products()); }

  TEST_CASE("the bits of a product depend on no thread count") {
    const std::string expected = hashes_of_products();
    for (const std::string count : {"1", "2", "7"}) {
      const Child child = run_child("hashes of products", {"FUSEMAT_THREADS=" + count, "OPENBLAS_NUM_THREADS=" + count,
                                                           "OMP_NUM_THREADS=" + count});
      check_child(child, expected);
    }
  }

  TEST_CASE("a program's own use of OpenBLAS keeps its thread count, which changes no product") {
    const auto threads = fm::devices::cpu::open_blas().function<int (*)()>("openblas_get_num_threads");
    const auto set_threads = fm::devices::cpu::open_blas().function<void (*)(int)>("openblas_set_num_threads");
    const std::string expected = hashes_of_products();
    const int usual = threads();
    set_threads(5);
    const int chosen = threads();
    std::future<std::string> other = std::async(std::launch::async, hashes_of_products);
    CHECK(hashes_of_products() == expected);
    CHECK(other.get() == expected);
    CHECK(threads() == chosen);
    set_threads(usual);
  }

// The sanitizers' own locks are not safe across such a fork.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  CHILD_CASE("forks among products") {
    alarm(120);
    const fm::Matrix<float> twos = fm::eval(fm::full<float>({256, 256}, 2));
    const auto multiplies = [&]() noexcept {
      return matmul(twos, twos).to_vector() == std::vector<float>(1 << 16, 1024);
    };
    REQUIRE(multiplies());
    std::atomic<bool> forking = true;
    const auto keep_multiplying = [&] {
      while (forking) fm::eval(matmul(twos, twos));
      return multiplies();
    };
    std::array others{std::async(std::launch::async, keep_multiplying),
                      std::async(std::launch::async, keep_multiplying)};
    int status = 0;
    for (int turn = 0; turn < 30 && status == 0; ++turn) {
      const pid_t child = fork();
      if (child == 0) {
        alarm(30);
        _exit(multiplies() ? 0 : 1);
      }
      waitpid(child, &status, 0);
    }
    forking = false;
    CHECK(status == 0);
    for (auto& other : others) CHECK(other.get());
  }

  TEST_CASE("a fork during other threads' products leaves both processes able to multiply") {
    check_child(run_child("forks among products", {"FUSEMAT_THREADS=3"}));
  }
#endif
}

}  // namespace
