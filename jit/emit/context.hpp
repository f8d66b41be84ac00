#pragma once

#include "jit/emit/geometry.hpp"

namespace fusemat::jit {

/// What the parts of the emitter share while they write one kernel's body.
struct Context {
  /// How later code refers to a value.
  struct Definition {
    Expression element;  ///< at the current point
    Expression pack{};   ///< all lanes of `pack_axis` at the current point, if it is held that way
    int pack_axis = -1;
    std::string array{};  ///< if it is held in one, with an element for each point of `loops`
    Loops loops{};
  };

  const Kernel& kernel;
  Names& names;
  Text& text;
  Geometry geometry;

  std::vector<std::optional<Definition>> definitions;  ///< those in scope
  std::vector<std::vector<Id>> inputs;                 ///< of each instruction, as it is written
  std::vector<std::vector<Id>> users;
  std::vector<bool> places;                             ///< see `find_places`
  std::vector<bool> foreseeable;                        ///< whether a compiler might work out the value
  std::vector<std::optional<Expression>> accumulators;  ///< of each reduction or scan in progress, at the current point
  int scratch_bytes = 0;                                ///< of shared memory, used by one collective at a time
  int cluster_slots = 0;

  Context(const Kernel& kernel, Names& names, Text& text);

  [[nodiscard]] const Expression& operator[](Id id) const;
  [[nodiscard]] const Expression& accumulator(Id id) const;
  [[nodiscard]] std::string_view type_of(Id id) const;
  /// What stands in for `id` where it is out of range.
  [[nodiscard]] Expression filler(Id id) const;
  [[nodiscard]] Expression index(const Index& index) const;
  /// A call of `function` on the index and the bound of `instruction`.
  [[nodiscard]] Expression with_bound(std::string_view function, const Instruction& instruction) const;
  /// How to read `element`, which holds `id`.
  [[nodiscard]] Expression in_memory(Id id, const Expression& element) const;
  /// Defines `id` as an element of the array `name`.
  void define_array(Id id, const std::string& name, const Loops& loops);
  /// One lane of `id` along `axis`, where that is held in an array.
  [[nodiscard]] Expression lane_of(Id id, int axis, std::int64_t lane) const;
  /// A `Pack` that holds the lanes of `id` along `axis`, which it writes out if there is none.
  Expression pack_of(Id id, int axis);
};

}  // namespace fusemat::jit
