// A floating-point sum depends on the order of its terms, and atomic updates have none. So a GPU adds integers instead,
// or has each place fetch its own terms. The CPU keeps the order, and needs only more digits.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "fusemat/detail/promote.hpp"
#include "jit/kernel.hpp"
#include "plan/passes/passes.hpp"
#include "plan/passes/rewriter.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {
namespace {

/// The axes that every scatter is brought to. The third is for the digits of a number in fixed point.
enum SumAxis : std::uint8_t { before_axis, place_axis, digit_axis, after_axis };
constexpr Along trusted_places{1U << place_axis};

/// In bits, of those that `fm::fixed_digit` can round to.
constexpr int longest_digit = 50;

/// `shape` with one axis for all those before `axis`, and one for all those after it.
Dims around(const Dims& shape, int axis) {
  Dims merged{1, shape[axis], 1, 1};
  for (int other = 0; other < shape.size(); ++other) {
    if (other != axis) merged[other < axis ? before_axis : after_axis] *= shape[other];
  }
  return merged;
}

/// Writes one scatter of real values again.
class ScatteredSum {
 public:
  ScatteredSum(Rewriter& graph, const Value& scatter, ValueId base, ValueId values)
      : graph_(graph),
        scatter_(scatter),
        base_(base),
        values_(values),
        type_(graph[base].type),
        terms_(graph.reshape(values, around(graph[values].shape, scatter.axis()))),
        count_(graph[terms_].shape[place_axis]),
        extent_(merged_to_rank(scatter.shape, scatter.axis(), graph[values].shape.size())[scatter.axis()]),
        along_{trusted_places.axes, Fold::Sum, scatter.along.operation},
        indices_(merged_indices()) {}

  ValueId write(const jit::Target& target) {
    if (!target.is_gpu()) return with_more_digits();
    const std::int64_t row = graph_[terms_].shape[after_axis];
    const bool moves_rows = graph_[indices_].size() == count_ && row >= tuning::listed_row &&
                            count_ < std::numeric_limits<std::int32_t>::max() / 2;
    if (moves_rows && count_ <= tuning::listed_for_each_place * extent_) return by_lists();
    if (moves_rows && count_ >= tuning::bundled_rows * extent_ && graph_[terms_].size() >= tuning::fewest_bundled)
      return in_bundles();
    // Only integers have a tally, which gains more than a second pass costs.
    if (scatter_.mode.fast && scatter_.size() * size_of(DType::Int64) > tuning::tally_bytes) return with_more_digits();
    return added_to_base(in_fixed_point(indices_, extent_, along_));
  }

 private:
  ValueId added_to_base(ValueId sums) {
    return graph_.cast(
        graph_.apply(Op::Add, {graph_.cast(base_, DType::Float64), graph_.reshape(sums, scatter_.shape)}), type_);
  }
  ValueId running_sum(ValueId terms) {
    return graph_.step({.op = Op::Scan,
                        .type = graph_[terms].type,
                        .shape = graph_[terms].shape,
                        .operands = {terms},
                        .along = trusted_places});
  }

  /// Axes can merge only if the indices vary along all or none of them.
  ValueId merged_indices() {
    const ValueId indices = scatter_.operands[1];
    const int axis = scatter_.axis();
    const Dims varying = around(graph_[indices].shape, axis);
    Dims shape = graph_[values_].shape;
    for (int other = 0; other < shape.size(); ++other) {
      if (other != axis && varying[other < axis ? before_axis : after_axis] == 1) shape[other] = 1;
    }
    return graph_.reshape(graph_.broadcast(indices, shape), around(shape, axis));
  }

