#pragma once

// A slice that grows or shrinks in each turn of a loop would need a plan for each turn. So the key holds a capacity in
// place of its length, and the length is bound at launch. Views then read, folds take in and writes store only what
// lies within it; what is computed in between, past the length, reaches nothing.

#include <boost/container/small_vector.hpp>
#include <span>

#include "plan/key/entry.hpp"

namespace fusemat::plan {

/// Which axes of the nodes of a tape have late lengths. That depends on nothing but the tape, as it orders sums.
class LateLengths {
 public:
  struct Length {
    std::int64_t capacity = 0;
    int word = -1;
    bool changes = false;  ///< it is taken to differ in the next turn, and a start with it

    [[nodiscard]] bool is_late() const { return word >= 0; }
  };

  /// Whether a view of `array`, or a write to it, may give rise to one. That is quickly told.
  static bool may_come_from(const Entry& slice, const Entry& array);

  /// Finds them once it is known what is stored.
  explicit LateLengths(std::span<const Entry> entries);

  /// What the first words of the tape must be.
  [[nodiscard]] std::span<const std::int64_t> words() const { return {words_.data(), words_.size()}; }
  [[nodiscard]] const Length& of(int position, int axis) const { return sets_[set_of(position, axis)].length; }

 private:
  /// Axes that have one length because of how their nodes are made from one another.
  struct Set {
    int parent;
    std::int64_t extent = 0;
    std::int64_t longest = std::numeric_limits<std::int64_t>::max();  ///< that leaves part of each sliced axis out
    std::int64_t work = 0;                                            ///< the elements of its largest node
    bool is_sliced = false;
    bool trims = false;        ///< it may be a stencil's
    bool needs_masks = false;  ///< it is folded along with other axes, so that no loop can just end early
    bool in_stencil = false;   ///< it is cut from, or written to, what may be computed in one pass with it
    bool is_counted = false;   ///< a slice of it ends beside an index
    Length length{};
  };
  static constexpr int fixed = 0;  ///< the set of the axes whose extents stay in the key
  static constexpr int unpaired = -1;

  [[nodiscard]] int set_of(int position, int axis) const { return axes_[first_axis_[position] + axis]; }
  int root_of(int set);
  int new_set(std::int64_t extent);
  void join(int a, int b);
  void pair(int& own, int other);
  void fix_all(const detail::Ref& node);

  void follow(const Entry& entry, std::span<int> own);
  void follow_view(const detail::Node& view, std::span<int> own);
  void follow_write(const Entry& entry);
  void follow_reshape(const detail::Node& reshape, std::span<int> own);
  void follow_reduction(const detail::Node& reduction, std::span<int> own);
  void follow_product(const detail::Node& product, std::span<int> own);
  void broadcast(const detail::Ref& operand, int axes, std::span<int> own);
  int sliced_set(const detail::Node& slice, int axis, const detail::Dims& part);
  void find_counters();
  void choose();

  /// Where a slice from one end of its axis stops.
  struct FreeEnd {
    int set;
    std::int64_t beyond;
  };
  template <class T>
  using List = boost::container::small_vector<T, 32>;

  std::span<const Entry> entries_;
  List<int> first_axis_;    ///< of each node, in `axes_`
  List<bool> is_computed_;  ///< each node, as a whole, rather than found in memory and changed there
  List<int> axes_;          ///< the set of each
  List<Set> sets_;
  List<FreeEnd> free_ends_;
  List<std::int64_t> words_;
};

}  // namespace fusemat::plan
