#include "jit/emit/statements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>
#include <utility>

#include "jit/emit/accesses.hpp"
#include "jit/emit/chunks.hpp"
#include "jit/emit/order.hpp"
#include "jit/emit/scan.hpp"
#include "jit/emit/stages.hpp"
#include "jit/emit/tiles.hpp"

namespace fusemat::jit {
namespace {

constexpr int largest_inline = 17;  // a larger expression reads worse, and in `?:` it may become a branch
constexpr int loaded_words = 96;    // more registers than this waiting for loads would spill

// In a long formula the lanes keep in step. One after another, each would hold every scalar in a register for the next.
constexpr std::size_t longest_nest = 32;

/// Of two statements that are ready, the one of the lower number is written first.
enum class Stage : std::uint8_t { Loading = 0, Computing = 1, Storing = 2 };

class Writer {
 public:
  explicit Writer(Context& context) : c_(context), kernel_(context.kernel), accesses_(context) {}

  void write(const std::vector<Id>& ids) {
    if (goes_in_chunks(kernel_)) return write_stage_by_stage(ids);
    std::vector<Id> batch;
    std::vector<Id> stores;
    int words = 0;
    const bool is_long = ids.size() > 8 * longest_nest && !kernel_.sweep;
    for (const Id id : ids) {
      const bool is_load = kernel_[id].code == Code::Load;
      if (is_load) words += registers_of(id);
      if ((is_load && words > loaded_words) || (is_long && batch.size() >= longest_nest)) {
        write_batch(std::exchange(batch, {}));
        words = is_load ? registers_of(id) : 0;
      }
      (kernel_[id].code == Code::Store ? stores : batch).push_back(id);
    }
    batch.insert(batch.end(), stores.begin(), stores.end());
    write_batch(batch);
  }

 private:
  /// One loop over many stages would need more pointers than the CPU has registers.
  void write_stage_by_stage(const std::vector<Id>& ids) {
    std::vector<Id> places;
    std::vector<Id> batch;
    for (const Id id : ids) {
      if (c_.places[id]) places.push_back(id);
      if (c_.places[id] && !joins_tests(kernel_, id)) batch.push_back(id);
    }
    write_batch(std::exchange(batch, {}));
    note_places(c_, places);
    for (const Id id : ids) {
      if (c_.places[id]) continue;
      kernel_[id].code == Code::Shift ? point_beside(c_, id) : batch.push_back(id);
      if (is_among(kernel_[id].code, Code::Keep, Code::Store, Code::Total)) write_batch(std::exchange(batch, {}));
    }
    write_batch(batch);
  }

  /// Of the array in which `id` waits for a later loop. On the CPU a bool is as wide as the numbers beside it: a byte
  /// in a loop over doubles makes g++ write each statement eight times, and take seconds over a long formula.
  [[nodiscard]] std::string_view waiting_type(Id id) const {
    const auto is_formula = [&](Id own) { return kernel_[own].code == Code::Apply; };
    const auto has = [&](DType type) {
      return std::ranges::any_of(kernel_.instructions,
                                 [&](const Instruction& own) { return own.type == type && own.varies != 0; });
    };
    if (c_.geometry.on_gpu() || kernel_[id].type != DType::Bool || !is_formula(id) ||
        !std::ranges::all_of(c_.users[id], is_formula))
      return c_.type_of(id);
    if (has(DType::Float64)) return row(DType::Int64).source;
    return row(has(DType::Float32) ? DType::Int32 : DType::Bool).source;
  }

  [[nodiscard]] int registers_of(Id id) const {
    if (!c_.geometry.on_gpu()) return 8;
    int bytes = size_of(kernel_[id].type);
    for (const Loop loop : c_.geometry.loops(kernel_[id].varies)) bytes *= c_.geometry.extent(loop);
    return (bytes + 3) / 4;
  }

  [[nodiscard]] bool is_collective(Id id) const {
    return is_among(kernel_[id].code, Code::Order, Code::Members) || is_scan_of_packs(kernel_, kernel_[id]) ||
           is_exchange(kernel_, kernel_[id]) || divides_all(kernel_[id]);
  }

