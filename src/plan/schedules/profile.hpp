#pragma once

#include "plan/lower/builder.hpp"

namespace fusemat::plan {

/// What the choice of a split needs to know of a lowered kernel.
class Profile {
 public:
  explicit Profile(const Builder& builder);

  std::vector<int> outer;  ///< fastest first
  int inner = -1;
  int fastest = -1;  ///< the outer or inner axis along which the most bytes are contiguous
  int crossed = -1;  ///< another outer axis along which a large operand is contiguous, as in a transpose

  std::int64_t rows = 1;  ///< the product of the outer extents
  double work = 0;        ///< the cost of all instructions at all points
  int weight = 0;         ///< the cost of all instructions at one point
  int inner_weight = 0;   ///< of those that work along the inner axis
  int reductions = 0;     ///< over the inner axis
  int row_words = 1;      ///< the 32-bit words that are loaded, or scanned, for each element along the inner axis

  int key_bytes = 0;  ///< of the widest that it sorts or selects, if any

  bool draws = false;
  bool gathers = false;
  bool scans = false;
  bool links = false;  ///< a scan goes on from block to block
  bool sorts = false;  ///< rather than only selects
  bool scatters = false;
  bool feeds_back = false;  ///< something along the inner axis needs a result from all of it
  bool stencil = false;     ///< an array is read at several offsets
  bool all_pairs = false;   ///< neighbouring rows load the same things along the inner axis

  [[nodiscard]] const jit::Kernel& kernel() const { return builder_.kernel; }
  [[nodiscard]] const std::vector<Axis>& axes() const { return builder_.kernel.axes; }
  [[nodiscard]] const std::vector<Instruction>& instructions() const { return builder_.kernel.instructions; }
  [[nodiscard]] std::int64_t extent(int axis) const { return builder_.extent(axis); }

  /// Whether it is one long fold over all pairs from two short outer axes.
  [[nodiscard]] bool is_small_product() const;
  [[nodiscard]] double points(jit::Varies varies) const;
  /// In elements, from one point of `axis` to the next.
  [[nodiscard]] std::int64_t step_of(const Instruction& access, int axis) const;
  [[nodiscard]] bool is_contiguous(const Instruction& access, int axis) const { return step_of(access, axis) == 1; }
  /// The elements of the array behind `access`, which must be the library's own.
  [[nodiscard]] std::int64_t array_size(const Instruction& access) const {
    return builder_.bindings[access.parameter].padded_size;
  }

  /// The largest element among the large accesses along `axis`, in bytes.
  [[nodiscard]] int widest(int axis) const;
  /// The most lanes, up to `limit`, at which all large accesses that are contiguous along `axis` stay aligned.
  [[nodiscard]] int aligned_lanes(int axis, int limit, bool stores_only = false) const;
  /// About how many machine instructions a thread has once the lanes and repeats of `split` are unrolled.
  [[nodiscard]] double code_size(const std::vector<Axis>& split) const;

 private:
  [[nodiscard]] double traffic(const Instruction& access) const;
  /// Those that vary along `axis` and move more than a small share of what the largest of them does.
  [[nodiscard]] std::vector<const Instruction*> large_accesses(int axis) const;
  /// Whether it goes along the inner axis in short steps, or backwards, which the cache makes as good as contiguous.
  [[nodiscard]] bool steps_through_rows(const Instruction& access) const;
  void survey_instructions();
  void survey_accesses();

  const Builder& builder_;
  std::vector<const Instruction*> accesses_;
};

}  // namespace fusemat::plan
