#pragma once

#include "graph/node.hpp"
#include "plan/key/format.hpp"

namespace fusemat::plan {

/// What a walk finds out about one node. Positions are those on the tape, or -1.
struct Entry {
  detail::Node* node;
  Header header;
  std::uint32_t uses = 0;
  int last_view = -1;     ///< of it
  int earlier_view = -1;  ///< if it is a view, of the same source
  int twin = -1;          ///< of a write: the view of the very part that it writes, as in `a(i) += x`
  int apart = -1;         ///< a write, and the views of its base that share no element with it, have its position
  int first_word = 0;     ///< of its starts
  bool is_step = false;   ///< it is computed whole, but for small writes since, as a stencil's result is
  bool survives = false;  ///< something will still refer to it afterwards
  bool state = false;     ///< and is likely to need it again
  bool has_base_to_itself = false;  ///< a write whose base is read only by its twin, and apart from it

  /// Whether a write changes its part by what lies elsewhere in its array, as elimination does and no stencil.
  [[nodiscard]] bool updates_from_base() const { return has_base_to_itself && twin >= 0 && apart >= 0; }
  [[nodiscard]] bool has(std::uint32_t any_of) const { return (header.flags & any_of) != 0; }
  void set(std::uint32_t flags) { header.flags |= flags; }
};

inline int position_of(const detail::Ref& node) { return as_node(node).position; }

}  // namespace fusemat::plan