  /// Whether it divides a thread's whole rectangle of a product by one number.
  [[nodiscard]] bool divides_all(const Instruction& own) const {
    if (own.op != Op::Divide || own.type != DType::Float32 || own.fast || !c_.geometry.on_gpu()) return false;
    const Loops loops = c_.geometry.loops(own.varies);
    return kernel_[own.operands[1]].varies == 0 && !loops.empty() && std::ranges::all_of(loops, [&](Loop loop) {
             return is_among(kernel_.axes[loop.axis].side, Axis::Side::Rows, Axis::Side::Columns, Axis::Side::Values);
           });
  }

  /// The loops that the statement for `id` sits in.
  [[nodiscard]] Loops loops_of(Id id) const {
    const Instruction& instruction = kernel_[id];
    if (uses_matrix_units(kernel_, instruction)) return {};
    Varies along = instruction.works_along() & ~(instruction.code == Code::Members ? axis_bits(instruction.axis) : 0);
    for (int axis = kernel_.last_outer_axis() + 1; axis < kernel_.axis_count() && instruction.code == Code::Total;
         ++axis)
      along &= ~axis_bits(axis);
    return c_.geometry.loops(accesses_.takes_whole_pack(instruction) ? along & ~lane_bit(instruction.axis) : along);
  }

  void write_batch(const std::vector<Id>& ids) {
    struct Entry {
      Id id;
      Stage stage;
      Loops loops;
    };
    std::vector<Entry> waiting(ids.size());
    std::set<Id> addresses;  // what the loads need
    for (std::size_t k = ids.size(); k-- > 0;) {
      const Id id = ids[k];
      // A load that the CPU vectorises stays beside its users, so that its value and mask stay in registers.
      const bool loads =
          (kernel_[id].code == Code::Load && !accesses_.goes_by_lane(kernel_[id])) || addresses.contains(id);
      if (loads) addresses.insert(c_.inputs[id].begin(), c_.inputs[id].end());
      // A report would keep the loop that it is in from being vectorised.
      const bool stores =
          kernel_[id].code == Code::Store ? !accesses_.goes_by_lane(kernel_[id]) : kernel_[id].op == Op::Check;
      const Stage stage = stores ? Stage::Storing : Stage::Computing;
      waiting[k] = {id, loads ? Stage::Loading : stage, loops_of(id)};
    }

    while (!waiting.empty()) {
      std::set<Id> in_nest;
      const auto is_still_to_load = [&](const Entry& entry) {
        return kernel_[entry.id].code == Code::Load && !in_nest.contains(entry.id);
      };
      const auto is_ready = [&](const Entry& entry) {
        if (kernel_[entry.id].code == Code::Store && std::ranges::any_of(waiting, is_still_to_load)) return false;
        return std::ranges::all_of(c_.inputs[entry.id], [&](Id input) {
          const bool is_complete =
              in_nest.contains(input) && !is_collective(input) && !accesses_.is_transposed(kernel_[input]) &&
              (!accesses_.takes_whole_pack(kernel_[entry.id]) || accesses_.takes_whole_pack(kernel_[input]) ||
               entry.loops == c_.geometry.loops(kernel_[input].varies));
          return c_.definitions[input] || is_complete;
        });
      };
      const auto urgency = [&](const Entry& entry) {
        return std::tuple(!is_ready(entry), entry.stage, entry.loops.size());
      };
      const Entry first = *std::ranges::min_element(waiting, {}, urgency);

      std::vector<Entry> later;
      for (Entry& entry : waiting) {
        if (entry.stage == first.stage && entry.loops == first.loops && is_ready(entry)) {
          in_nest.insert(entry.id);
        } else {
          later.push_back(std::move(entry));
        }
      }
      waiting = std::move(later);
      write_nest(in_nest, first.loops);
    }
  }

  /// The loops that the array for `id` has an element for.
  [[nodiscard]] Loops shape_of(Id id, Loops loops) const {
    const Instruction& instruction = kernel_[id];
    if (accesses_.takes_whole_pack(instruction)) loops.push_back({instruction.axis, true});
    if (instruction.code == Code::Members) return c_.geometry.loops(instruction.varies);
    if (is_exchange(kernel_, instruction)) return {{instruction.axis, true}, {kernel_.vector_axis, true}};
    if (!is_collective(id) || divides_all(instruction) || (instruction.code == Code::Order && !c_.geometry.on_gpu()))
      return loops;
    std::erase_if(loops, [&](Loop loop) { return loop.axis == instruction.axis; });
    loops.insert(loops.end(), {{instruction.axis, false}, {instruction.axis, true}});
    return loops;
  }

