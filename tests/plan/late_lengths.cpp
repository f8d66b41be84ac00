// Slices that grow or shrink in each turn, and writes that read another part of their own array.

#include <set>

#include "runtime/evaluate.hpp"
#include "support/counts.hpp"
#include "support/expect.hpp"

using namespace fusemat;

namespace {

/// How many different plans it runs, whether or not they were cached.
template <class Work>
std::int64_t plans_of(const Work& work) {
  std::vector<runtime::Evaluation> evaluations;
  struct Log {
    ~Log() { runtime::evaluation_log = nullptr; }
  } const log;
  runtime::evaluation_log = &evaluations;
  work();
  std::set<std::vector<std::int64_t>> keys;
  for (const runtime::Evaluation& evaluation : evaluations) keys.insert(*evaluation.origin->key);
  return std::ssize(keys);
}

struct Costs {
  std::int64_t plans = 0, launches = 0, peak_bytes = 0;
};

template <class Work>
Costs costs_of(const Work& work) {
  Costs costs;
  costs.plans = plans_of([&] { costs.peak_bytes = peak_bytes_of([&] { costs.launches = launches_of(work); }); });
  return costs;
}

/// Small whole numbers, which no order of a sum rounds.
double pattern(std::int64_t position) { return static_cast<double>(position * 7919 % 5 - 2); }

/// Ones on the diagonal, `pattern` on one side of it, and NaN on the other.
Matrix<double> triangle(int n, bool lower) {
  return tabulate<double>({n, n}, [&](std::int64_t at) {
    if (at / n == at % n) return 1.0;
    return (at / n > at % n) == lower ? pattern(at) : NAN;
  });
}

}  // namespace

TEST_CASE("substitution is one kernel a turn, in place, with a plan for each doubling") {
  constexpr int n = 1000;
  const Vector<double> solution = tabulate<double>({n}, pattern);
  for (const bool forward : {true, false}) {
    const Matrix<double> a = triangle(n, forward);
    const Vector<double> b = eval(matmul(where(isnan(a), 0, a), solution));
    for (const bool one_by_one : {false, true}) {
      CAPTURE(forward);
      CAPTURE(one_by_one);
      Vector<double> x = eval(full({n}, double{NAN}));
      const auto solve = [&] {
        for (int turn = 0; turn < n; ++turn) {
          const int i = forward ? turn : n - 1 - turn;
          const Range known = forward ? range(0, i) : range(i + 1, n);
          x(i) = (b(i) - dot(a(i, known), x(known))) / a(i, i);
          if (one_by_one) eval(x);
        }
        eval(x);
      };
      const Costs costs = costs_of(solve);
      CHECK(costs.plans <= 12);
      CHECK(costs.launches == n);
      CHECK(costs.peak_bytes == 0);
      check(x, solution);
    }
  }
}

TEST_CASE("a long loop with a growing slice makes few plans across the cuts of its window") {
  constexpr int n = 8000;
  const Vector<double> weights = tabulate<double>({n}, pattern);
  Vector<double> x = eval(ones<double>({n}));
  const std::int64_t plans = plans_of([&] {
    for (int i = 1; i < n; ++i) x(i) = mod(dot(weights(range(0, i)), x(range(0, i))) + i, 7);
    eval(x);
  });
  CHECK(plans <= 16);  // a window that spans a doubling has its own
  std::vector<double> expected{1};
  double total = 0;
  for (int i = 1; i < n; ++i) {
    total += pattern(i - 1) * expected.back();
    expected.push_back(total + i - 7 * std::floor((total + i) / 7));
  }
  CHECK(x.to_vector() == expected);
}

