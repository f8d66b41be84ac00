#pragma once

#include <optional>

#include "fusemat/detail/graph.hpp"

namespace fusemat::detail::ops {

/// One call of `attention`, in the steps between which the user's callable runs.
class Attention {
 public:
  /// The scores and the result have the type `type`.
  Attention(Ref queries, Ref keys, Ref values, DType type, std::optional<double> scale);

  /// {batch..., queries, keys}
  [[nodiscard]] const Ref& scores() const { return scores_; }
  /// As a column and as a row.
  [[nodiscard]] Ref query_numbers() const;
  [[nodiscard]] Ref key_numbers() const;

  void replace_scores(Ref scores);
  /// It applies after every change to the scores, so that none can bring a hidden key back.
  void mask_by(Ref is_seen);

  Ref result(bool causal) &&;

 private:
  void require_to_fit(const Ref& array, const char* name) const;

  Dims shape_;  ///< that of the scores, with the batch axes of the values too
  Ref scores_;
  Ref values_;
  Ref is_seen_;  ///< null if there is no mask
};

}  // namespace fusemat::detail::ops
