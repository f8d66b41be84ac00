#include "interpreter.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "library.hpp"
#include "operations.hpp"
#include "order.hpp"
#include "places.hpp"
#include "products.hpp"
#include "queries.hpp"

namespace differential {
namespace {

using fusemat::detail::contains;

Places picked(const Dims& whole, const Dims& part, const Picks& picks) {
  const Layout layout = layout_of(whole, part, picks);
  return places(part, layout.strides, layout.first);
}

/// Where each index of `shape` lies in an array that broadcasts to it, staying at the start of the `ignored` axes.
Places broadcast(const Dims& from, const Dims& shape, AxisSet ignored = 0) {
  Picks picks;
  for (int axis = 0; axis < from.size(); ++axis) {
    picks.push_back({from[axis] == 1 || contains(ignored, axis) ? -1 : axis + shape.size() - from.size()});
  }
  return picked(from, shape, picks);
}

void paste(Tensor& base, const Tensor& patch, const Picks& box) {
  const Places targets = picked(base.shape, patch.shape, box);
  for (std::size_t k = 0; k < targets.size(); ++k) base.cells[targets[k]] = patch.cells[k];
}

std::vector<Cell> extend(const Tensor& source, const Statement& statement) {
  const int axis = statement.axis;
  const std::int64_t last = source.shape[axis] - 1;
  const std::int64_t stride = row_major_strides(source.shape)[axis];
  Places sources = broadcast(source.shape, statement.shape, 1U << axis);
  for (std::int64_t place = 0; place < std::ssize(sources); ++place) {
    std::int64_t index = place / stride % statement.shape[axis] + statement.extent;
    while (index < 0 || index > last) {
      const std::int64_t end = index < 0 ? 0 : last;
      if (statement.op == Op::Wrap) {
        index += index < 0 ? last + 1 : -last - 1;
      } else if (statement.op == Op::Symmetric) {
        index = index < 0 ? -1 - index : 2 * last + 1 - index;
      } else {
        index = statement.op == Op::Clamp || last == 0 ? end : 2 * end - index;
      }
    }
    sources[place] += index * stride;
  }
  return select(source, sources);
}

std::vector<Cell> slide(const Tensor& source, const Statement& statement) {
  Dims strides = row_major_strides(source.shape);
  strides.push_back(strides[statement.axis]);
  return select(source, places(statement.shape, strides));
}

class Interpreter {
 public:
  /// The first statements have the `given` values.
  explicit Interpreter(const Program& program, std::vector<Tensor> given = {})
      : program_(program), given_(static_cast<Id>(given.size())), values_(std::move(given)) {
    values_.resize(program.size());
  }

  Readings run() && {
    const std::vector<Id> last = last_uses(program_);
    for (Id id = given_; id < program_.size(); ++id) {
      const Statement& statement = program_[id];
      if (statement.makes_value()) values_[id] = {statement.type, statement.shape, compute(statement)};
      if (statement.action == Action::Read) readings_[id] = operand(statement, 0);
      if (statement.action == Action::Store) paste(operand(statement, 0), operand(statement, 1), statement.picks);
      for (const Id used : statement.operands) {
        if (last[used] == id) values_[used] = {};
      }
    }
    return std::move(readings_);
  }

 private:
  Tensor& operand(const Statement& statement, int k) { return values_[statement.operands[k]]; }

  std::vector<Cell> compute(const Statement& statement) {
    switch (statement.action) {
      case Action::Input:
      case Action::Memory: return elements_of(statement);
      case Action::Constant: return std::vector(element_count(statement.shape), constant_of(statement));
      case Action::Iota:
      case Action::Draw: return generate(statement);
      case Action::Map: return map(statement);
      case Action::View:
      case Action::Span:
        return select(operand(statement, 0), picked(operand(statement, 0).shape, statement.shape, statement.picks));
      case Action::Write:
      case Action::Build: {
        Tensor result = operand(statement, 0);
        paste(result, operand(statement, 1), statement.picks);
        return std::move(result.cells);
      }
      case Action::Slide: return slide(operand(statement, 0), statement);
      case Action::Extend: return extend(operand(statement, 0), statement);
      case Action::Gather: return gather(statement);
      case Action::Scatter: return scatter(statement);
      case Action::Histogram:
      case Action::EdgeHistogram:
      case Action::Bincount: return count_in_bins(statement);
      case Action::Query: return answer(statement, operand(statement, 0), values_[statement.operands.back()]);
      case Action::Reduce: return reduce(statement);
      case Action::Scan: return scan(statement);
      case Action::Order: return order(statement);
      case Action::Loop: return loop(statement);
      case Action::Matmul:
      case Action::Composed: return product(statement);
      default: return operand(statement, 0).cells;
    }
  }