TEST_CASE("elimination updates what is left of its matrix in place") {
  constexpr int n = 200;
  const Matrix<double> lower = eval(where(isnan(triangle(n, true)), 0, triangle(n, true)));
  const Matrix<double> upper = eval(where(isnan(triangle(n, false)), 0, triangle(n, false)));
  for (const bool one_by_one : {false, true}) {
    CAPTURE(one_by_one);
    Matrix<double> a = eval(matmul(lower, upper));
    const auto eliminate = [&] {
      for (int k = 0; k < n - 1; ++k) {
        const Range rest = range(k + 1, n);
        a(rest, k) /= a(k, k);
        a(rest, rest) -= a(rest, k, new_axis) * a(k, rest);
        if (one_by_one) eval(a);
      }
      eval(a);
    };
    const Costs costs = costs_of(eliminate);
    CHECK(costs.plans <= 11);
    CHECK(costs.launches == 2 * (n - 1));
    CHECK(costs.peak_bytes == 0);
    check(a, lower + upper - eye<double>(n));
  }
}

TEST_CASE("a running mean and maximum see nothing past their length") {
  constexpr int n = 300;
  Vector<float> seen = eval(full({n}, NAN));
  Vector<float> means = eval(zeros<float>({n}));
  Vector<float> largest = eval(zeros<float>({n}));
  const std::int64_t plans = plans_of([&] {
    for (int i = 0; i < n; ++i) {
      seen(i) = -1 - 2 * (n - i);
      means(i) = mean(seen(range(0, i + 1)));
      largest(i) = max(seen(range(0, i + 1)));
      eval(means, largest);
    }
  });
  CHECK(plans <= 11);
  check(means, tabulate<float>({n}, [](std::int64_t i) { return -1 - 2 * n + i; }));
  check(largest, tabulate<float>({n}, [](std::int64_t i) { return -1 - 2 * (n - i); }));
}

TEST_CASE("attention over a growing cache plans once for each doubling") {
  constexpr int heads = 3, places = 140, width = 16;
  Random rng{1};
  const Array<float, 3> tokens = eval(rng.normal<float>({heads, places, width}));
  Array<float, 3> cache = eval(full({heads, places, width}, NAN));
  Array<float, 3> out = eval(zeros_like(tokens));
  const std::int64_t plans = plans_of([&] {
    for (int t = 0; t < places - 20; ++t) {
      cache(all, t) = tokens(all, t);
      const Range past = range(0, t + 1);
      out(all, range(t, t + 1)) =
          matmul(softmax(matmul(tokens(all, t, new_axis), transpose(cache(all, past), axes(0, 2, 1))) / 4, axis(2)),
                 cache(all, past));
      eval(cache, out);
    }
  });
  CHECK(plans <= 9);
  const auto scores = matmul(tokens, transpose(tokens, axes(0, 2, 1))) / 4;
  const auto weights = softmax(where(tril(ones<bool>({places, places})), scores, -INFINITY), axis(2));
  const Range done = range(0, places - 20);
  Expect{}.near(out(all, done), matmul(weights, tokens)(all, done), 1e-4);
}

TEST_CASE("scores that are still held are stored at their own length") {
  const Matrix<float> keys = tabulate<float>({100, 8}, pattern);
  const Vector<float> query = counting<float>({8});
  const std::vector<float> all_scores = matmul(keys, query).to_vector();
  const std::int64_t plans = plans_of([&] {
    for (int t = 33; t <= 64; ++t) {
      const Vector<float> scores = matmul(keys(range(0, t)), query);
      CHECK(max(scores).item() == *std::max_element(all_scores.begin(), all_scores.begin() + t));
      CHECK(scores.to_vector() == std::vector(all_scores.begin(), all_scores.begin() + t));
    }
  });
  CHECK(plans == 1);
}

