// `einsum` and `tensordot`, as a tree of products of two views each.

#include "fusemat/detail/ops/einsum.hpp"

#include <bit>
#include <cctype>

#include "fusemat/detail/ops/reduce.hpp"
#include "ops/contraction_order.hpp"
#include "ops/finite.hpp"
#include "ops/folds.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// An array with a different label for each axis.
struct Labelled {
  Ref array;
  std::string labels;
};

LabelSet set_of(std::string_view labels) {
  LabelSet set;
  for (const char label : labels) set.set(static_cast<unsigned char>(label));
  return set;
}

/// Those of `labels` that are in `set`, in their order.
std::string among(std::string labels, const LabelSet& set) {
  std::erase_if(labels, [&](char label) { return !set[static_cast<unsigned char>(label)]; });
  return labels;
}

/// With an axis for each label of `order`, of extent 1 where it has no such label. If `labels` repeats one, that gives
/// the diagonal. An axis that `order` leaves out has extent 1.
Ref arranged(const Ref& array, std::string_view labels, std::string_view order) {
  Dims shape = Dims::filled(static_cast<int>(order.size()), 1);
  Picks picks;
  for (const char label : labels) {
    const std::int64_t extent = array->shape[picks.size()];
    const int axis = extent == 1 ? -1 : static_cast<int>(order.find(label));
    if (axis >= 0) shape[axis] = extent;
    picks.push_back({.axis = axis});
  }
  // A reshape says the same more plainly, if there is nothing to reorder.
  const auto is_unit = [](const Pick& pick) { return pick.axis < 0; };
  Picks moved = picks;
  Pick* const end = std::remove_if(moved.begin(), moved.end(), is_unit);
  const bool keeps_order = std::ranges::adjacent_find(moved.begin(), end, std::greater_equal{}, &Pick::axis) == end;
  return keeps_order ? reshape(array, shape) : view(array, shape, picks);
}

Ref arranged(const Labelled& from, std::string_view order) { return arranged(from.array, from.labels, order); }

/// Without repeated labels, or axes of extent 1, which then broadcast.
Labelled simplified(const Ref& array, std::string_view labels) {
  std::string own;
  for (int axis = 0; axis < array->shape.size(); ++axis) {
    if (array->shape[axis] != 1 && own.find(labels[axis]) == std::string::npos) own += labels[axis];
  }
  return {arranged(array, labels, own), own};
}

class Contraction {
 public:
  Contraction(std::span<const Ref> operands, std::span<const Labels> inputs, std::string_view output,
              std::string_view what)
      : operands_(operands), inputs_(inputs), output_(output), what_(what) {
    extents_.fill(1);
    for (std::size_t k = 0; k < operands.size(); ++k) take_extents(k);
  }

  Ref result(DType type) {
    const Dims shape = extents_of(output_);
    require_valid(shape, what_);
    if (std::ranges::count(extents_, 0) > 0) return uniform_like(operands_[0], widened(type), shape, false);

    const FiniteCheck checked(what_, operands_);
    std::vector<LabelSet> labels;
    for (std::size_t k = 0; k < operands_.size(); ++k) {
      const Ref factor = cast_to(operands_[k], factor_type(operands_[k]->type, type));
      factors_.push_back(simplified(factor, inputs_[k].text()));
      labels.push_back(set_of(factors_.back().labels));
    }
    const ContractionOrder order(labels, set_of(output_), extents_);
    if (!order.exists()) fail<ShapeError>(what_, "every order of products has one of more than {} axes", max_rank);
    return checked(cast_to(arranged(product_of(order.everything(), order), output_), widened(type), current_mode()));
  }

 private:
  void take_extents(std::size_t k) {
    const Dims& shape = operands_[k]->shape;
    const std::string_view labels = inputs_[k].text();
    for (int axis = 0; axis < shape.size(); ++axis) {
      const auto label = static_cast<unsigned char>(labels[axis]);
      if (shape[axis] != shape[static_cast<int>(labels.find(labels[axis]))]) refuse(k, k, labels[axis]);
      if (shape[axis] == 1 || shape[axis] == extents_[label]) continue;
      if (extents_[label] != 1) refuse(first_with_[label], k, labels[axis]);
      extents_[label] = shape[axis];
      first_with_[label] = k;
    }
  }

  [[noreturn]] void refuse(std::size_t first, std::size_t second, char label) const {
    const std::string name = std::isdigit(label) != 0 ? "..." : std::string(1, label);
    const std::string shape = shape_text(operands_[first]->shape);
    if (first == second) fail<ShapeError>(what_, "the axes {} of the shape {} differ", name, shape);
    fail<ShapeError>(what_, "the shapes {} and {} differ along {}", shape, shape_text(operands_[second]->shape), name);
  }

