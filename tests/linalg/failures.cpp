// Matrices that cannot be solved, arguments that make no sense, and libraries that fail.

#include <cmath>
#include <complex>
#include <filesystem>
#include <fstream>
#include <future>

#include "base/files.hpp"
#include "support/child.hpp"
#include "support/driver.hpp"
#include "support/expect.hpp"

using namespace fusemat;

namespace {

/// Identities, but for the diagonal of those at {1, 0} and {1, 2}.
Array<double, 4> identities_but(double flaw, std::int64_t side = 2) {
  const std::int64_t each = side * side;
  return tabulate<double>({2, 3, side, side}, [&](std::int64_t at) {
    const bool is_flawed = at == 4 * each - 1 || at == 5 * each;
    return is_flawed ? flaw : static_cast<double>(at % each % (side + 1) == 0);
  });
}

/// The shortest side that is too long for registers.
constexpr std::int64_t for_library = 9;

/// Which of the six matrices have NaN throughout. The others must have none.
template <int Rank>
std::vector<int> lost_in(const Array<double, Rank>& result) {
  const std::vector<double> elements = result.to_vector();
  const std::int64_t each = result.size() / 6;
  std::vector<int> lost;
  for (int k = 0; k < 6; ++k) {
    const auto nans =
        std::count_if(&elements[k * each], &elements[k * each] + each, [](double x) { return std::isnan(x); });
    CHECK(nans % each == 0);
    if (nans > 0) lost.push_back(k);
  }
  return lost;
}

template <int Rank>
void check_reported(const Array<double, Rank>& result, const std::string& name, const std::string& flaw) {
  const std::string message = name + ": the matrix at {1, 0} of the batch " + flaw;
  CHECK_REFUSED(LinAlgError, message.c_str(), result.to_vector());
  CHECK(lost_in(result) == std::vector{3, 5});
}

}  // namespace

TEST_CASE("the first matrix that fails is reported once, and from then on only those that failed are NaN") {
  for (const std::int64_t side : {std::int64_t{2}, for_library}) {
    const Vector<double> b = counting<double>({side});
    const Array<double, 4> singular = identities_but(0, side);
    check_reported(solve(singular, b), "solve", "is singular");
    check_reported(solve_triangular(singular, b), "solve_triangular", "is singular");
    check_reported(inv(singular), "inv", "is singular");
    check_reported(matrix_power(singular, -2), "matrix_power", "is singular");
    for (const double flaw : {0.0, -1.0, double{NAN}})
      check_reported(cholesky(identities_but(flaw, side)), "cholesky", "is not positive definite");
  }
}

TEST_CASE("a single matrix has no place to name") {
  const Matrix<float> l = cholesky(Matrix<float>{{1, 3}, {3, 1}});
  CHECK_REFUSED(LinAlgError, "cholesky: the matrix is not positive definite", synchronize(l));
  check(l, {{NAN, NAN}, {NAN, NAN}});
  CHECK_REFUSED(LinAlgError, "solve: the matrix is singular",
                solve(ones<std::complex<float>>({2, 2}), ones<float>({3, 2, 1})).to_vector());
}

TEST_CASE("a failure reaches what is computed from it, and is reported once for all results and uses") {
  const Array<double, 3> x = solve(identities_but(0), Vector<double>{1, 2});
  const Scalar<double> total = eval(sum(x * 2));
  for (int later = 0; later < 300; ++later) eval(inv(Matrix<double>{{1, 0}, {0, 1}}));  // whose flags push it out
  CHECK_REFUSED(LinAlgError, "at {1, 0}", total.item());
  check(x(0, 1), {1, 2});
  CHECK(lost_in(x) == std::vector{3, 5});

  const auto [values, vectors] = eigh(identities_but(NAN));
  CHECK_THROWS_AS(static_cast<void>(values.to_vector()), LinAlgError);
  CHECK(lost_in(vectors) == std::vector{3, 5});
}