  ValueId typed(Op op, DType type, std::vector<ValueId> operands, const Dims& shape) {
    return graph_.step({.op = op, .type = type, .shape = shape, .operands = std::move(operands)});
  }
  ValueId number(std::int64_t value) { return graph_.literal(value, DType::Int32); }
  ValueId numbers(int axis, const Dims& shape) { return graph_.cast(graph_.positions(axis, shape), DType::Int32); }
  ValueId minus_one(ValueId value) { return graph_.apply(Op::Subtract, {value, number(1)}); }
  /// The one zero that changes no sum.
  ValueId minus_zero(DType type) { return graph_.apply(Op::Negate, {graph_.literal(0, type)}); }

  /// Indices that can be trusted, which costs less than reporting the bad ones again. Those become the extent.
  ValueId already_checked(ValueId indices) {
    const DType given = graph_[indices].type;
    const bool is_narrow = size_of(given) <= 4 && extent_ <= std::numeric_limits<std::int32_t>::max();
    const DType type = is_narrow ? DType::UInt32 : DType::UInt64;
    const ValueId extent = graph_.literal(extent_, type);
    ValueId places = graph_.cast(indices, type);
    if (kind_of(given) == detail::Kind::Signed) {
      const ValueId is_negative = graph_.apply(Op::Less, {indices, graph_.literal(0, given)});
      places = graph_.apply(Op::Where, {is_negative, graph_.apply(Op::Add, {places, extent}), places});
    }
    return graph_.apply(Op::Minimum, {places, extent});
  }

  ValueId with_more_digits() {
    const auto add = [&](Fold fold, ValueId wide) {
      return graph_.scatter(fold, wide, scatter_.operands[1], graph_.cast(values_, graph_[wide].type), scatter_.along);
    };
    if (type_ == DType::Float32) return graph_.cast(add(Fold::Sum, graph_.cast(base_, DType::Float64)), type_);
    const ValueId pairs = add(Fold::CompensatedSum,
                              typed(Op::MakeComplex, DType::Complex128, {base_, minus_zero(type_)}, scatter_.shape));
    return graph_.apply(
        Op::Add, {typed(Op::Real, type_, {pairs}, scatter_.shape), typed(Op::Imag, type_, {pairs}, scatter_.shape)});
  }