  [[nodiscard]] Dims extents_of(std::string_view labels) const {
    Dims extents;
    for (const char label : labels) extents.push_back(extents_[static_cast<unsigned char>(label)]);
    return extents;
  }

  [[nodiscard]] Labelled product_of(OperandSet set, const ContractionOrder& order) const {
    const LabelSet& kept = order.kept_by(set);
    if (std::has_single_bit(set)) return summed_to(factors_[std::countr_zero(set)], kept);
    const OperandSet first = order.first_part_of(set);
    const Labelled a = product_of(first, order);
    const Labelled b = product_of(set ^ first, order);
    // The result is dense, and so needs no copy if its axes come in the order that is asked for.
    const auto place_in_output = [&](const Labelled& own, const Labelled& other) {
      return output_.find_first_of(among(own.labels, ~set_of(other.labels)));
    };
    const bool swaps = set == order.everything() && place_in_output(b, a) < place_in_output(a, b);
    return swaps ? product_of(b, a, kept) : product_of(a, b, kept);
  }

  static Labelled summed_to(const Labelled& factor, const LabelSet& kept) {
    const std::string own = among(factor.labels, kept);
    if (own == factor.labels) return factor;
    AxisSet axes = 0;
    for (std::size_t axis = 0; axis < factor.labels.size(); ++axis) {
      if (own.find(factor.labels[axis]) == std::string::npos) axes |= 1U << axis;
    }
    return {sum_of_terms(factor.array, axes), own};
  }

  [[nodiscard]] Labelled product_of(const Labelled& a, const Labelled& b, const LabelSet& kept) const {
    const LabelSet shared = set_of(a.labels) & set_of(b.labels);
    const std::string batch = among(a.labels, shared & kept);
    const std::string inner = among(a.labels, shared & ~kept);
    const std::string rows = among(a.labels, ~shared);
    const std::string columns = among(b.labels, ~shared);
    const std::string labels = batch + rows + columns;
    if (inner.empty() || rows.empty() || columns.empty()) {  // which uses no element of one operand twice, or adds none
      const std::string terms = labels + inner;
      return {sum_of_products(arranged(a, terms), arranged(b, terms), static_cast<int>(inner.size()), what_), labels};
    }
    Ref product = matrix_product(matrices_of(a, batch, rows, inner), matrices_of(b, batch, inner, columns), what_);
    return {reshape(std::move(product), extents_of(labels)), labels};
  }

  [[nodiscard]] Ref matrices_of(const Labelled& from, const std::string& batch, const std::string& rows,
                                const std::string& columns) const {
    Dims shape = extents_of(batch);
    shape.push_back(element_count(extents_of(rows)));
    shape.push_back(element_count(extents_of(columns)));
    return reshape(arranged(from, batch + rows + columns), shape);
  }

  std::span<const Ref> operands_;
  std::span<const Labels> inputs_;
  std::string_view output_;
  std::string_view what_;
  std::array<std::int64_t, label_count> extents_{};
  std::array<std::size_t, label_count> first_with_{};  ///< the operand that each extent came from
  std::vector<Labelled> factors_;
};

/// `first`, and the characters after it.
Labels labels_from(char first, int rank) {
  Labels labels{.rank = rank};
  for (char& label : labels.characters) label = first++;
  return labels;
}

}  // namespace

Ref einsum(std::span<const Ref> operands, std::span<const Labels> inputs, const Labels& output, DType type) {
  return Contraction(operands, inputs, output.text(), "einsum").result(type);
}

Ref tensordot(const Ref& a, const Ref& b, const Dims& axes_of_a, const Dims& axes_of_b) {
  constexpr std::string_view what = "tensordot";
  checked_axes(axes_of_a, a->shape, what);
  checked_axes(axes_of_b, b->shape, what);
  std::array inputs{labels_from('a', a->shape.size()), labels_from('A', b->shape.size())};
  for (int k = 0; k < axes_of_a.size(); ++k) {
    const int in_a = checked_axis(axes_of_a[k], a->shape, what);
    const int in_b = checked_axis(axes_of_b[k], b->shape, what);
    if (a->shape[in_a] != b->shape[in_b]) {
      fail<ShapeError>(what, "axis {} of the shape {} and axis {} of the shape {} differ", in_a, shape_text(a->shape),
                       in_b, shape_text(b->shape));
    }
    inputs[1].characters[in_b] = inputs[0].characters[in_a];
  }
  const std::string output = among(fmt::format("{}{}", inputs[0].text(), inputs[1].text()),
                                   set_of(inputs[0].text()) ^ set_of(inputs[1].text()));
  const std::array operands{a, b};
  return Contraction(operands, inputs, output, what).result(promote(a->type, b->type));
}

}  // namespace fusemat::detail::ops