TEST_CASE("a check goes along into other kinds of kernel") {
  const Fusion fusion{on_then_off()};
  const auto inverses = [](double flaw) { return inv(identities_but(flaw))(all, all, 0, 0); };
  const auto uses = [&](double flaw) {
    return std::array<Scalar<double>, 3>{sum(cumsum(inverses(flaw), axis(1))), sort(inverses(flaw))(1, 0),
                                         sum(concatenate(inverses(1), inverses(flaw)))};
  };
  const std::array sound = uses(0.5);
  Expect{}(stack(sound[0], sound[1], sound[2]), {13, 1, 13});
  for (const Scalar<double>& use : uses(0)) CHECK_REFUSED(LinAlgError, "inv: the matrix at {1, 0}", use.item());
}

TEST_CASE("a result that reads a span fails at each read") {
  const Matrix<double> stored{{1, 1}, {1, 1}};
  const auto of_span = inv(stored.span());
  for (int read = 0; read < 2; ++read) CHECK_REFUSED(LinAlgError, "is singular", of_span.to_vector());
}

TEST_CASE("under CheckFinite a failure is thrown where it is written") {
  const CheckFinite checked;
  CHECK_REFUSED(LinAlgError, "is singular", inv(Matrix<double>{{0}}));
  CHECK_REFUSED(FloatingPointError, "inv: made an infinity", inv(Matrix<double>{{1e-320}}));
}

TEST_CASE("the ends of rows raise no false alarm") {
  const Array<float, 3> a = tabulate<float>({37, 1, 1}, [](std::int64_t at) { return (at + 1) * (at + 1); });
  check(pad(cholesky(a)(range(34, 37), 0, 0), {{1, 1}}), {0, 35, 36, 37, 0});
  CHECK(sum(cholesky(a)).item() == 37 * 19);
}

TEST_CASE("no iteration is given a NaN or an infinity") {
  const std::string flaw = "holds a NaN or an infinity";
  for (const double bad : {double{NAN}, HUGE_VAL}) {
    const Array<double, 4> a = identities_but(bad);
    check_reported(eigvalsh(a), "eigvalsh", flaw);
    check_reported(svd(a).vh, "svd", flaw);
    check_reported(svdvals(a), "svdvals", flaw);
    check_reported(pinv(a), "pinv", flaw);
    check_reported(lstsq(a, Vector<double>{1, 2}), "lstsq", flaw);
    check_reported(matrix_norm(a, matrix_ord::two), "matrix_norm", flaw);
    const Matrix<std::int64_t> ranks = matrix_rank(a);
    CHECK_REFUSED(LinAlgError, "matrix_rank", ranks.to_vector());
    check(ranks, {{2, 2, 2}, {-1, 2, -1}});
  }
}

TEST_CASE("elimination and QR pass a NaN on") {
  for (const Array<double, 4>& a : {identities_but(NAN), identities_but(NAN, for_library)}) {
    CHECK(lost_in(inv(a)) == std::vector{3, 5});
    CHECK(lost_in(lu(a).u) == std::vector{3, 5});
    CHECK(lost_in(qr(a).q) == std::vector{3, 5});
  }
  check(solve(Matrix<double>{{1, 2}, {NAN, 0}}, Vector<double>{1, 1}), {NAN, NAN});
}

TEST_CASE("an iteration that does not converge is reported") {
  if (!on_stand_in()) return;
  const Array<double, 4> a = identities_but(1);
  for (const Array<double, 3>& values : {eigvalsh(a), svdvals(a)}) {
    const Outage outage(stand_in_convergence, 4);
    CHECK_REFUSED(LinAlgError, "at {1, 1} of the batch holds a NaN or an infinity, or did not converge",
                  values.to_vector());
    CHECK(lost_in(values) == std::vector{4, 5});
  }
}