  void write_nest(const std::set<Id>& ids, const Loops& loops) {
    std::set<Id> arrays;
    for (const Id id : ids) {
      const Instruction& instruction = kernel_[id];
      if (instruction.code == Code::Scan && !c_.accumulators[id]) declare_carry(c_, id);
      if (instruction.code == Code::Store && accesses_.is_transposed(instruction)) accesses_.transpose_to_store(id);
      if (instruction.code == Code::Order) declare_keys(c_, id, shape_of(id, loops));
      if (is_among(instruction.code, Code::Store, Code::Keep, Code::Order, Code::Tile) || instruction.folds()) continue;
      const bool escapes =
          c_.places[id] || std::ranges::any_of(c_.users[id], [&](Id user) { return !ids.contains(user); });
      if (is_collective(id) || (!loops.empty() && (escapes || accesses_.takes_whole_pack(instruction)))) {
        arrays.insert(id);
        c_.geometry.declare(waiting_type(id), c_.names.value(id), shape_of(id, loops));
      }
    }

    const auto write_body = [&] { write_point(ids, loops, arrays); };
    const bool is_along_lanes = !loops.empty() && loops.back() == Loop{kernel_.vector_axis, true};
    const bool is_independent = std::ranges::none_of(ids, [&](Id id) { return depends_on_other_lanes(id); });
    if (goes_in_chunks(kernel_) && is_along_lanes && is_independent && !c_.places[*ids.begin()]) {
      write_in_chunks(c_, ids, loops, write_body);
    } else {
      c_.geometry.open(loops, is_independent);
      write_body();
      c_.text.close(loops.size());
    }

    std::vector<Id> exchanges;
    for (const Id id : ids) {
      if (is_scan_of_packs(kernel_, kernel_[id])) scan_packs(c_, id, shape_of(id, loops));
      if (kernel_[id].code == Code::Load && accesses_.is_transposed(kernel_[id])) accesses_.transpose_loaded(id);
      if (kernel_[id].code == Code::Order) order_keys(c_, id, shape_of(id, loops));
      if (divides_all(kernel_[id]))
        c_.text.line("fm::divide_all({}, {});", c_.names.value(id), as_operand(kernel_[id], kernel_[id].operands[1]));
      if (is_exchange(kernel_, kernel_[id])) exchanges.push_back(id);
    }
    exchange_rows(c_, exchanges);
  }

  /// The statements of a nest, within its loops.
  void write_point(const std::set<Id>& ids, const Loops& loops, const std::set<Id>& arrays) {
    std::vector<Id> temporary;
    std::vector<Id> stores;
    for (const Id id : ids) {
      const Instruction& instruction = kernel_[id];
      if (instruction.code == Code::Load) accesses_.prefetch(instruction);
      if (instruction.code == Code::Store) {
        stores.push_back(id);
      } else if (instruction.code == Code::Tile) {
        put_in_tile(c_, id);
      } else if (uses_matrix_units(kernel_, instruction)) {
        multiply_tiles(c_, id);
      } else if (instruction.folds()) {
        accumulate(id);
      } else if (instruction.code == Code::Order) {
        take_key(c_, id, shape_of(id, loops));
      } else if (instruction.code == Code::Keep) {
        keep(c_, id);
      } else if (instruction.code == Code::Members) {
        c_.define_array(id, c_.names.value(id), shape_of(id, loops));
        for (int lane = 0; lane < std::ssize(instruction.operands); ++lane)
          c_.text.line("{} = {};", c_.lane_of(id, instruction.axis, lane), c_[instruction.operands[lane]]);
      } else if (arrays.contains(id)) {
        const Expression value = compute(id);
        c_.define_array(id, c_.names.value(id), shape_of(id, loops));
        c_.text.line("{} = {};",
                     c_.geometry.element(c_.names.value(id), is_collective(id) ? shape_of(id, loops) : loops), value);
      } else if (define_local(id, ids) || !loops.empty()) {
        temporary.push_back(id);
      }
    }
    for (const Id id : stores) accesses_.store(kernel_[id]);
    for (const Id id : temporary) c_.definitions[id].reset();
  }

