#include "loops.hpp"

#include <cmath>
#include <fusemat/fusemat.hpp>
#include <future>

#include "bench/simulations.hpp"
#include "differential/dice.hpp"
#include "fusemat/detail/evaluate.hpp"

namespace costs {
namespace {

using namespace fusemat;
using bench::formulas::before, bench::formulas::inside, bench::formulas::after;
using bench::formulas::laplacian, bench::formulas::sum_of_neighbours, bench::formulas::Volume;
using Field = Matrix<float>;

/// An array whose elements are never read.
template <class... Extents>
Array<float, sizeof...(Extents)> fresh(Extents... extents) {
  const detail::Buffer memory = detail::allocate(Device::cpu(), (sizeof(float) * ... * extents));
  return Array<float, sizeof...(Extents)>(detail::stored(detail::DType::Float32, {extents...}, memory, Device::cpu()));
}

/// What a statement sees in turn `turn`. It writes `u`, the volume or a record, and may read `v`, which may be `u`.
struct Turn {
  Field& u;
  Field& v;
  Volume& volume;
  const Field& samples;  ///< a few rows for each turn
  Field& traces;         ///< a row for each turn
  Vector<float>& line;   ///< longer than any loop
  std::vector<Scalar<float>>& totals;
  int turn;

  [[nodiscard]] auto batch() const { return samples(range(16 * turn, 16 * turn + 16)); }
};

constexpr std::int64_t line_length = 4096;

void relax_with_residual(const Turn& t) {
  Field next = t.u;
  next(inside, inside) = 0.25f * sum_of_neighbours(t.u);
  t.traces(t.turn, 2) = max(abs(next - t.u));
  t.u = next;
}

void leapfrog(const Turn& t) {
  t.u(inside, inside) = 2 * t.v(inside, inside) - t.u(inside, inside) + 0.1f * laplacian(t.v);
  std::swap(t.u, t.v);
}

template <pad_mode mode>
void padded_stencil(const Turn& t) {
  t.u += 0.2f * laplacian(pad(t.v, 1, mode));
}

void stencil_3d(const Turn& t) {
  Volume& w = t.volume;
  w(inside, inside, inside) = (w(before, inside, inside) + w(after, inside, inside) + w(inside, before, inside) +
                               w(inside, after, inside) + w(inside, inside, before) + w(inside, inside, after)) /
                              6;
}

void roll_3d(const Turn& t) {
  Volume& w = t.volume;
  w += 0.1f * (roll(w, 1, axis(0)) + roll(w, -1, axis(1)) + roll(w, 1, axis(2)) - 3 * w);
}

void substitute(const Turn& t) {
  t.line(t.turn + 1) = dot(t.samples(range(0, t.turn + 1), 0), t.line(range(0, t.turn + 1)));
}

struct Statement {
  const char* name;
  void (*run)(const Turn&);
  bool is_3d = false;
};

constexpr std::array statements{
    Statement{"decay", [](const Turn& t) { t.u = 0.99f * t.u + 1; }},
    Statement{"mix", [](const Turn& t) { t.u += 0.1f * tanh(t.v); }},
    Statement{"stencil", [](const Turn& t) { t.u(inside, inside) += 0.2f * laplacian(t.v); }},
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
    Statement{"copied walls", [](const Turn& t) { bench::formulas::copy_walls(t.u); }},
    Statement{"residual", relax_with_residual},
    Statement{"leapfrog", leapfrog},
    Statement{"periodic", [](const Turn& t) { t.u += 0.2f * bench::formulas::periodic_laplacian(t.v); }},
    Statement{"zero padding", [](const Turn& t) { t.u += 0.2f * laplacian(pad(t.v, 1)); }},
    Statement{"edge padding", padded_stencil<pad_mode::edge>},
    Statement{"wrapped padding", padded_stencil<pad_mode::wrap>},
    Statement{"reflected padding", padded_stencil<pad_mode::reflect>},
    Statement{"3-D stencil", stencil_3d, true},
    Statement{"3-D roll", roll_3d, true},
    Statement{"copied face", [](const Turn& t) { t.volume(all, all, 0) = t.volume(all, all, 1); }, true},
    Statement{"3-D probe", [](const Turn& t) { t.traces(t.turn, 3) = t.volume(4, 5, 6); }, true},
    Statement{"growing sum", [](const Turn& t) { t.line(t.turn) = sum(t.traces(range(0, t.turn + 1), 0)); }},
    Statement{"growing product", substitute},
    Statement{"shrinking write", [](const Turn& t) { t.line(range(t.turn + 1, none)) -= 0.5f * t.line(t.turn); }},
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

Loop Loop::with_turns(int turns) const {
  Loop loop = *this;
  loop.turns_ = turns;
  return loop;
}

std::vector<Loop> Loop::simpler() const {
  std::vector<Loop> loops;
  for (std::ptrdiff_t line = 0; line < std::ssize(body_) && body_.size() > 1; ++line) {
    Loop& loop = loops.emplace_back(*this);
    loop.body_.erase(loop.body_.begin() + line);
  }
  if (changes_thread_) loops.emplace_back(*this).changes_thread_ = false;
  return loops;
}

void Loop::run(bool eager, Meter& meter, const std::function<void(int)>& after_turn) const {
  std::vector<Field> fields;
  fields.reserve(fields_);
  for (int k = 0; k < fields_; ++k) fields.push_back(fresh(side_, side_));
  // A volume that no statement uses would loosen the bound on memory.
  const bool has_volume = std::ranges::any_of(body_, [](const Line& line) { return statements[line.statement].is_3d; });
  const std::int64_t edge = has_volume ? std::llround(std::cbrt(side_ * side_)) : 0;
  Volume volume = fresh(edge, edge, edge);
  const Field samples = fresh(std::int64_t{16} * turns_, side_);
  Field traces = fresh(std::int64_t{turns_}, side_);
  Vector<float> line = fresh(line_length);
  std::vector<Scalar<float>> totals;
  const auto evaluate = [&] { eval(fields, volume, traces, line, totals); };
  for (int turn = 0; turn < turns_; ++turn) {
    const auto run_body = [&] {
      for (const auto& [statement, written, read] : body_)
        statements[statement].run({fields[written], fields[read], volume, samples, traces, line, totals, turn});
      if (eager) evaluate();
    };
    const auto watch_body = [&] { meter.watch(run_body); };
    changes_thread_ ? std::async(std::launch::async, watch_body).get() : watch_body();
    if (after_turn) after_turn(turn);
  }
  meter.watch(evaluate);
}

std::string Loop::describe() const {
  std::string text = fmt::format("{} turns on {} fields of side {}{}:", turns_, fields_, side_,
                                 changes_thread_ ? ", each in a thread of its own" : "");
  for (const Line& line : body_)
    text += fmt::format(" {} ({}, {});", statements[line.statement].name, line.written, line.read);
  return text;
}

}  // namespace costs