  static std::vector<Cell> generate(const Statement& statement) {
    std::vector<Cell> cells(element_count(statement.shape));
    for (std::int64_t k = 0; k < std::ssize(cells); ++k) {
      cells[k] = statement.action == Action::Iota ? Cell{.whole = k} : drawn(statement, k);
    }
    if (statement.op != Op::Normal) return cells;
    std::vector<Cell> actual = draw_alone(statement);
    for (std::size_t k = 0; k < cells.size(); ++k) require_close(statement, {}, DType::Bool, cells[k], actual[k]);
    return actual;
  }

  std::vector<Cell> map(const Statement& statement) {
    const std::size_t arity = statement.operands.size();
    const DType type = values_[statement.operands.back()].type;
    std::vector<std::vector<Cell>> stretched(arity);
    std::vector<const std::vector<Cell>*> columns;
    for (std::size_t k = 0; k < arity; ++k) {
      const Tensor& source = values_[statement.operands[k]];
      if (source.shape != statement.shape) stretched[k] = select(source, broadcast(source.shape, statement.shape));
      columns.push_back(source.shape == statement.shape ? &source.cells : &stretched[k]);
    }

    const bool approximate = is_approximate(statement.op, type);
    std::vector<Cell> cells =
        approximate ? map_alone(statement.op, type, statement.type, columns) : std::vector<Cell>(columns[0]->size());
    std::array<Cell, 3> row;
    const std::span arguments(row.data(), arity);
    for (std::size_t at = 0; at < cells.size(); ++at) {
      for (std::size_t k = 0; k < arity; ++k) row[k] = (*columns[k])[at];
      Cell expected = apply(statement.op, type, statement.type, arguments);
      if (approximate && expected.slack == 0) {
        expected.slack = tolerance(statement.op, type, arguments, expected);
        require_close(statement, arguments, type, expected, cells[at]);
        cells[at].loose_zero = std::ranges::any_of(arguments, &Cell::loose_zero);
      } else {
        cells[at] = expected;
        if (approximate) cells[at].slack = unknown;
      }
    }
    return cells;
  }

  static void require_close(const Statement& statement, std::span<const Cell> arguments, DType argument_type,
                            const Cell& expected, const Cell& actual) {
    if (matches(expected, actual, statement.type)) return;
    std::vector<std::string> texts;
    for (const Cell& argument : arguments) texts.push_back(to_string(argument, argument_type));
    throw Difference(fmt::format("{}({}) alone is {}, and should be {}", row(statement.op).name, fmt::join(texts, ", "),
                                 to_string(actual, statement.type), to_string(expected, statement.type)));
  }

  /// The place in `array` that each index of `shape` reaches through `indices`; -1 where the index is not known.
  static Places indexed(const Tensor& array, const Tensor& indices, const Dims& shape, int axis) {
    const std::int64_t extent = array.shape[axis];
    const std::int64_t stride = row_major_strides(array.shape)[axis];
    const Places sources = broadcast(indices.shape, shape);
    Places targets = broadcast(array.shape, shape, 1U << axis);
    for (std::size_t k = 0; k < targets.size(); ++k) {
      const Cell& cell = indices.cells[sources[k]];
      const Wide index = integer_of(cell, indices.type);
      if (index < -extent || index >= extent) throw InvalidProgram("an index is out of range");
      targets[k] = cell.slack > 0 ? -1 : targets[k] + (cell.whole + extent) % extent * stride;
    }
    return targets;
  }

  std::vector<Cell> gather(const Statement& statement) {
    const Tensor& source = operand(statement, 0);
    std::vector<Cell> cells;
    for (const std::int64_t place : indexed(source, operand(statement, 1), statement.shape, statement.axis)) {
      cells.push_back(place < 0 ? Cell{.slack = unknown} : source.cells[place]);
    }
    return cells;
  }

  std::vector<Cell> scatter(const Statement& statement) {
    std::vector<Cell> cells = operand(statement, 0).cells;
    const Tensor& values = operand(statement, 2);
    const Places targets = indexed(operand(statement, 0), operand(statement, 1), values.shape, statement.axis);
    if (std::ranges::count(targets, -1) > 0) return std::vector(cells.size(), Cell{.slack = unknown});

    std::vector<std::pair<std::int64_t, std::size_t>> writes;
    for (std::size_t k = 0; k < targets.size(); ++k) writes.emplace_back(targets[k], k);
    std::ranges::sort(writes);
    for (auto write = writes.begin(); write != writes.end();) {
      const std::int64_t target = write->first;
      Accumulator total(statement.fold, statement.type);
      total.add(cells[target]);
      for (; write != writes.end() && write->first == target; ++write) total.add(values.cells[write->second]);
      cells[target] = total.result();
    }
    return cells;
  }

