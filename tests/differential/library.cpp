#include "library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <deque>

#include "../stand_in/control.h"
#include "devices/backend.hpp"
#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/histogram.hpp"
#include "fusemat/detail/ops/loop.hpp"
#include "fusemat/error.hpp"
#include "fusemat/scopes.hpp"
#include "operations.hpp"
#include "ops/folds.hpp"
#include "plan/key/tape.hpp"
#include "products.hpp"
#include "queries.hpp"

namespace differential {
namespace {

namespace fd = fusemat::detail;
using fd::Ref;
using fusemat::current_device;

constexpr fd::Indexing taking{"take", false}, putting{"put", true};

Ref upload(const std::vector<Cell>& cells, DType type) {
  return fd::upload(type, {std::ssize(cells)}, pack(cells, type).data(), current_device());
}

std::vector<Cell> download(const Ref& value) {
  std::vector<std::byte> bytes(element_count(value->shape) * size_of(value->type));
  fd::download(fd::detach(value), bytes.data());
  return unpack(bytes, value->type);
}

/// So that one kernel serves every size.
std::int64_t padded(std::size_t count) { return static_cast<std::int64_t>(count / 1024 + 1) * 1024; }

const fd::UserFunction* test_function() {
  return fd::intern({"gap", {"a", "b"}, {DType::Float32, DType::Float32}, DType::Float32, function_body});
}

/// `memory`, from element `first` on.
fd::Buffer advanced(const fd::Buffer& memory, std::int64_t first, DType type) {
  return {memory, memory.get() + first * size_of(type)};
}

fd::Buffer fill_memory(const Statement& statement) {
  std::vector<Cell> cells = elements_of(statement);
  cells.insert(cells.begin(), statement.offset, Cell{});
  return advanced(fd::buffer_of(upload(cells, statement.type)), statement.offset, statement.type);
}

Ref input(const Statement& statement) {
  const auto& [type, shape] = std::tie(statement.type, statement.shape);
  if (statement.offset == 0)
    return fd::upload(type, shape, pack(elements_of(statement), type).data(), current_device());
  return fd::foreign(type, shape, row_major_strides(shape), fill_memory(statement), current_device(), false);
}

void compare(bool fused, Id value, const Tensor& expected, const std::vector<Cell>& actual, Compared& compared) {
  for (std::size_t k = 0; k < actual.size(); ++k) {
    const Cell& cell = expected.cells.at(k);
    ++(cell.slack == 0 ? compared.exact : (cell.slack == unknown ? compared.free : compared.close));
    if (matches(cell, actual[k], expected.type)) continue;
    throw Difference(fmt::format("{}, element {} of v{} is {}, and should be {}", fused ? "fused" : "unfused", k, value,
                                 to_string(actual[k], expected.type), to_string(cell, expected.type)));
  }
}

/// Null unless the device is the stand-in.
decltype(&stand_in_fail_after) outage_control() {
  if (!current_device().is_cuda()) return nullptr;
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  return reinterpret_cast<decltype(&stand_in_fail_after)>(dlsym(driver, "stand_in_fail_after"));
}

/// Tries `work` with every launch failing after the first `successes`.
void try_with_outage(const std::function<void()>& work, long successes) {
  const auto fail_after = outage_control();
  fail_after(stand_in_launch, successes);
  try {
    work();
  } catch (const fusemat::DeviceError&) {  // NOLINT(bugprone-empty-catch): what counts is the next attempt
  }
  fail_after(stand_in_launch, -1);
}

class Execution {
 public:
  using Input = std::function<Ref(const Statement&)>;
  /// Is given each `Eval` and `Read`, with its operands, and says whether to go on.
  using Demand = std::function<bool(Id, std::span<Ref>)>;

  Execution(const Program& program, bool fused, Input make_input)
      : program_(program), fused_(fused), input_(std::move(make_input)), variables_(program.size()) {}

  void run(const Demand& demand) {
    const std::vector<Id> last = last_uses(program_);
    for (Id id = 0; id < program_.size(); ++id) {
      const Statement& statement = program_[id];
      std::vector<Ref> operands;
      for (const Id operand : statement.operands) operands.push_back(variables_[operand].ref());
      for (const Id operand : statement.operands) {
        if (last[operand] == id) variables_[operand].formula = {};  // a temporary moves into its user
      }

      if (statement.action == Action::Memory) {
        variables_[id].memory = fill_memory(statement);
      } else if (statement.makes_value()) {
        Ref value = make(statement, std::move(operands));
        hold(variables_[id], std::move(value), statement.hold);
      } else if (statement.action == Action::Store) {
        fd::write_through(span(statement, operands[1]->shape), operands[1], mode_of(statement));
      } else if (statement.action != Action::Keep && !demand(id, operands)) {
        return;
      }

      for (const Id operand : statement.operands) {
        if (last[operand] == id) variables_[operand] = {};
      }
      if (last[id] == id) variables_[id] = {};
    }
  }

