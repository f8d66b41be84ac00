#pragma once

// Builds a kernel's instructions, merging equal ones and simplifying index arithmetic on the way.

#include <cmath>
#include <map>
#include <optional>

#include "jit/kernel.hpp"
#include "plan/graph.hpp"

namespace fusemat::plan {

using jit::Axis;
using jit::Code;
using jit::Id;
using jit::Index;
using jit::Instruction;
using jit::no_id;

Index operator+(const Index& a, const Index& b);
Index operator*(const Index& index, std::int64_t factor);
inline Index operator+(const Index& index, std::int64_t offset) { return index + Index{{offset}, {}}; }
inline Index operator-(const Index& a, const Index& b) { return a + b * -1; }
inline Index index_of(Id value) { return {{}, {{value, {1}}}}; }

/// The stride of `value` in `index`; 0 if it is not there.
std::int64_t stride_of(const Index& index, Id value);

inline double magnitude(std::int64_t number) { return std::abs(static_cast<double>(number)); }

/// The sum of the magnitudes of the terms of `index`, which bounds every step of working it out.
template <class Largest>
double reach_of(const Index& index, const Largest& largest_magnitude_of) {
  double reach = magnitude(index.offset.literal);
  for (const auto& [value, stride] : index.terms) reach += largest_magnitude_of(value) * magnitude(stride.literal);
  return reach;
}

/// Where a parameter gets its argument.
struct Binding {
  jit::Parameter parameter;
  /// The value of a pointer or a flag; the word of a scalar or a slice's start; the bytes of partial results.
  std::int64_t source = 0;
  bool literal = false;          ///< a number that the plan knows: `source` itself
  int alignment = 16;            ///< of a pointer, in bytes
  std::int64_t padded_size = 0;  ///< of a pointer to the library's own memory: the elements before its padding

  friend auto operator<=>(const Binding&, const Binding&) = default;
};

class Builder {
 public:
  /// What is known of an instruction of the index type.
  struct Facts {
    std::int64_t low = 0, high = 0;
    std::int64_t alignment = 1;  ///< divides it
    ValueId origin = no_value;   ///< of any instruction: the value that it computes
  };

  jit::Kernel kernel;  ///< with literal numbers, and `bindings` in place of parameters
  std::vector<Binding> bindings;
  std::vector<Facts> facts;

  int add_axis(const Axis& axis);
  [[nodiscard]] std::int64_t extent(int axis) const { return kernel.axes[axis].extent.literal; }
  int bind(const Binding& binding);

  Id add(Instruction instruction);
  Id add(Instruction instruction, const Facts& known);

  /// A start for building it again, over `axes`.
  [[nodiscard]] Builder without_instructions(const std::vector<Axis>& axes) const;
  /// Adds instruction `id` of `old`, whose inputs have become `forms`, and which may move to another `axis`.
  Index add_again(const Builder& old, Id id, const std::vector<Index>& forms, std::optional<int> axis = {});

  Index coordinate(int axis);
  /// What `coordinate` counts from, on an axis that is walked in rows.
  Index row_start(int axis);
  /// The `Coord` or `Lane` of `axis`, if any instruction uses it.
  [[nodiscard]] Id find(Code code, int axis) const;

  Id affine(const Index& index);
  /// For an index that is not negative wherever the result is used.
  Index quotient(const Index& index, std::int64_t divisor);
  Id remainder(const Index& index, std::int64_t divisor);
  /// `index`, which lies less than `extent` off an axis of that extent, brought onto it as `op` says.
  Index extended(Op op, const Index& index, std::int64_t extent);
  Id in_range(const Index& index, std::int64_t bound);
  /// `guard`, and that `index` is in range. Like all guards it is `no_id` if it always holds.
  Id within(Id guard, const Index& index, std::int64_t bound);
  Id both(Id a, Id b);
  Id apply(Op op, DType type, std::vector<Id> operands, bool fast = false);

  [[nodiscard]] jit::Varies varies(const Index& index) const;
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> range(const Index& index) const;
  /// `reach_of` in the threads that are in range.
  [[nodiscard]] double reach(const Index& index) const;
  /// The largest power of two, up to `limit`, that divides `index` without its term in `skipped`.
  [[nodiscard]] std::int64_t alignment(const Index& index, Id skipped, std::int64_t limit) const;
  /// The elements that the pointer behind `access` is aligned to.
  [[nodiscard]] int pointer_alignment(const Instruction& access) const;

  /// `index` without a lane that cannot carry it across a multiple of `bound`.
  [[nodiscard]] Index without_lane(const Index& index, std::int64_t bound) const;

 private:
  /// The terms that `divisor` always divides, and the rest.
  [[nodiscard]] std::pair<Index, Index> separate(const Index& index, std::int64_t divisor) const;
  /// Also in threads past the end of an axis, which `range` leaves out.
  [[nodiscard]] bool is_nonnegative(const Index& index) const;
  Id contract(Op op, DType type, const std::vector<Id>& operands);

  std::map<Instruction, Id> known_;
  std::map<Binding, int> bound_;
};

/// Builds `old` again over `axes`. Old axis k becomes `new_axis[k]`, or stays at 0 if that is -1. Neighbours that
/// become one axis lie along it in row-major order.
Builder rebuild(const Builder& old, const std::vector<Axis>& axes, const std::vector<int>& new_axis);
Builder rebuild(const Builder& old, const std::vector<Axis>& axes);

inline int cost_of(const Instruction& instruction) {
  return instruction.code == Code::Apply ? cost_of(instruction.op, instruction.type) : 1;
}

/// Which instructions a store depends on.
std::vector<bool> live_instructions(const jit::Kernel& kernel);

}  // namespace fusemat::plan
