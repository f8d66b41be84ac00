#pragma once

// What a loop may cost, beside the same loop with `eval` after each turn.

#include <array>
#include <optional>

#include "loops.hpp"

namespace costs {

/// The runs of one loop, each made when a bound first needs it.
class Trial {
 public:
  explicit Trial(Loop loop) : loop_(std::move(loop)) {}

  [[nodiscard]] const Loop& loop() const { return loop_; }
  const Costs& lazy() { return lazy_ ? *lazy_ : lazy_.emplace(run(false)); }
  const Costs& eager() { return eager_ ? *eager_ : eager_.emplace(run(true)); }

 private:
  [[nodiscard]] Costs run(bool eager) const;

  Loop loop_;
  std::optional<Costs> lazy_, eager_;
};

struct Bound {
  std::string_view name;
  /// The figures, if the loop breaks it.
  std::optional<std::string> (*breach)(Trial&);
};

extern const std::array<Bound, 5> bounds;

}  // namespace costs
