#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "fusemat/detail/ref.hpp"

namespace fusemat::detail::ops {

/// Which elements of the operands an element of the result may come from.
enum class Reach : bool { SameIndex, Anywhere };

/// Evaluates `result`, and throws FloatingPointError if it has a NaN or an infinity that `operands` did not pass on.
void require_no_new_flaw(const Ref& result, std::span<const Ref> operands, Reach reach, std::string_view what);

/// `CheckFinite` for a composition: made from its operands, and applied to its result.
class FiniteCheck {
 public:
  FiniteCheck(std::string_view what, const Ref& operand);
  FiniteCheck(std::string_view what, const Ref& first, const Ref& second);
  FiniteCheck(std::string_view what, std::span<const Ref> operands);

  Ref operator()(Ref result) const;

 private:
  std::string_view what_;
  std::vector<Ref> operands_;  ///< empty unless the thread is checking
};

}  // namespace fusemat::detail::ops
