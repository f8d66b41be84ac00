// The dense routines in OpenBLAS's LAPACK, a matrix at a time.

#include <climits>
#include <cmath>
#include <cstring>
#include <numeric>

#include "devices/cpu/open_blas.hpp"
#include "fusemat/error.hpp"
#include "routines/dense/fortran.hpp"

namespace fusemat::routines::dense {
namespace {

/// In squares, so that the cache holds the lines of both sides when one of them is transposed.
template <std::int64_t Bytes>
void copy_matrix(const std::byte* from, const Source& strides, std::byte* to, const Matrices& shape, Part least) {
  constexpr std::int64_t side = 256 / Bytes;
  const std::int64_t rows = shape.rows;
  const std::int64_t down = strides.row_stride * Bytes;
  const std::int64_t across = strides.column_stride * Bytes;
  for (std::int64_t top = 0; top < rows; top += side) {
    const std::int64_t bottom = std::min(top + side, rows);
    const std::int64_t columns = least == Part::Whole ? shape.columns : bottom;
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = top; row < bottom; ++row)
        std::memcpy(to + (column * rows + row) * Bytes, from + row * down + column * across, Bytes);
    }
  }
}

/// LAPACK counts its workspace in an int, and overflows that without a word.
int as_length(double elements, const Matrices& a) {
  if (elements <= INT_MAX) return static_cast<int>(elements);
  throw ShapeError(
      fmt::format("a matrix of the shape {{{}, {}}} needs more workspace than LAPACK can count", a.rows, a.columns));
}

/// Where a subroutine that is asked with a length of -1 says how much workspace it wants.
class Wish {
 public:
  static constexpr int asks = -1;

  void* address() { return bytes_.data(); }

  /// It is a number of the matrix's type, and a float may have been rounded down.
  [[nodiscard]] int length(const Matrices& a) const {
    float in_floats = 0;
    double in_doubles = 0;
    std::memcpy(&in_floats, bytes_.data(), sizeof in_floats);
    std::memcpy(&in_doubles, bytes_.data(), sizeof in_doubles);
    return as_length(real_type(a.type) == DType::Float32 ? std::nextafter(in_floats, HUGE_VALF) : in_doubles, a);
  }

 private:
  alignas(16) std::array<std::byte, 16> bytes_{};
};

class OpenLapack final : public Lapack {
 public:
  explicit OpenLapack(Workspace& workspace) : workspace_(workspace) {}

  void copy(const Source& from, const Matrices& to, Part least) override {
    const int bytes = size_of(to.type);
    const auto copy_one = bytes == 4 ? copy_matrix<4> : (bytes == 8 ? copy_matrix<8> : copy_matrix<16>);
    for_each(to, [&](int k) { copy_one(from.data + k * from.batch_stride * bytes, from, to.at(k), to, least); });
  }

  void solve(const Matrices& a, const Matrices& b, const Matrices& status) override {
    const Fortran gesv(library_, a.type, "gesv");
    const Matrices swaps = workspace_.take(DType::Int32, 1, a.rows);
    for_each(a, [&](int k) { gesv(a.rows, b.columns, a.at(k), a.rows, swaps.data, b.at(k), b.rows, status.at(k)); });
  }

  void solve_triangular(const Triangles& triangles, const Matrices& b) override {
    const Fortran trsm(library_, b.type, "trsm");
    for_each(b, [&](int k) {
      trsm('L', triangles.is_lower ? 'L' : 'U', triangles.is_transposed ? 'T' : 'N',
           triangles.has_unit_diagonal ? 'U' : 'N', b.rows, b.columns, one_of(b.type),
           triangles.data + k * triangles.bytes_apart, triangles.leading, b.at(k), b.rows);
    });
  }

  void lu(const Matrices& a, const Matrices& swaps, const Matrices& status) override {
    const Fortran getrf(library_, a.type, "getrf");
    for_each(a, [&](int k) { getrf(a.rows, a.columns, a.at(k), a.rows, swaps.at(k), status.at(k)); });
  }

  void follow_swaps(const Matrices& swaps, const Matrices& order) override {
    for_each(order, [&](int k) {
      int* const rows = order.integers(k);
      std::iota(rows, rows + order.rows, 0);
      for (int step = 0; step < swaps.rows; ++step)
        std::swap(rows[step], rows[std::clamp(swaps.integers(k)[step], 1, order.rows) - 1]);
    });
  }

