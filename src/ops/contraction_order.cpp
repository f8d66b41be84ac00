#include "ops/contraction_order.hpp"

#include <bit>
#include <cmath>

#include "fusemat/detail/dims.hpp"

namespace fusemat::detail::ops {

ContractionOrder::ContractionOrder(std::span<const LabelSet> inputs, const LabelSet& output,
                                   std::span<const std::int64_t> extents)
    : products_(std::size_t{1} << inputs.size()) {
  std::vector<LabelSet> labels_in(products_.size());
  for (OperandSet set = 1; set <= everything(); ++set) {
    labels_in[set] = labels_in[set & (set - 1)] | inputs[std::countr_zero(set)];
  }
  std::vector<std::size_t> used;
  for (std::size_t label = 0; label < label_count; ++label) {
    if (labels_in[everything()][label]) used.push_back(label);
  }
  const auto terms_over = [&](const LabelSet& labels) {
    double terms = 1;
    for (const std::size_t label : used) terms *= labels[label] ? static_cast<double>(extents[label]) : 1;
    return terms;
  };

  for (OperandSet set = 1; set <= everything(); ++set) {  // each after its parts
    Product& product = products_[set];
    product.kept = labels_in[set] & (output | labels_in[everything() ^ set]);
    if (std::has_single_bit(set)) continue;
    product.terms = HUGE_VAL;
    if (product.kept.count() > max_rank) continue;
    // The first part never has the last operand, so each split is seen once, and a tie goes from left to right.
    const OperandSet earlier = set ^ std::bit_floor(set);
    for (OperandSet part = earlier; part != 0; part = (part - 1) & earlier) {
      const Product& first = products_[part];
      const Product& second = products_[set ^ part];
      const double terms = first.terms + second.terms + terms_over(first.kept | second.kept);
      if (terms < product.terms) product = {product.kept, terms, part};
    }
  }
}

bool ContractionOrder::exists() const { return std::isfinite(products_.back().terms); }

}  // namespace fusemat::detail::ops