 private:
  struct Variable {
    Ref formula;
    fd::Handle array;
    fd::Buffer memory;

    [[nodiscard]] const Ref& ref() const { return formula ? formula : array.ref(); }
  };

  [[nodiscard]] fd::Mode mode_of(const Statement& statement) const {
    return {.fused = fused_ && statement.mode.fused, .inner = statement.mode.inner};
  }

  static void hold(Variable& variable, Ref value, Hold how) {
    if (how == Hold::Formula) {
      variable.formula = std::move(value);
      return;
    }
    value = fd::detach(std::move(value));
    if (how == Hold::Assigned) fd::mark_assigned(value);
    variable.array = fd::Handle(std::move(value));
  }

  [[nodiscard]] Ref span(const Statement& statement, const Dims& shape) const {
    const Id memory = statement.operands[0];
    const DType type = program_[memory].type;
    const Layout layout = layout_of(program_[memory].shape, shape, statement.picks);
    return fd::foreign(type, shape, layout.strides, advanced(variables_[memory].memory, layout.first, type),
                       current_device(), true);
  }

  [[nodiscard]] Ref make(const Statement& s, std::vector<Ref> operands) {
    const fd::Mode mode = mode_of(s);
    const fusemat::Fusion for_compositions{mode.fused};
    const auto second = [&] { return s.operands.size() > 1 ? operands[1] : fd::Ref{}; };
    switch (s.action) {
      case Action::Input: return input_(s);
      case Action::Constant: {
        fd::Bits bits{};
        std::ranges::copy(pack({constant_of(s)}, s.type), bits.begin());
        return fd::constant(s.type, bits, s.shape);
      }
      case Action::Iota: return fd::iota(s.shape[0]);
      case Action::Draw: {
        fusemat::RandomState& generator = generators_.emplace_back(fusemat::RandomState{s.seed, first_block_of(s)});
        Ref first_block = fd::ops::LoopRecording::next_block_of(generator);
        generator.position += blocks_of(s);
        return fd::draw(s.op, s.type, s.shape, s.seed, std::move(first_block), current_device(), mode);
      }
      case Action::Loop: return loop(std::get<Loop>(s.form), operands);
      case Action::Map:
        return s.op == Op::Call ? fd::call(test_function(), s.shape, operands, mode)
                                : fd::elementwise(s.op, s.type, s.shape, operands, mode);
      case Action::View: return fd::view(operands[0], s.shape, s.picks);
      case Action::Reshape: return fd::reshape(operands[0], s.shape);
      case Action::Slide: return fd::slide(operands[0], s.axis, s.shape[s.shape.size() - 1]);
      case Action::Extend: return fd::extend(s.op, operands[0], s.axis, s.extent, s.shape[s.axis], mode);
      case Action::Write: return fd::paste(operands[0], fd::detach(operands[1]), s.picks, fd::PasteUse::Write, mode);
      case Action::Build: return fd::paste(operands[0], operands[1], s.picks, fd::PasteUse::Build, mode);
      case Action::Gather: return fd::gather(operands[0], operands[1], s.axis, &taking, mode);
      case Action::Scatter:
        return fd::ops::scattered(s.fold == fd::Fold::Replace ? fd::Fold::Last : s.fold, operands[0], operands[1],
                                  operands[2], s.axis, &putting, mode);
      case Action::Reduce:
        return fd::ops::reduced(s.fold, operands[0], s.axes, mode,
                                s.shape.size() < operands[0]->shape.size() ? fd::Folded::Dropped : fd::Folded::Unit);
      case Action::Scan: return fd::ops::scanned(s.fold, operands[0], s.axis, mode);
      case Action::Order: return fd::order(s.fold, operands[0], s.axis, mode);
      case Action::Matmul: return fd::ops::multiplied(operands[0], operands[1], mode);
      case Action::Histogram:
        return fd::ops::histogram(operands[0], s.shape[0], edges_of(s).front(), edges_of(s).back(), second());
      case Action::EdgeHistogram: {
        Ref edges = fd::upload(DType::Float64, {s.shape[0] + 1}, edges_of(s).data(), current_device());
        return fd::ops::histogram(operands[0], std::move(edges), second());
      }
      case Action::Query: return ask_library(s, std::move(operands[0]), second());
      case Action::Composed: return composed_by_library(s, operands);
      case Action::Bincount: return fd::ops::bincount(operands[0], s.shape[0], second());
      case Action::Span: return span(s, s.shape);
      default: return operands[0];
    }
  }

