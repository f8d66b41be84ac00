#pragma once

#include "jit/emit/context.hpp"

namespace fusemat::jit {

/// Writes loads and stores, as whole packs or element by element, with their masks.
class Accesses {
 public:
  explicit Accesses(Context& context) : c_(context), kernel_(context.kernel) {}

  /// Whether neighbouring elements are moved lane by lane. A partial group goes faster as a pack than under a mask.
  [[nodiscard]] bool goes_by_lane(const Instruction& access) const;
  /// Whether the instruction handles all the lanes of its axis in one statement.
  [[nodiscard]] bool takes_whole_pack(const Instruction& instruction) const;
  /// That the access or check happens at the current point. A whole pack leaves partial lanes to `lanes_left`.
  [[nodiscard]] Condition is_active(const Instruction& instruction) const;
  [[nodiscard]] Expression load(Id id) const;
  /// Asks for what `load` will read in a later turn, if its axis says so and that is known to exist.
  void prefetch(const Instruction& load);
  void store(const Instruction& store);

  /// The CPU moves the lanes of each line together, and computes with those of each turn.
  [[nodiscard]] bool is_transposed(const Instruction& access) const;
  void transpose_loaded(Id load);
  void transpose_to_store(Id store);

 private:
  [[nodiscard]] Expression move_line(std::string_view verb, const Instruction& access,
                                     std::vector<Expression> arguments) const;
  /// In a linked scan, for a later block.
  void prefetch_chunk(const Instruction& load);
  /// Whether a thread's pack is so long that its pieces are better passed round the warp first. Only the blocks of a
  /// linked scan have such packs, and all their threads get here.
  [[nodiscard]] bool goes_by_warp(const Instruction& store) const;
  void store_by_warp(const Instruction& store);
  /// How many lanes a whole pack may touch, if that can be some but not all.
  [[nodiscard]] std::optional<Expression> lanes_left(const Instruction& instruction) const;
  [[nodiscard]] Expression address(const Instruction& access) const;
  /// A load of one element. Under a mask, g++ sees neighbours only if the lane is a subscript of its own.
  [[nodiscard]] Expression load_element(Id id, const Condition& active) const;

  Context& c_;
  const Kernel& kernel_;
};

}  // namespace fusemat::jit
