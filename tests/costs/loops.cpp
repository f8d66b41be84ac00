#include "loops.hpp"

#include <fusemat/fusemat.hpp>
#include <future>

#include "bench/formulas.hpp"
#include "differential/dice.hpp"
#include "fusemat/detail/evaluate.hpp"

namespace costs {
namespace {

using namespace fusemat;
using Field = Matrix<float>;

/// An array whose elements are never read.
Field fresh(std::int64_t rows, std::int64_t columns) {
  const detail::Buffer memory = detail::allocate(Device::cpu(), rows * columns * sizeof(float));
  return Field(detail::stored(detail::DType::Float32, {rows, columns}, memory, Device::cpu()));
}

/// What a statement sees in turn `turn`. It writes `u` or a record, and may read `v`, which may be the same field.
struct Turn {
  Field& u;
  const Field& v;
  const Field& samples;  ///< a few rows for each turn
  Field& traces;         ///< a row for each turn
  std::vector<Scalar<float>>& totals;
  int turn;

  [[nodiscard]] auto batch() const { return samples(range(16 * turn, 16 * turn + 16)); }
};

struct Statement {
  const char* name;
  void (*run)(const Turn&);
};

constexpr auto inner = range(1, -1);

constexpr std::array statements{
    Statement{"decay", [](const Turn& t) { t.u = 0.99f * t.u + 1; }},
    Statement{"mix", [](const Turn& t) { t.u += 0.1f * tanh(t.v); }},
    Statement{"stencil", [](const Turn& t) { t.u(inner, inner) += 0.2f * bench::formulas::laplacian(t.v); }},
    Statement{"roll", [](const Turn& t) { t.u += 0.1f * (roll(t.v, 1, axis(0)) - t.v); }},
    Statement{"normalise", [](const Turn& t) { t.u /= norm(t.u); }},
    Statement{"running sum", [](const Turn& t) { t.u += 1e-3f * cumsum(t.v, axis(1)); }},
    Statement{"wall", [](const Turn& t) { t.u(0) = 1; }},
    Statement{"copied edge", [](const Turn& t) { t.u(all, 0) = t.u(all, 1); }},
    Statement{"source", [](const Turn& t) { t.u(7, 9) += static_cast<float>(t.turn); }},
    Statement{"probe", [](const Turn& t) { t.traces(t.turn, 0) = t.v(5, 5); }},
    Statement{"recorded row", [](const Turn& t) { t.traces(t.turn) = t.v(3); }},
    Statement{"recorded mean", [](const Turn& t) { t.traces(t.turn, 1) = mean(t.v); }},
    Statement{"listed total", [](const Turn& t) { t.totals.push_back(sum(square(t.v))); }},
    Statement{"moving row", [](const Turn& t) { t.u += t.samples(t.turn); }},
    Statement{"gram", [](const Turn& t) { t.u += matmul(transpose(t.batch()), t.batch()); }},
    Statement{"product", [](const Turn& t) { t.u = tanh(matmul(t.u, t.v)); }},
    Statement{"upload", [](const Turn& t) { t.u += fresh(t.u.rows(), t.u.cols()); }},
};

}  // namespace

Loop::Loop(std::uint64_t seed) {
  differential::Dice dice(seed);
  side_ = dice.one_of({700, 1500, 2048, 3001, 5000});
  turns_ = dice.one_of({12, 40, 150});
  fields_ = 1 + dice.below(3);
  changes_thread_ = dice.percent(10);
  for (auto lines = dice.between(1, 5); lines > 0; --lines) {
    body_.push_back({dice.below(statements.size()), dice.below(fields_), dice.below(fields_)});
  }
}

void Loop::run(bool eager) const {
  std::vector<Field> fields;
  fields.reserve(fields_);
  for (int k = 0; k < fields_; ++k) fields.push_back(fresh(side_, side_));
  const Field samples = fresh(std::int64_t{16} * turns_, side_);
  Field traces = fresh(turns_, side_);
  std::vector<Scalar<float>> totals;
  for (int turn = 0; turn < turns_; ++turn) {
    const auto run_body = [&] {
      for (const Line& line : body_) {
        statements[line.statement].run({fields[line.written], fields[line.read], samples, traces, totals, turn});
      }
      if (eager) eval(fields, traces, totals);
    };
    changes_thread_ ? std::async(std::launch::async, run_body).get() : run_body();
  }
  eval(fields, traces, totals);
}

std::string Loop::describe() const {
  std::string text = fmt::format("{} turns on {} fields of side {}{}:", turns_, fields_, side_,
                                 changes_thread_ ? ", each in a thread of its own" : "");
  for (const Line& line : body_)
    text += fmt::format(" {} ({}, {});", statements[line.statement].name, line.written, line.read);
  return text;
}

}  // namespace costs