TEST_CASE("folds and writes of late lengths equal those of stored slices") {
  constexpr int n = 70;
  const Matrix<float> numbers = tabulate<float>({n, n}, pattern);
  const Vector<float> other = tabulate<float>({64}, pattern);
  for (const auto& slice : {std::pair{0, 33}, {3, 37}, {22, 48}, {1, 63}, {6, 64}, {9, 2}}) {
    const int first = slice.first;
    const int length = slice.second;
    CAPTURE(length);
    const Range part = range(first, first + length);
    const Range flipped = range(first + length - 1, first == 0 ? Bound(none) : Bound(first - 1), -1);
    const Matrix<float> block = eval(numbers(part, part));
    const Vector<float> line = eval(block(1));
    Matrix<float> a = eval(full({n, n}, NAN));
    a(part, part) = block;
    eval(a);
    const auto row = [&] { return a(first + 1, part); };

    check(sum(a(part, part)), sum(block));
    check(min(a(part, part) + 5, axis(0))(1), min(block + 5, axis(0))(1));
    check(max(sum(a(part, part), axis(1))), max(sum(block, axis(1))));
    check(argmax(a(part, part)), argmax(block));
    check(argmin(row() * arange<float>(length)), argmin(line * arange<float>(length)));
    check(dot(a(first + 1, flipped), row()), dot(line(range(none, none, -1)), line));
    check(sum(row() + 1) + sum(other + 1), sum(line + 1) + sum(other + 1));
    Expect{}.near(var(row()) + logsumexp(row()), var(line) + logsumexp(line));

    Matrix<float> written = eval(zeros<float>({n, n}));
    written(flipped, 3) = row() + 7;
    written(0, part) = 9;
    written(part, 5) = sum(a(part, part), axis(1));
    const auto in_place = [&](const auto& values) { return pad(eval(values), {{first, n - first - length}}); };
    check(written(range(1, none), 3), in_place(line(range(none, none, -1)) + 7)(range(1, none)));
    check(written(range(1, none), 5), in_place(sum(block, axis(1)))(range(1, none)));
    check(written(0, range(6, none)), in_place(full({length}, 9.F))(range(6, none)));
  }
}

TEST_CASE("a total over a long late length takes in each element once") {
  const Vector<double> numbers = eval(pad(ones<double>({300'000}), {{0, 5}}, double{NAN}));
  for (const int length : {20'001, 70'002, 262'145}) {
    check(sum(numbers(range(300'000 - length, 300'000))) * ones<double>({3}), full({3}, 1.0 * length));
  }
}

TEST_CASE("a large slice that nothing shows to change is planned at its own size") {
  const Vector<float> a = eval(ones<float>({3 << 20}));
  CHECK(explain(sum(a(range(0, 5 << 18)))).find("reading 5.0 MiB") != std::string::npos);
}

TEST_CASE("a recurrence over rows is one kernel a turn, with no temporary") {
  constexpr int rows = 400, columns = 100;
  const Matrix<float> z = tabulate<float>({rows, columns}, pattern);
  Matrix<float> y = eval(z + 1);
  const Costs costs = costs_of([&] {
    for (int k = 1; k < rows; ++k) y(k) = 0.9F * y(k - 1) + 0.1F * z(k);
    eval(y);
  });
  CHECK(costs.launches == rows - 1);
  CHECK(costs.peak_bytes == 0);
  Vector<float> last = z(0) + 1;
  for (int k = 1; k < rows; ++k) eval(last = 0.9F * last + 0.1F * z(k));
  check(y(-1), last);
}

TEST_CASE("a write that overlaps what it reads still sees the old elements") {
  Vector<float> v = counting<float>({200});
  for (const std::int64_t length : {40, 41, 90}) {
    std::vector<float> expected = v.to_vector();
    std::copy_backward(expected.begin(), expected.begin() + length, expected.begin() + 2 * length - 1);
    v(range(length - 1, 2 * length - 1)) = v(range(0, length));
    CHECK(v.to_vector() == expected);
  }
}

TEST_CASE("a part that is replaced by its own total keeps its place") {
  const Matrix<float> original = eval(ones<float>({50, 64}));
  Matrix<float> a = original;
  a(range(1, -1), range(5, 45)) = sum(a(range(1, -1), range(5, 45)));
  check(a, pad(full({48, 40}, 48.F * 40), {{1, 1}, {5, 19}}, 1));
}
