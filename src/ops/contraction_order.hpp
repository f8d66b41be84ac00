#pragma once

// In which order to multiply the operands of an `einsum`.

#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

namespace fusemat::detail::ops {

/// Labels are ASCII characters.
inline constexpr std::size_t label_count = 128;
using LabelSet = std::bitset<label_count>;

/// Bit k stands for operand k.
using OperandSet = std::uint32_t;

/// The tree of pairwise products that has the fewest terms in all.
class ContractionOrder {
 public:
  /// `extents` has an entry for each label.
  ContractionOrder(std::span<const LabelSet> inputs, const LabelSet& output, std::span<const std::int64_t> extents);

  [[nodiscard]] OperandSet everything() const { return static_cast<OperandSet>(products_.size() - 1); }
  /// Whether there is a tree in which no product has too many axes.
  [[nodiscard]] bool exists() const;
  /// The labels that the product of `operands` keeps, because the result or another operand has them.
  [[nodiscard]] const LabelSet& kept_by(OperandSet operands) const { return products_[operands].kept; }
  /// Of two or more `operands`, those in the first of the two products that theirs is made from.
  [[nodiscard]] OperandSet first_part_of(OperandSet operands) const { return products_[operands].first_part; }

 private:
  struct Product {
    LabelSet kept;
    double terms = 0;  ///< with those of the products that it is made from
    OperandSet first_part = 0;
  };

  std::vector<Product> products_;  ///< for each set of operands
};

}  // namespace fusemat::detail::ops