  /// The sum of the terms for each of `extent` places, as doubles. One pass finds the scale of each place, and another
  /// adds up digits: so short that all the terms cannot overflow one, and so many that together they lose under half a
  /// unit in the last place of the largest. If the places that are `used` are listed, the others get any value.
  ValueId in_fixed_point(ValueId indices, std::int64_t extent, const Along& along, ValueId used = no_value) {
    const int count_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count_ - 1)));
    const int bits = std::min(62 - count_bits, longest_digit);
    const int precision =
        type_ == DType::Float32 ? std::numeric_limits<float>::digits : std::numeric_limits<double>::digits;
    const std::int64_t digits = ceil_div(precision + count_bits + 2, bits);
    const Dims& shape = graph_[terms_].shape;
    const Dims places = replace_axis(shape, place_axis, {extent});
    const auto zeros_of = [&](DType type, const Dims& whole) {
      const ValueId zeros = graph_.literal(0, type, whole);
      return used == no_value ? zeros
                              : graph_.scatter(Fold::Replace, graph_.unset(type, whole), used, zeros, trusted_places);
    };

    const ValueId scales = graph_.scatter(Fold::Max, zeros_of(DType::Int32, places), indices,
                                          typed(Op::ScaleOf, DType::Int32, {terms_}, shape), along);
    if (along.operation != nullptr) indices = already_checked(indices);
    const ValueId own_digits = typed(Op::FixedDigit, DType::Int64,
                                     {terms_, graph_.gather(scales, indices, trusted_places),
                                      digits > 1 ? numbers(digit_axis, {1, 1, digits, 1}) : number(0), number(bits)},
                                     replace_axis(shape, digit_axis, {digits}));
    const ValueId zeros = zeros_of(DType::Int64, replace_axis(places, digit_axis, {digits}));
    const ValueId sums = graph_.scatter(Fold::Sum, zeros, indices, own_digits, trusted_places);

    ValueId fraction = no_value;
    for (std::int64_t k = digits - 1; k >= 0; --k) {
      ValueId sum = graph_.cast(graph_.slice(sums, digit_axis, k, 1), DType::Float64);
      if (fraction != no_value) sum = graph_.apply(Op::Add, {sum, fraction});
      fraction = graph_.apply(Op::Ldexp, {sum, graph_.literal(-bits, DType::Float64)});
    }
    return typed(Op::FromFixed, DType::Float64, {fraction, scales}, places);
  }

  /// Each place lists its rows and adds them up in order, which reads and writes everything once. Those whose lists are
  /// full are few, and get theirs in fixed point afterwards.
  ValueId by_lists() {
    constexpr int length = jit::kept_greatest;
    const ValueId ordinals = graph_.apply(Op::Add, {numbers(place_axis, graph_[indices_].shape), number(1)});
    const ValueId lists = graph_.scatter(Fold::Greatest, graph_.literal(0, DType::Int32, {1, extent_, 1, length}),
                                         indices_, ordinals, along_);
    const auto entry = [&](int k) { return graph_.slice(lists, after_axis, k, 1); };
    const ValueId is_full = graph_.apply(Op::Greater, {entry(length - 1), number(0)});

    ValueId sums = minus_zero(type_);
    for (int k = length - 2; k >= 0; --k) {
      const ValueId row = minus_one(graph_.apply(Op::Where, {is_full, number(0), entry(k)}));
      const ValueId with_row = graph_.apply(Op::Add, {sums, graph_.gather(terms_, row, trusted_places)});
      sums = graph_.apply(Op::Where, {graph_.apply(Op::Less, {row, number(0)}), sums, with_row});
    }
    return add_full_lists(graph_.apply(Op::Add, {base_, graph_.reshape(sums, scatter_.shape)}), is_full);
  }

  /// Sorts the rows by their places, and adds up bundles of them that share one. That reads each row once, and leaves
  /// few terms for fixed point.
  ValueId in_bundles() {
    const Dims along_rows = graph_[indices_].shape;
    const ValueId each = number(tuning::bundled_rows);
    const std::int64_t bundles = count_ / tuning::bundled_rows + extent_;
    const auto nothing = [&](std::int64_t count) { return graph_.literal(-1, DType::Int32, {1, count, 1, 1}); };
    const ValueId counts = graph_.scatter(Fold::Sum, graph_.literal(0, DType::Int32, {1, extent_, 1, 1}), indices_,
                                          graph_.literal(1, DType::Int32, along_rows), along_);
    const ValueId gaps = graph_.apply(Op::Mod, {graph_.apply(Op::Negate, {counts}), each});
    const ValueId gaps_before = graph_.apply(Op::Subtract, {running_sum(gaps), gaps});

    const ValueId keys = graph_.cast(already_checked(indices_), extent_ < 1 << 16 ? DType::UInt16 : DType::UInt32);
    const ValueId order = graph_.reshape(graph_.step({.op = Op::Order,
                                                      .type = DType::Int64,
                                                      .shape = {count_},
                                                      .operands = {graph_.reshape(keys, {count_})},
                                                      .along = {1, Fold::ArgSort}}),
                                         along_rows);
    const ValueId places = graph_.cast(graph_.gather(keys, order, trusted_places), DType::Int32);
    const ValueId moved =
        graph_.apply(Op::Add, {numbers(place_axis, along_rows), graph_.gather(gaps_before, places, trusted_places)});
    const ValueId slots =
        graph_.apply(Op::Where, {graph_.apply(Op::Less, {places, number(extent_)}), moved, number(-1)});
    const ValueId rows = graph_.scatter(Fold::Replace, nothing(bundles * tuning::bundled_rows), slots,
                                        graph_.cast(order, DType::Int32), trusted_places);

    const auto bundled = [&](ValueId value) { return graph_.cut(value, place_axis, bundles, tuning::bundled_rows); };
    const ValueId is_gap = graph_.apply(Op::Less, {rows, number(0)});
    const ValueId terms =
        graph_.apply(Op::Where, {is_gap, minus_zero(type_), graph_.gather(terms_, rows, trusted_places)});
    terms_ = graph_.reduce(Fold::Sum, bundled(terms), place_axis + 1);
    count_ = bundles;
    const ValueId firsts = graph_.reshape(graph_.slice(bundled(rows), place_axis + 1, 0, 1), {1, bundles, 1, 1});
    const ValueId owners =
        graph_.apply(Op::Where, {graph_.apply(Op::Less, {firsts, number(0)}), number(-1),
                                 graph_.cast(graph_.gather(keys, firsts, trusted_places), DType::Int32)});
    return added_to_base(in_fixed_point(owners, extent_, trusted_places));
  }

  ValueId add_full_lists(ValueId base, ValueId is_full) {
    const Dims& places = graph_[is_full].shape;
    const std::int64_t most = std::min(extent_, count_ / jit::kept_greatest);
    const ValueId running = running_sum(graph_.cast(is_full, DType::Int32));
    const ValueId ordinals = graph_.apply(Op::Where, {is_full, running, number(0)});
    const ValueId owners = graph_.scatter(Fold::Replace, graph_.literal(-1, DType::Int64, {1, most, 1, 1}),
                                          minus_one(ordinals), graph_.positions(place_axis, places), trusted_places);
    const ValueId used = graph_.apply(Op::Where, {graph_.apply(Op::Less, {owners, graph_.literal(0, DType::Int64)}),
                                                  owners, graph_.positions(place_axis, graph_[owners].shape)});
    const ValueId sums =
        in_fixed_point(minus_one(graph_.gather(ordinals, indices_, along_)), most, trusted_places, used);
    const auto as_given = [&](ValueId value, ValueId given) {
      return graph_.reshape(value, replace_axis(graph_[given].shape, scatter_.axis(), {most}));
    };
    return graph_.scatter(Fold::Sum, base, as_given(owners, scatter_.operands[1]),
                          as_given(graph_.cast(sums, type_), values_), {scatter_.along.axes});
  }

  Rewriter& graph_;
  const Value& scatter_;
  ValueId base_, values_;
  DType type_;
  ValueId terms_;  ///< the values, along the axes of `SumAxis`
  std::int64_t count_, extent_;
  Along along_;
  ValueId indices_;  ///< likewise
};

