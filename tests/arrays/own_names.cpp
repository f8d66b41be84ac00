// A program's own functions for arrays must go on being chosen when the library gains one of the same name.

#include "support/expect.hpp"

namespace {

struct Own {};
using Floats = fm::Vector<float>;
using Table = fm::Matrix<float>;
using Keys = fm::Vector<int>;

// Each has one parameter list that the library's function also takes.
#define OWN(name, Parameters, arguments)        \
  Own name Parameters { return {}; }            \
  TEST_CASE("a program's own " #name " wins") { \
    [[maybe_unused]] Floats v;                  \
    [[maybe_unused]] Table m;                   \
    [[maybe_unused]] Keys keys;                 \
    CHECK(is_own(name arguments));              \
  }

constexpr bool is_own(Own /*unused*/) { return true; }

// NOLINTBEGIN(performance-unnecessary-value-param): so people write them
OWN(flip, (const Table&), (m))
OWN(repeat, (const Floats&, int), (v, 2))
OWN(tile, (Floats, int), (v, 2))
OWN(meshgrid, (const Floats&, const Floats&), (v, Floats{}))
OWN(squeeze, (const Table&, fm::Axes<1>), (m, fm::axis(0)))
OWN(move_axis, (const Table&, int, int), (m + m, 0, 1))
OWN(matrix_transpose, (const Table&), (Table{}))
OWN(sliding_window, (const Floats&, int), (v, 3))
OWN(outer, (const Floats&, const Floats&), (v, v))
OWN(cross, (Floats, Floats), (v, v))
OWN(trace, (const Table&), (m))
OWN(diag, (const Floats&), (v))
OWN(sort, (Floats&), (v))
OWN(argsort, (const Floats&), (v))
OWN(top_k, (const Floats&, int), (v, 2))
OWN(median, (Floats), (v))
OWN(nanmedian, (const Floats&), (Floats{}))
OWN(quantile, (const Floats&, double), (v, 0.5))
OWN(unique, (const Keys&), (keys))
OWN(unique_counts, (const Keys&), (keys))
OWN(unique_inverse, (const Keys&), (keys))
OWN(isin, (const Keys&, const Keys&), (keys, keys))
OWN(nansum, (const Floats&), (v))
OWN(nanmean, (const Floats&), (Floats{}))
OWN(nanvar, (Floats), (v))
OWN(nanstddev, (const Floats&), (v))
OWN(nanmin, (const Floats&), (v))
OWN(nanmax, (const Floats&), (v))
OWN(cummin, (const Floats&), (v))
OWN(cummax, (Floats&), (v))
OWN(interp, (const Floats&, const Floats&, const Floats&), (v, v, v))
OWN(cov, (const Table&), (m))
OWN(corrcoef, (const Floats&, const Floats&), (v, v))
OWN(log_softmax, (const Table&), (m))
OWN(logaddexp, (const Floats&, const Floats&), (v, v))
OWN(scatter_min, (Floats&, const Keys&, const Floats&), (v, keys, v))
OWN(scatter_max, (Floats&, const Keys&, float), (v, keys, 1.F))
OWN(sparse_from_triplets, (const Keys&, const Keys&, const Floats&, fm::Shape<2>), (keys, keys, v, fm::Shape<2>{}))
OWN(sparse_from_csr, (Keys, Keys, Floats, const fm::Shape<2>&), (keys, keys, v, {1, 1}))
OWN(histogram, (const Floats&, int, float, float), (v, 4, 0.F, 1.F))
OWN(bincount, (Keys, int), (keys, 3))
OWN(weighted_by, (const Floats&), (v))
OWN(convolve, (const Floats&, const Floats&), (v, Floats{}))
OWN(correlate, (Table, Table), (m, m))
OWN(conv_layer, (const Table&, const Table&), (m, m))
OWN(tensordot, (const Table&, const Table&, fm::Axes<1>, fm::Axes<1>), (m, m, fm::axis(0), fm::axis(0)))
OWN(einsum, (const std::string&, const Table&), ("ii", m))
OWN(attention, (const Table&, const Table&, const Table&), (m, m, Table{}))
OWN(masked_by, (const Floats&), (v))
OWN(solve, (const Table&, const Floats&), (m, v))
OWN(solve_triangular, (Table, Floats), (m, Floats{}))
OWN(lstsq, (const Table&, const Table&), (m, m))
OWN(inv, (Table), (m))
OWN(pinv, (const Table&), (Table{}))
OWN(det, (const Table&), (m))
OWN(slogdet, (const Table&), (m))
OWN(cholesky, (Table&), (m))
OWN(lu, (Table&), (m))
OWN(qr, (const Table&), (m))
OWN(svd, (const Table&), (m))
OWN(svdvals, (const Table&), (m))
OWN(eigh, (const Table&), (m))
OWN(eigvalsh, (Table), (m))
OWN(matrix_rank, (const Table&), (m))
OWN(matrix_power, (const Table&, int), (m, 2))
OWN(matrix_norm, (const Table&), (m))
OWN(scan, (const Floats&, float, const Floats&), (v, 0.F, v))
OWN(iterate, (const Floats&, Floats, int), (v, v, 3))
OWN(iterate_while, (const Floats&, const Floats&, const Floats&, int), (v, v, v, 3))
OWN(lfilter, (const Floats&, const Floats&, const Floats&), (v, v, v))
OWN(solve_tridiagonal, (const Floats&, const Floats&, const Floats&, Floats), (v, v, v, v))
// NOLINTEND(performance-unnecessary-value-param)
#undef OWN

template <class T>
Own diff(const fm::Vector<T>& /*unused*/) {
  return {};
}

}  // namespace

TEST_CASE("a program's own template wins for the arrays that it takes, and leaves the library the others") {
  Floats v;
  CHECK(is_own(diff(v)));
  CHECK(is_own(diff(Keys{})));
  check(diff(Table{{1, 3}}), {{2}});
}