  std::vector<Cell> count_in_bins(const Statement& statement) {
    const Tensor& source = operand(statement, 0);
    const std::int64_t bins = statement.shape[0];
    const std::vector<double> edges = edges_of(statement);
    std::vector totals(bins, Accumulator(Fold::Sum, statement.type));
    for (Accumulator& total : totals) total.add({});
    for (std::size_t k = 0; k < source.cells.size(); ++k) {
      if (source.cells[k].slack > 0) return std::vector(bins, Cell{.slack = unknown});
      const double x = convert(source.cells[k], source.type, DType::Float64).re;
      if (statement.action == Action::Bincount && (x < 0 || x >= edges.back()))
        throw InvalidProgram("a key is out of range");
      if (std::isnan(x) || x < edges.front() || x > edges.back()) continue;
      std::int64_t bin = bins - 1;
      while (x < edges[bin]) --bin;
      totals[bin].add(statement.operands.size() > 1
                          ? convert(operand(statement, 1).cells[k], operand(statement, 1).type, statement.type)
                          : Cell{.whole = 1});
    }
    std::vector<Cell> cells;
    cells.reserve(totals.size());
    for (const Accumulator& total : totals) cells.push_back(total.result());
    return cells;
  }

  std::vector<Cell> reduce(const Statement& statement) {
    const Tensor& source = operand(statement, 0);
    const auto [starts, line] = lines_of(source.shape, statement.axes);
    std::vector<Cell> cells;
    for (const std::int64_t start : starts) {
      Accumulator total(statement.fold, source.type, true);
      for (const std::int64_t place : line) total.add(source.cells[start + place]);
      cells.push_back(total.result());
    }
    return cells;
  }

  std::vector<Cell> scan(const Statement& statement) {
    std::vector<Cell> cells = operand(statement, 0).cells;
    const auto [starts, line] = lines_of(statement.shape, 1U << statement.axis);
    for (const std::int64_t start : starts) {
      Accumulator total(statement.fold, statement.type);
      for (const std::int64_t place : line) {
        total.add(cells[start + place]);
        if (line.size() > 1) cells[start + place] = total.result();
      }
    }
    return cells;
  }

  std::vector<Cell> order(const Statement& statement) {
    const Tensor& source = operand(statement, 0);
    const auto [starts, line] = lines_of(statement.shape, 1U << statement.axis);
    std::vector<Cell> cells(source.cells.size());
    for (const std::int64_t start : starts) {
      const std::vector<Cell> of_line = in_order(statement.fold, source.type, select(source, line, start));
      for (std::size_t k = 0; k < line.size(); ++k) cells[start + line[k]] = of_line[k];
    }
    return cells;
  }

  std::vector<Cell> product(const Statement& statement) {
    std::vector<const Tensor*> operands;
    operands.reserve(statement.operands.size());
    for (const Id id : statement.operands) operands.push_back(&values_[id]);
    return composed(statement, operands);
  }

  /// The plain loop.
  std::vector<Cell> loop(const Statement& statement) {
    const auto& form = std::get<Loop>(statement.form);
    Program body = *form.body;
    const std::vector<Id> results = body.statements.back().operands;
    const Id first_read = body.size();
    for (const Id result : results) body.statements.push_back({.action = Action::Read, .operands = {result}});
    const int states = static_cast<int>(results.size()) - (form.stops ? 1 : 0);
    std::vector<Tensor> given;
    for (const Id id : statement.operands) given.push_back(values_[id]);
    const Dims each = given[0].shape;
    std::vector running(element_count(each), Cell{.whole = 1});
    std::vector<Cell> every(element_count(statement.shape));

    for (std::int64_t turn = 0; turn < form.turns; ++turn) {
      const auto places_in = [&](const Dims& shape) {
        const int axis = shape.size() == 1 ? 0 : form.axis.value();
        const Dims strides = row_major_strides(shape);
        return places(replace_axis(shape, axis, {}), replace_axis(strides, axis, {}),
                      strides[axis] * (form.backwards ? form.turns - 1 - turn : turn));
      };
      for (int k = states; k < states + form.inputs; ++k)
        given[k] = {body[k].type, body[k].shape, select(operand(statement, k), places_in(operand(statement, k).shape))};
      Readings next = Interpreter(body, given).run();
      for (std::size_t at = 0; at < running.size() && form.stops; ++at) {
        running[at] = apply(Op::LogicalAnd, DType::Bool, DType::Bool,
                            std::array{running[at], next[first_read + states].cells[at]});
      }
      for (int k = 0; k < states; ++k) {
        for (std::size_t at = 0; at < running.size(); ++at) {
          Cell& cell = given[k].cells[at];
          cell = apply(Op::Where, given[k].type, given[k].type,
                       std::array{running[at], next[first_read + k].cells[at], cell});
        }
      }
      const Places now = form.axis ? places_in(statement.shape) : Places{};
      for (std::size_t at = 0; at < now.size(); ++at) every[now[at]] = given[form.result].cells[at];
      for (Statement& draw : body.statements) draw.extent += draw.action == Action::Draw ? blocks_of(draw) : 0;
    }
    return form.axis ? every : given[form.result].cells;
  }

  const Program& program_;
  Id given_;
  std::vector<Tensor> values_;
  Readings readings_;
};

}  // namespace

Readings interpret(const Program& program) { return Interpreter(program).run(); }

}  // namespace differential