bool is_long_scattered_sum(const Graph& graph, ValueId id) {
  const Value& value = graph[id];
  return value.op == Op::Scatter && value.along.fold == Fold::Sum && is_inexact(value.type) &&
         value.operands.size() == 3 && graph.operand(value, 2).shape[value.axis()] > detail::most_plain_terms;
}

}  // namespace

Graph steady_scattered_sums(Graph graph, const jit::Target& target) {
  return Rewriter::rewrite(std::move(graph), is_long_scattered_sum, [&](Rewriter& rewriter, const Value& scatter) {
    const auto sum_of = [&](Op part) {
      const auto part_of = [&](ValueId whole) {
        if (!is_complex(scatter.type)) return whole;
        return rewriter.step(
            {.op = part, .type = real_type(scatter.type), .shape = rewriter[whole].shape, .operands = {whole}});
      };
      const ValueId base = part_of(scatter.operands[0]);
      return ScatteredSum(rewriter, scatter, base, part_of(scatter.operands[2])).write(target);
    };
    if (!is_complex(scatter.type)) return sum_of(Op::Real);
    return rewriter.step({.op = Op::MakeComplex,
                          .type = scatter.type,
                          .shape = scatter.shape,
                          .operands = {sum_of(Op::Real), sum_of(Op::Imag)}});
  });
}

}  // namespace fusemat::plan