  [[nodiscard]] bool depends_on_other_lanes(Id id) const {
    const Instruction& instruction = kernel_[id];
    return instruction.scatters || accesses_.is_transposed(instruction) ||
           (instruction.code == Code::Checked && instruction.parameter >= 0);
  }

  /// Names `id`, or leaves it to be written where it is used, in which case it returns true.
  bool define_local(Id id, const std::set<Id>& nest) {
    const Instruction& instruction = kernel_[id];
    const Expression value = compute(id);
    const std::string_view type = c_.type_of(id);
    if (accesses_.takes_whole_pack(instruction)) {
      c_.text.line("const fm::Pack<{}, {}> {} = {};", type, kernel_.axes[instruction.axis].lanes, c_.names.value(id),
                   value);
      c_.define_array(id, c_.names.value(id), {{instruction.axis, true}});
      return false;
    }
    const std::vector<Id>& users = c_.users[id];
    // Inside `?:` a costly value would become a branch, which stops the CPU's compiler from vectorising.
    const bool inlines =
        !c_.places[id] && users.size() == 1 && nest.contains(users[0]) && value.size <= largest_inline &&
        (instruction.code == Code::Apply || is_index_arithmetic(instruction.code) ||
         instruction.code == Code::InRange) &&
        (row(instruction.op).cost <= 2 || (kernel_[users[0]].op != Op::Where && kernel_[users[0]].code == Code::Apply &&
                                           row(kernel_[users[0]].op).cost > 0 && c_.geometry.on_gpu()));
    if (!inlines) c_.text.line("const {} {} = {};", type, c_.names.value(id), value);
    c_.definitions[id] = {inlines ? value : variable_named(c_.names.value(id))};
    return inlines;
  }

  /// `id`, in the form that the device's compiler needs in order to treat `user` well.
  [[nodiscard]] Expression as_operand(const Instruction& user, Id id) const {
    const Expression& plain = c_[id];
    if (c_.geometry.on_gpu()) {
      const bool hides = may_approximate(user.op) && c_.foreseeable[id] && is_inexact(kernel_[id].type);
      return hides ? function_call("fm::unforeseen", {&plain, 1}) : plain;
    }
    const Varies lane = kernel_.vector_axis < 0 ? 0 : lane_bit(kernel_.vector_axis);
    const bool picks_for_all_lanes =
        user.op == Op::Where && id == user.operands[0] && (user.varies & ~kernel_[id].varies & lane) != 0;
    // Only for a variable: a reference to a temporary would itself leave the loop scalar.
    const bool is_variable = is_among(plain.kind, Expression::Kind::Variable, Expression::Kind::Element);
    return picks_for_all_lanes && is_variable ? function_call("fm::is_set", {&plain, 1}) : plain;
  }