TEST_CASE("shapes and options that make no sense are refused where they are written") {
  const Matrix<float> tall = zeros<float>({3, 2});
  const Array<float, 3> squares = zeros<float>({4, 2, 2});
  CHECK_REFUSED(ShapeError, "inv: the shape {3, 2} does not end in a square", inv(tall));
  CHECK_REFUSED(ShapeError, "solve: the shape {3, 2} does not end", solve(tall, tall));
  CHECK_REFUSED(ShapeError, "det: the shape", det(tall));
  CHECK_REFUSED(ShapeError, "cholesky: the shape", cholesky(tall));
  CHECK_REFUSED(ShapeError, "eigh: the shape", eigh(tall));
  CHECK_REFUSED(ShapeError, "matrix_power: the shape", matrix_power(tall, 1));
  CHECK_REFUSED(ShapeError, "solve: a matrix of the shape {4, 2, 2} and a right-hand side of the shape {4, 2} differ",
                solve(squares, zeros<float>({4, 2})));
  CHECK_REFUSED(ShapeError, "lstsq: the batch axes of the shapes {4, 2, 2} and {3, 2, 1} do not broadcast",
                lstsq(squares, zeros<float>({3, 2, 1})));
  CHECK_REFUSED(ShapeError, "2^31 or more", lu(zeros<float>({50'000, 50'000})));
  CHECK_REFUSED(ShapeError, "qr: a full factor of 50000 by 50000", qr(zeros<float>({50'000, 1}), full_matrices));
  CHECK_REFUSED(ValueError, "pinv: the cutoff -1 is not", pinv(tall, relative_cutoff(-1)));
  CHECK_REFUSED(ValueError, "write cast<double>(a)", matrix_power(eye<int>(2), -1));
}

TEST_CASE("a solver whose launch fails can be run again") {
  if (!on_stand_in()) return;
  for (int successes = 0; successes < 9; ++successes) {
    const Array<double, 3> x = solve(2 * identities_but(1, for_library), full<double>(for_library, 6));
    {
      const Outage outage(stand_in_launch, successes);
      CHECK_THROWS_AS(eval(x), DeviceError);
    }
    CHECK(x.to_vector() == std::vector<double>(6 * for_library, 3));
  }
}

TEST_CASE("threads solve at once" * doctest::test_suite("threads")) {
  const auto solves = [device = current_device()](double scale) {
    const UseDevice use{device};
    bool is_right = true;
    for (std::int64_t count = 300; count < 310; ++count) {
      const auto a = tabulate<double>({count, 9, 9}, [&](std::int64_t at) { return at % 81 % 10 == 0 ? scale : 0; });
      is_right = is_right && inv(a).to_vector().back() == 1 / scale;
    }
    return is_right;
  };
  auto other = std::async(std::launch::async, solves, 2);
  CHECK(solves(4));
  CHECK(other.get());
}

// Alone in its process, as only then are calls captured.
CHILD_CASE("a loop of solvers") {
  const Matrix<double> a = eval(flip(eye<double>(for_library), axis(0)));
  const Vector<double> start = counting<double>({for_library});
  const std::array expected{flip(start).to_vector(), start.to_vector()};
  std::optional<Stream> stream;
  if (on_gpu()) stream.emplace();
  const UseStream on{stream ? stream->get() : nullptr};
  Vector<double> x = start;
  for (int round = 0; round < 6; ++round) {
    for (int turn = 0; turn < 7; ++turn) x = solve(a, x);
    CHECK(x.to_vector() == expected[round % 2]);
  }
}

TEST_CASE("solvers run on the program's stream, and between the kernels that are replayed") {
  check_child(run_child("a loop of solvers"));
}

CHILD_CASE("a solver without its library") {
  CHECK_REFUSED(DeviceError, "install libcusolver", inv(eye<double>(for_library)).to_vector());
  check(inv(Matrix<double>{{2}}), {{0.5}});
}

TEST_CASE("a library that cannot be loaded is named, with what to install") {
  if (!on_stand_in()) return;
  const TemporaryFolder folder;
  for (const char* name : {"libcusolver.so.11", "libcusolver.so.12"}) std::ofstream(folder.path() / name) << "damaged";
  const std::string path = folder.path().string() + ":" + std::getenv("LD_LIBRARY_PATH");
  check_child(run_child("a solver without its library", {"LD_LIBRARY_PATH=" + path}));
}
