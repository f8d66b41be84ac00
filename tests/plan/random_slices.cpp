// Random loops that read, fold and write slices of changing lengths, against the same on the host.

#include <random>

#include "support/expect.hpp"

using namespace fusemat;

namespace {

constexpr int modulus = 101;  // keeps every sum exact

/// `count` neighbours, upwards or downwards from `first`.
struct Run {
  int first, count, step;

  [[nodiscard]] int operator[](int k) const { return first + k * step; }
  [[nodiscard]] Range subscript() const {
    const int end = (*this)[count];
    return range(first, end < 0 ? Bound(none) : Bound(end), step);
  }
};

/// A square matrix, and its twin on the host.
struct Twins {
  Twins(int size, int seed)
      : n(size), array(tabulate<double>({n, n}, [&](std::int64_t at) { return (at * at + seed) % modulus; })) {
    host = array.to_vector();
  }
  [[nodiscard]] double at(int i, int j) const { return host[i * n + j]; }

  /// Writes `rule(i, j)` to the host's block, having read all that first.
  template <class Rule>
  void write(Run rows, Run columns, const Rule& rule) {
    std::vector<double> next = host;
    for (int i = 0; i < rows.count; ++i) {
      for (int j = 0; j < columns.count; ++j) next[rows[i] * n + columns[j]] = std::fmod(rule(i, j), modulus);
    }
    host = std::move(next);
  }

  int n;
  Matrix<double> array;
  std::vector<double> host;
};

template <class Term>
double total_of(int count, const Term& term) {
  double total = 0;
  for (int k = 0; k < count; ++k) total += term(k);
  return total;
}

/// One of the ways in which `to` can take in parts of `from`, which may be the same matrix.
void statement(int kind, Twins& to, const Twins& from, int k, Run p, Run q) {
  const Matrix<double>& b = from.array;
  Matrix<double>& a = to.array;
  const Range ps = p.subscript(), qs = q.subscript();
  const Run only{k, 1, 1};
  const Run like_p{0, p.count, 1};
  const auto row_total = [&](int i) { return total_of(q.count, [&](int j) { return from.at(p[i], q[j]); }); };
  switch (kind) {
    case 0:
      a(k, k) = mod(dot(b(k, ps), b(like_p.subscript(), k)) + 1, modulus);
      return to.write(only, only, [&](int, int) {
        return 1 + total_of(p.count, [&](int j) { return from.at(k, p[j]) * from.at(j, k); });
      });
    case 1:
      a(ps, k) = mod(matmul(b(ps, qs) + 1, b(k, qs)), modulus);
      return to.write(p, only, [&](int i, int) {
        return total_of(q.count, [&](int j) { return (from.at(p[i], q[j]) + 1) * from.at(k, q[j]); });
      });
    case 2:
      a(k, qs) = mod(a(k, qs) + sum(b(ps, qs) + 1, axis(0)), modulus);
      return to.write(only, q, [&](int, int j) {
        return to.at(k, q[j]) + total_of(p.count, [&](int i) { return from.at(p[i], q[j]) + 1; });
      });
    case 3:
      a(ps, qs) = mod(a(ps, qs) + b(ps, k, new_axis) * b(k, qs), modulus);
      return to.write(p, q, [&](int i, int j) { return to.at(p[i], q[j]) + from.at(p[i], k) * from.at(k, q[j]); });
    case 4:
      a(k, 0) = mod(sum(square(sum(b(ps, qs), axis(1))) + 1), modulus);
      return to.write(only, {0, 1, 1}, [&](int, int) {
        return total_of(p.count, [&](int i) { return std::pow(row_total(i), 2) + 1; });
      });
    case 5:
      a(ps, qs) = mod(b(ps, qs) + sum(b(ps, qs), axis(1), keep_dims), modulus);
      return to.write(p, q, [&](int i, int j) { return from.at(p[i], q[j]) + row_total(i); });
    case 6: a(qs, ps) = transpose(b(ps, qs)); return to.write(q, p, [&](int j, int i) { return from.at(p[i], q[j]); });
    default:
      a(0, k) = mod(sum(b(ps, qs) + 1) + sum(b(k)), modulus);
      return to.write({0, 1, 1}, only, [&](int, int) {
        return total_of(p.count, row_total) + p.count * q.count +
               total_of(from.n, [&](int j) { return from.at(k, j); });
      });
  }
}

/// What lies before the counter `k` or after it, either way round, or something that has no regard for it.
Run run_for(unsigned form, int k, int n) {
  const Run run = form % 3 == 0 ? Run{0, k, 1} : (form % 3 == 1 ? Run{k + 1, n - k - 1, 1} : Run{k / 3, n / 2, 1});
  return form % 5 == 0 ? Run{run[run.count - 1], run.count, -1} : run;
}

}  // namespace

TEST_CASE("random loops over changing slices equal plain loops") {
  for (int seed = 0; seed < 16; ++seed) {
    CAPTURE(seed);
    std::mt19937 dice(seed);
    const auto below = [&](int count) { return static_cast<int>(dice() % count); };
    const int n = std::array{40, 64, 100, 150}[below(4)];
    std::array twins{Twins(n, 1), Twins(n, 2)};
    const std::mt19937 body(dice());
    const bool one_by_one = below(2) == 0;
    const int first = 1 + below(n - 5);
    for (int k = first; k < first + 3; ++k) {
      std::mt19937 same = body;
      for (const int kind : {seed % 8, static_cast<int>(same() % 8)}) {
        const std::array<unsigned, 4> draws{unsigned(same()), unsigned(same()), unsigned(same()), unsigned(same())};
        statement(kind, twins[draws[0] % 2], twins[draws[1] % 2], k, run_for(draws[2], k, n), run_for(draws[3], k, n));
      }
      if (one_by_one) eval(twins[0].array, twins[1].array);
    }
    for (const Twins& twin : twins) CHECK((twin.array.to_vector() == twin.host));
  }
}