  Expression compute(Id id) {
    const Instruction& instruction = kernel_[id];
    const std::string_view index = c_.names.index_type();
    switch (instruction.code) {
      case Code::Affine: return c_.index(instruction.index);
      case Code::Div:
      case Code::Mod: {
        const bool divides = instruction.code == Code::Div;
        if (instruction.nonnegative) return c_.with_bound(divides ? "quotient" : "left_over", instruction);
        return infix(c_.index(instruction.index), divides ? "/" : "%", c_.names.number(instruction.bound));
      }
      case Code::Extend: return c_.with_bound(fmt::format("{}_index", row(instruction.op).name), instruction);
      case Code::InRange: return c_.with_bound("in_range", instruction);
      case Code::InShare: {
        const Expression first = Geometry::variable(instruction.axis, "first");
        Expression count = infix(Geometry::variable(instruction.axis, "end"), "-", first);
        if (!instruction.bound.is(0)) count = infix(count, "+", c_.names.number(instruction.bound));
        return spliced("fm::in_range<{}>({}, {})", index, infix(c_.index(instruction.index), "-", first), count);
      }
      case Code::Checked:
        if (instruction.parameter < 0) return function_call(index, {&c_[instruction.operands[0]], 1});
        if (instruction.op == Op::Check) {
          return spliced("fm::report({}, {}, {})", c_[instruction.operands[0]],
                         accesses_.is_active(instruction).expression(), c_.names.parameter(instruction.parameter));
        }
        return spliced("fm::checked_index<{}>({}, {}, {}, {})", index, c_[instruction.operands[0]],
                       c_.names.number(instruction.bound), accesses_.is_active(instruction).expression(),
                       c_.names.parameter(instruction.parameter));
      case Code::Load: return accesses_.load(id);
      case Code::Member:
        return c_.in_memory(id, c_.lane_of(instruction.operands[0], instruction.axis, instruction.bound.literal));
      case Code::Shift:
        if (is_collective(id)) return c_[instruction.operands[0]];
        return spliced("fm::shift<{}>({})", instruction.bound.literal,
                       c_.pack_of(instruction.operands[0], instruction.axis));
      case Code::Scan: return is_collective(id) ? c_[instruction.operands[0]] : scan_element(c_, id);
      default: break;
    }
    if (divides_all(instruction)) return c_[instruction.operands[0]];
    std::vector<Expression> operands;
    operands.reserve(instruction.operands.size());
    for (const Id operand : instruction.operands) operands.push_back(as_operand(instruction, operand));
    if (instruction.fold != Fold::Replace) return combined(instruction, operands[0], operands[1]);
    const DType operand_type = operands.empty() ? instruction.type : kernel_[instruction.operands[0]].type;
    const bool divides_exactly =
        instruction.op == Op::Divide && !instruction.fast && kind_of(operand_type) == detail::Kind::Float;
    if (divides_exactly && kernel_.sweep && instruction.varies != 0 && c_.geometry.on_gpu())
      return function_call("fm::divide_at_rest", operands);
    const Expression code = code_for(instruction, operand_type, operands, kernel_.dialect);
    // A user's code may trap or never return on whatever stands in for elements out of range.
    return instruction.op == Op::Call
               ? accesses_.is_active(instruction).choosing(code, {fmt::format("{}()", c_.type_of(id))})
               : code;
  }

  void accumulate(Id id) {
    const Instruction& fold = kernel_[id];
    const Expression& total = c_.accumulator(id);
    const std::vector<Id>& inputs = c_.inputs[id];
    Condition counts = c_.geometry.in_range(axis_bits(fold.axis));
    if (fold.guard != no_id) counts.require(c_[fold.guard]);
    Expression next;
    if (finds_position(fold.fold)) {
      next = function_call(fold_type(fold.fold) + "::step",
                           std::array{total, c_[inputs[0]], c_.geometry.position(fold.axis)});
    } else if (inputs[0] != fold.operands[0]) {
      next = function_call("fm::multiply_add", std::array{c_[inputs[0]], c_[inputs[1]], total});
    } else {
      next = combined(fold, total, c_[inputs[0]]);
    }
    if (counts.always() || !c_.geometry.on_gpu() || !kernel_.has_tiles())
      return c_.text.line("{} = {};", total, counts.choosing(next, total));
    c_.text.line("fm::update_if({}, {}, {});", counts.expression(), total, next);
  }

  Context& c_;
  const Kernel& kernel_;
  Accesses accesses_;
};

}  // namespace

void write_statements(Context& context, const std::vector<Id>& ids) { Writer(context).write(ids); }

std::string fold_type(Fold fold) {
  switch (fold) {
    case Fold::Sum: return "fm::Sum";
    case Fold::Product: return "fm::Product";
    case Fold::Min: return "fm::Min";
    case Fold::Max: return "fm::Max";
    case Fold::ArgMin: return "fm::ArgMin";
    case Fold::ArgMax: return "fm::ArgMax";
    case Fold::ScaledProduct: return "fm::ScaledProduct";
    default: break;
  }
  throw std::logic_error("fusemat: only a store or a sort can fold in this way");
}

Expression combined(const Instruction& fold, const Expression& a, const Expression& b) {
  if (fold.fold == Fold::Sum && kind_of(fold.type) == detail::Kind::Float) return infix(a, "+", b);
  return function_call(fold_type(fold.fold) + "::of", std::array{a, b});
}

}  // namespace fusemat::jit