  [[nodiscard]] Ref loop(const Loop& form, const std::vector<Ref>& operands) const {
    const Program& body = *form.body;
    const int states = static_cast<int>(body.statements.back().operands.size()) - (form.stops ? 1 : 0);
    const auto first_input = operands.begin() + states;
    std::vector<fd::ops::StateForm> forms;
    for (int k = 0; k < states; ++k) forms.push_back({body[k].type, body[k].shape.size()});
    fd::ops::LoopRecording recording("loop", {operands.begin(), first_input}, forms,
                                     {first_input, first_input + form.inputs},
                                     {form.turns, form.axis, form.backwards, form.stops});
    const auto argument = [&](const Statement& statement) {
      const auto k = &statement - body.statements.data();
      if (k >= form.given) return input_(statement);
      if (k >= states + form.inputs) return operands[k];
      return k < states ? recording.states()[k] : recording.inputs()[k - states];
    };
    Ref result;
    Execution(body, fused_, argument).run([&](Id /*id*/, std::span<Ref> next) {
      result =
          recording.finish({next.begin(), next.begin() + states}, form.stops ? next.back() : Ref{}).at(form.result);
      return false;
    });
    return result;
  }

  const Program& program_;
  bool fused_;
  Input input_;
  std::vector<Variable> variables_;
  std::deque<fusemat::RandomState> generators_;  ///< one for each draw
};

}  // namespace

void execute(const Program& program, bool fused, int outage, const Readings& expected, Compared& compared) {
  auto& limit = fusemat::plan::narrow_index_limit;
  const std::int64_t usual = limit;
  if (program.wide_indices) limit = 0;
  Execution(program, fused, input).run([&](Id id, std::span<Ref> operands) {
    const auto demand = [&] {
      if (program[id].action == Action::Read) {
        return compare(fused, program[id].operands[0], expected.at(id), download(operands[0]), compared);
      }
      for (Ref& root : operands) root = fd::detach(root);
      fd::evaluate(operands);
    };
    if (outage > 0) try_with_outage(demand, outage);
    demand();
    return true;
  });
  fd::synchronize({});
  limit = usual;
}

void record(const Program& program, const std::function<Ref(const Statement&)>& make_input,
            const std::function<void(std::span<const Ref>)>& use_roots) {
  Execution(program, true, make_input).run([&](Id id, std::span<Ref> operands) {
    const bool is_eval = program[id].action == Action::Eval;
    if (is_eval) use_roots(operands);
    return !is_eval;
  });
}

std::vector<Cell> map_alone(Op op, DType operand_type, DType result_type,
                            const std::vector<const std::vector<Cell>*>& operands) {
  const std::size_t count = operands.front()->size();
  const Dims shape{padded(count)};
  std::vector<Ref> uploaded;
  for (const std::vector<Cell>* cells : operands) {
    std::vector<std::byte> bytes = pack(*cells, operand_type);
    bytes.resize(shape[0] * size_of(operand_type));
    uploaded.push_back(fd::upload(operand_type, shape, bytes.data(), current_device()));
  }
  std::vector<Cell> cells = download(fd::elementwise(op, result_type, shape, uploaded, {.fused = false}));
  cells.resize(count);
  return cells;
}

std::vector<Cell> draw_alone(const Statement& draw) {
  const auto count = static_cast<std::size_t>(element_count(draw.shape));
  std::vector<Cell> cells = download(fd::draw(draw.op, draw.type, {padded(count)}, draw.seed,
                                              fd::constant(DType::UInt64, fd::bits_of(first_block_of(draw))),
                                              current_device(), {.fused = false}));
  cells.resize(count);
  return cells;
}

bool on_stand_in() { return outage_control() != nullptr; }

int multiprocessors() {
  const fusemat::jit::Target& target = fusemat::devices::backend(current_device()).target();
  return target.is_gpu() ? target.multiprocessors : 2;
}

}  // namespace differential