  void cholesky(const Matrices& a, const Matrices& status) override {
    const Fortran potrf(library_, a.type, "potrf");
    for_each(a, [&](int k) { potrf('L', a.rows, a.at(k), a.rows, status.at(k)); });
  }

  void qr(const Matrices& a, const Matrices& q) override {
    const Fortran geqrf(library_, a.type, "geqrf");
    const Fortran orgqr(library_, a.type, "orgqr", "ungqr");
    const int steps = a.shorter_side();
    const Matrices scales = workspace_.take(a.type, a.count, steps);
    int status = 0;  // which only a bad argument would change
    for_each_with_work(a, [&](int k, void* work, int length) {
      geqrf(a.rows, a.columns, a.at(k), a.rows, scales.at(k), work, length, &status);
    });
    copy(a.as_source(), q.first_columns(steps), Part::Whole);
    for_each_with_work(q, [&](int k, void* work, int length) {
      orgqr(q.rows, q.columns, steps, q.at(k), q.rows, scales.at(k), work, length, &status);
    });
  }

  void eigh(const Matrices& a, const Matrices& values, bool finds_vectors, const Matrices& status) override {
    const Fortran syevd(library_, a.type, "syevd", "heevd");
    const char job = finds_vectors ? 'V' : 'N';
    const double n = a.rows;
    const int most_reals = as_length(1 + 6 * n + (finds_vectors ? 2 * n * n : 0), a);
    const Matrices reals = workspace_.take(values.type, 1, is_complex(a.type) ? most_reals : 0);
    const Matrices integers = workspace_.take(DType::Int32, 1, 3 + 5 * a.rows);
    Wish of_reals;
    Wish of_integers;
    for_each_with_work(a, [&](int k, void* work, int length) {
      const bool asks = length == Wish::asks;
      void* const real_work = asks ? of_reals.address() : reals.data;
      void* const integer_work = asks ? of_integers.address() : integers.data;
      int outcome = 0;
      is_complex(a.type)
          ? syevd(job, 'L', a.rows, a.at(k), a.rows, values.at(k), work, length, real_work, reals.rows, integer_work,
                  integers.rows, &outcome)
          : syevd(job, 'L', a.rows, a.at(k), a.rows, values.at(k), work, length, integer_work, integers.rows, &outcome);
      if (!asks) *status.integers(k) = outcome;
    });
  }

  void svd(const Matrices& a, const Matrices& values, const Matrices& u, const Matrices& vh,
           const Matrices& status) override {
    const Fortran gesdd(library_, a.type, "gesdd");
    const char job = u.columns == 0 ? 'N' : (u.columns == a.columns ? 'S' : 'A');
    const double n = a.columns;
    const int most_reals = as_length(7 * n + (job == 'N' ? 0 : n * std::max(5 * n, 2 * (a.rows + n))), a);
    const Matrices reals = workspace_.take(values.type, 1, is_complex(a.type) ? most_reals : 0);
    const Matrices integers = workspace_.take(DType::Int32, 1, 8 * a.columns);
    for_each_with_work(a, [&](int k, void* work, int length) {
      int outcome = 0;
      const auto call = [&](const auto&... last) {
        gesdd(job, a.rows, a.columns, a.at(k), a.rows, values.at(k), u.at(k), u.rows, vh.at(k), vh.rows, work, length,
              last..., &outcome);
      };
      is_complex(a.type) ? call(reals.data, integers.data) : call(integers.data);
      if (length != Wish::asks) *status.integers(k) = outcome;
    });
  }

 private:
  template <class Call>
  void for_each(const Matrices& a, const Call& call) const {
    for (int k = 0; k < a.count && !workspace_.is_rehearsal(); ++k) call(k);
  }

  /// Makes `call(k, work, length)` once more at first, to ask for that length.
  template <class Call>
  void for_each_with_work(const Matrices& a, const Call& call) {
    Wish wish;
    call(0, wish.address(), Wish::asks);
    const int length = wish.length(a);
    std::byte* const work = workspace_.lend(std::int64_t{length} * size_of(a.type));
    for_each(a, [&](int k) { call(k, work, length); });
  }

  Workspace& workspace_;
  const SharedLibrary& library_ = devices::cpu::open_blas();
  devices::cpu::SerialBlas serial_;
};

}  // namespace

std::unique_ptr<Lapack> cpu_lapack(Workspace& workspace) { return std::make_unique<OpenLapack>(workspace); }

}  // namespace fusemat::routines::dense
