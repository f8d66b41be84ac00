#pragma once

// Reads the text of an `einsum`, while the program compiles.

#include "fusemat/detail/ops/einsum.hpp"

namespace fusemat::detail {

/// Why a text is refused.
enum class EinsumFault : std::uint8_t { None, Syntax, OperandCount, Rank, Output, LostEllipsis, TooManyAxes };

/// The labels of each operand and of the result, with nothing left implicit.
class EinsumText {
 public:
  constexpr EinsumText(std::string_view text, std::initializer_list<int> ranks) : rest_(text) {
    for (const int rank : ranks) {
      if (count_ > 0 && !skip(",")) refuse(is_after_inputs() ? EinsumFault::OperandCount : EinsumFault::Syntax);
      read_input(rank);
    }
    if (skip(",")) refuse(EinsumFault::OperandCount);
    skip("->") ? read_output() : infer_output();
    if (!is_at_end()) refuse(EinsumFault::Syntax);
  }

  [[nodiscard]] constexpr EinsumFault fault() const { return fault_; }
  [[nodiscard]] constexpr std::span<const ops::Labels> inputs() const { return {inputs_.data(), count_}; }
  [[nodiscard]] constexpr const ops::Labels& output() const { return output_; }

 private:
  /// Axes that `...` stands for broadcast, so their labels count from the last.
  static constexpr std::string_view unnamed_labels = "76543210";
  static constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

  /// What stands between two commas.
  struct Term {
    ops::Labels named;
    int ellipsis = -1;  ///< how many of those come before it, if there is one
  };

  constexpr void refuse(EinsumFault fault) {
    if (fault_ == EinsumFault::None) fault_ = fault;
  }

  constexpr bool is_at_end() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    return rest_.empty();
  }
  constexpr bool is_after_inputs() { return is_at_end() || rest_.starts_with("->"); }

  constexpr bool skip(std::string_view token) {
    if (is_at_end() || !rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  constexpr void append(ops::Labels& labels, std::string_view more) {
    for (const char label : more) {
      if (labels.rank == max_rank) return refuse(EinsumFault::TooManyAxes);
      labels.characters[static_cast<std::size_t>(labels.rank++)] = label;
    }
  }

  constexpr Term read_term() {
    Term term;
    while (!is_after_inputs() && !rest_.starts_with(',')) {
      if (term.ellipsis < 0 && skip("...")) {
        term.ellipsis = term.named.rank;
        continue;
      }
      if (std::count(letters.begin(), letters.end(), rest_.front()) == 0) refuse(EinsumFault::Syntax);
      append(term.named, rest_.substr(0, 1));
      rest_.remove_prefix(1);
    }
    return term;
  }

  /// With `unnamed` axes in the place of its ellipsis.
  constexpr ops::Labels spelt_out(const Term& term, int unnamed) {
    const auto before = static_cast<std::size_t>(std::max(term.ellipsis, 0));
    ops::Labels labels;
    append(labels, term.named.text().substr(0, before));
    append(labels, unnamed_labels.substr(static_cast<std::size_t>(max_rank - unnamed)));
    append(labels, term.named.text().substr(before));
    return labels;
  }

  constexpr void read_input(int rank) {
    const Term term = read_term();
    const int unnamed = rank - term.named.rank;
    if (unnamed < 0 || (unnamed > 0 && term.ellipsis < 0)) return refuse(EinsumFault::Rank);
    most_unnamed_ = std::max(most_unnamed_, unnamed);
    if (count_ == inputs_.size()) return refuse(EinsumFault::OperandCount);
    inputs_[count_++] = spelt_out(term, unnamed);
  }

  static constexpr std::ptrdiff_t uses_in(std::span<const ops::Labels> terms, char label) {
    std::ptrdiff_t uses = 0;
    for (const ops::Labels& term : terms) uses += std::count(term.text().begin(), term.text().end(), label);
    return uses;
  }

  constexpr void read_output() {
    const Term term = read_term();
    if (most_unnamed_ > 0 && term.ellipsis < 0) refuse(EinsumFault::LostEllipsis);
    output_ = spelt_out(term, most_unnamed_);
    for (const char label : output_.text()) {
      if (uses_in(inputs(), label) == 0 || uses_in({&output_, 1}, label) > 1) refuse(EinsumFault::Output);
    }
  }

  /// As in NumPy: the unnamed axes, and then in alphabetical order the letters that occur once.
  constexpr void infer_output() {
    output_ = spelt_out({}, most_unnamed_);
    for (const char& letter : letters) {
      if (uses_in(inputs(), letter) == 1) append(output_, {&letter, 1});
    }
  }

  std::string_view rest_;
  std::array<ops::Labels, ops::most_einsum_operands> inputs_{};
  std::size_t count_ = 0;
  ops::Labels output_;
  int most_unnamed_ = 0;
  EinsumFault fault_ = EinsumFault::None;
};

}  // namespace fusemat::detail
