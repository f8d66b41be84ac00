#pragma once

// A kernel, as the planner hands it to the emitter. It holds no pointer to memory and no concrete size, so it is the
// key under which compiled kernels are cached.

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <vector>

#include "fusemat/detail/dtype.hpp"
#include "fusemat/detail/op.hpp"
#include "fusemat/detail/user_function.hpp"
#include "jit/target.hpp"

namespace fusemat::jit {

using detail::DType;
using detail::Fold;
using detail::is_among;
using detail::Op;

/// The position of an instruction in its kernel. Operands come before their users.
using Id = int;
inline constexpr Id no_id = -1;

/// An extent, stride or offset. The planner works with literals, and at the end turns most into parameters.
struct Num {
  std::int64_t literal = 0;
  int parameter = -1;

  [[nodiscard]] bool is(std::int64_t value) const { return parameter < 0 && literal == value; }
  friend auto operator<=>(const Num&, const Num&) = default;
};

/// offset + the sum of value * stride, with the terms in order of value.
struct Index {
  struct Term {
    Id value;
    Num stride;
    friend auto operator<=>(const Term&, const Term&) = default;
  };
  Num offset;
  std::vector<Term> terms;

  friend auto operator<=>(const Index&, const Index&) = default;
};

/// Two bits for each axis: a value may depend on which group of lanes it is in, and on the lane within the group.
using Varies = __uint128_t;
constexpr Varies group_bit(int axis) { return Varies{1} << (2 * axis); }
constexpr Varies lane_bit(int axis) { return Varies{2} << (2 * axis); }
constexpr Varies axis_bits(int axis) { return group_bit(axis) | lane_bit(axis); }
constexpr Varies axes_bits(int first, int count) { return group_bit(first + count) - group_bit(first); }

enum class Code : std::uint8_t {
  // Of the kernel's index type.
  Coord,    ///< along `axis`, of the first lane of a group
  Lane,     ///< along `axis`, within the group
  Row,      ///< of an `axis` that is walked in rows, within which its `Coord` then lies
  Start,    ///< `parameter`, the start of a slice
  Affine,   ///< `index`
  Div,      ///< `index / bound`
  Mod,      ///< `index % bound`
  Extend,   ///< `index`, which lies less than `bound` off an axis of that extent, brought onto it as `op` says
  Checked,  ///< operand 0 as an index below `bound`; if it is none, -1, and a flag is raised at `parameter`
            ///< With `Op::Check`: whether operand 0 is not 0, and the flag keeps the largest.
  // Of `type`.
  InRange,  ///< `0 <= index < bound`
  InShare,  ///< `index` lies in the block's share of `axis`, or at most `bound` past it
  Scalar,   ///< `parameter`
  Load,     ///< `parameter[index]`, or 0 where `guard` fails
  Apply,    ///< `op` of the operands, or their `fold` if it has one
  Reduce,   ///< `fold` of operand 0 over `axis`, where `guard` holds; going on from operand 1, if any
  Total,    ///< likewise over all points of a sweep, whose lanes lie along `axis`
  Scan,     ///< the running `fold` of operand 0 along `axis`; with a board at `parameter`, on through `bound` blocks
  Order,    ///< what `fold` makes of operand 0 in order along `axis`, which is not looped
  Tile,     ///< operand 0, as the block has computed it together along the staging axes from `axis` on
  Attend,   ///< the mean of the tile in operand 1 over `axis`, weighted by the softmax of operand 0
  Carry,    ///< a state as a turn along `axis` finds it; at first operand 0. Any operand 1 is a carry of an outer loop
  Recur,    ///< gives each carry among its operands the value of the operand after it, as long as `guard` holds
  State,    ///< the carry in operand 1, once operand 0 has taken all its turns
  Member,   ///< lane `bound` of operand 0 along `axis`
  Members,  ///< an operand for each lane along `axis`
  Keep,     ///< operand 0 in memory, where the CPU delays and shifts it by moving pointers
  Delay,    ///< operand 0 as it was one turn earlier in the loop over `axis`
  Shift,    ///< operand 0, `bound` lanes further along `axis`
  Store,    ///< folds operand 0 into `parameter[index]` where `guard` holds
};

/// A place along an axis, which a thread has without arithmetic, and which is never negative.
constexpr bool is_coordinate(Code code) { return is_among(code, Code::Coord, Code::Lane, Code::Row, Code::Start); }
constexpr bool is_index_arithmetic(Code code) {
  return is_among(code, Code::Affine, Code::Div, Code::Mod, Code::Extend);
}
/// Whether the result has the kernel's index type, whatever the instruction's `type` is.
constexpr bool yields_index(Code code) {
  return is_coordinate(code) || is_index_arithmetic(code) || code == Code::Checked;
}
/// Whether it moves or computes the elements of arrays, rather than their places or an argument of the kernel.
constexpr bool handles_elements(Code code) {
  return !yields_index(code) && !is_among(code, Code::InRange, Code::InShare, Code::Scalar);
}

/// Of what an `Order` compares for each element.
constexpr int key_bytes(Fold fold, DType type) { return std::max(size_of(type), 4) + (sorts_places(fold) ? 4 : 0); }

struct Instruction {
  Code code = Code::Apply;
  DType type = DType::Int64;
  Op op = Op::Data;
  Fold fold = Fold::Replace;
  bool fast = false;
  bool scatters = false;     ///< a store at an index that was loaded
  bool nonnegative = false;  ///< a division whose dividend never is negative, even where its result is not used
  bool seldom = false;       ///< in a sweep, a test for a wall or a probe
  bool parks = false;        ///< a store in the pass of the last reductions, which the pass after that reads back
  bool overhangs = false;    ///< an access that may take a partial group of lanes whole, as the rest is padding
  std::vector<Id> operands{};
  Id guard = no_id;
  Index index{};
  Num bound{};
  int parameter = -1;
  int axis = -1;  ///< of a load or store: the one whose lanes it moves together, if any
  int axes = 1;   ///< of a tile or a reduction: how many it takes, from `axis` on
  int width = 1;  ///< of an access with an axis: the elements of one aligned move, or -1 if its lanes descend; of a
                  ///< scan: its lines
  int state = 0;  ///< which of its loop's a carry is
  const detail::UserFunction* function = nullptr;
  Varies varies = 0;  ///< this alone decides which loops it sits in

  /// Calls `visit` with each instruction that this one reads.
  template <class Visit>
  void for_each_input(Visit visit) const {
    for (const Id operand : operands) visit(operand);
    for (const Index::Term& term : index.terms) visit(term.value);
    if (guard != no_id) visit(guard);
  }
  [[nodiscard]] bool folds() const { return is_among(code, Code::Reduce, Code::Total); }
  [[nodiscard]] bool links_blocks() const { return code == Code::Scan && parameter >= 0; }
  [[nodiscard]] bool is_access() const { return code == Code::Load || code == Code::Store; }
  /// The axes at whose every point it does something. A reduction works along an axis that its result does not vary on.
  [[nodiscard]] Varies works_along() const {
    if (code == Code::Total) return ~Varies{0};
    if (code == Code::Tile) return axes_bits(axis, axes);
    return is_among(code, Code::Reduce, Code::Attend) ? varies | axes_bits(axis, axes) : varies;
  }

  friend auto operator<=>(const Instruction&, const Instruction&) = default;
};

/// One axis of the loop nest. Element ((turn * repeat + r) * threads + t) * lanes + l of a block's share goes to
/// thread t, whose loops over r and l are unrolled.
struct Axis {
  enum class Role : std::uint8_t {
    Outer,    ///< independent results
    Inner,    ///< the one axis that threads and blocks fold together
    Nested,   ///< folded within a thread
    Staging,  ///< along a `Tile`, to which all the threads of a block are dealt out anew
  };
  /// Which way it runs through a product that is computed in tiles.
  enum class Side : std::uint8_t {
    None,
    Rows,
    Columns,
    Depth,   ///< nested; its repeats are a real loop, which takes `unrolled` of them at a time
    Values,  ///< outer, along the results of an `Attend`; it has the threads of the columns
  };
  /// Which nested axes are the turns of a loop with a body.
  enum class Turns : std::uint8_t {
    None,
    All,   ///< it has all of them
    Each,  ///< it has one for each point of the inner axis, which one thread takes in order
  };
  enum class Blocks : std::uint8_t {
    One,
    Grid,     ///< for the inner axis, the last block to finish combines the results
    Cluster,  ///< for the inner axis: `count` blocks that read each other's shared memory
  };

  Role role = Role::Outer;
  Num extent{};
  Num row_length{};  ///< if not 0, the inner axis is walked in rows this long, and no turn spans two
  int period = 0;    ///< if not 0, the axis runs through rows of this length, which the kernel knows
  int lanes = 1;
  int repeat = 1;
  int threads = 1;
  int thread_stride = 1;  ///< between threads that are neighbours along this axis
  bool looped = false;    ///< a block takes its share in several turns
  int unrolled = 1;       ///< of those turns
  int ends_every = 1;  ///< a power of two that divides their number, so the turns in between need not test for the end
  int prefetched = 0;  ///< how many turns of a sweep, or chunks of a scan, ahead it asks for what will be loaded
  Blocks blocks = Blocks::One;
  Num count{1};            ///< of blocks; 0 where the kernel need not know
  Num share{};             ///< the elements of each block
  int grid_dimension = 0;  ///< which several axes may share
  int rank = 0;            ///< among the axes of threads and blocks; 0 varies fastest

  bool exact = false;        ///< no thread passes the end
  int full_repeats = 0;      ///< or at least none in so many of the first repeats
  bool peeled = false;       ///< whole turns have code of their own, without masks
  bool ragged = false;       ///< the last group of lanes may be partial
  bool trimmed = false;      ///< and then the loops over its lanes stop early, rather than mask the rest
  bool compensated = false;  ///< there are so many turns that sums carry their rounding error

  bool backwards = false;  ///< of an outer axis that is not looped: the blocks of its end start first
  bool in_order = false;   ///< a scatter along it depends on the order, so one thread must take all of it

  /// In a sweep, a block computes this many elements before and after its share, and does not store them.
  int lead_in = 0, lead_out = 0;

  Turns turns = Turns::None;
  bool in_lines = false;  ///< each thread's lanes lie in a line of their own, and move whole: on a GPU, by its warp

  Side side = Side::None;
  bool sequential = false;       ///< a sum along it adds one term after another, with no total for each turn
  bool on_matrix_units = false;  ///< the products along it are of 16-bit tiles, which whole warps multiply
  bool causal = false;           ///< of columns: the last row has them all, and each row before it one fewer

  /// A staging axis covers the points that a block has now along one axis, or the sums of those along two.
  std::array<int, 2> follows{-1, -1};
  int span = 0;   ///< how many those are
  int pitch = 0;  ///< between them, in the tile

  [[nodiscard]] bool has_own_threads() const { return role != Role::Staging && side != Side::Values; }
  /// While it is planned: whether its length is a word, and the literal of `extent` only the most that it can be.
  [[nodiscard]] bool ends_late() const { return extent.parameter >= 0; }
  /// The length along which lanes are dealt out.
  [[nodiscard]] const Num& run() const { return row_length.is(0) ? extent : row_length; }
  [[nodiscard]] int tile() const { return lanes * threads * repeat; }
  /// The blocks of a cluster take neighbouring elements, as if they were one large block.
  [[nodiscard]] int repeat_stride() const {
    return lanes * threads * (blocks == Blocks::Cluster ? static_cast<int>(count.literal) : 1);
  }
  friend auto operator<=>(const Axis&, const Axis&) = default;
};

struct Parameter {
  enum class Role : std::uint8_t {
    Input,     ///< pointer
    Output,    ///< pointer
    Partials,  ///< pointer to each block's result for one reduction
    Counters,  ///< pointer to the words in which blocks count their arrival
    Board,     ///< pointer to zeros, among which the blocks of a scan leave their totals
    Flag,      ///< pointer to a word that a bad index sets
    Scalar,
    Number,  ///< of the index type
  };
  Role role = Role::Number;
  DType type = DType::Int64;

  [[nodiscard]] bool is_pointer() const { return !is_among(role, Role::Scalar, Role::Number); }
  [[nodiscard]] bool is_array() const { return is_among(role, Role::Input, Role::Output); }
  friend auto operator<=>(const Parameter&, const Parameter&) = default;
};

/// A sweep on the CPU takes so many lanes at a time, and has at most 32 times as many.
inline constexpr int chunk_lanes = 16;

/// One on a GPU passes so much between its warps at a time. A kernel may declare 48 KiB.
inline constexpr int exchanged_bytes = 40 << 10;

/// The bytes of shared memory through which a thread of a GPU moves its line.
constexpr int room_for_line(int lanes, DType type) { return (lanes * size_of(type) + 31) / 16 * 16; }

/// How many values `Fold::Greatest` keeps for each place.
inline constexpr int kept_greatest = 8;

/// The size of the board on which a scan's blocks leave their totals, as `fm::scan_across_blocks` lays it out.
constexpr std::int64_t board_words(DType type, std::int64_t lines, std::int64_t blocks_each) {
  int levels = 1;
  while ((blocks_each - 1) >> (5 * levels) > 0) ++levels;
  return 1 + lines * levels * blocks_each * ((size_of(type) + 3) / 4);
}

/// Shared memory in which a block folds what it scatters, to pass on only one value for each place.
struct Tally {
  int slots = 0;             ///< a power of two, or 0 if there is no tally
  int copies = 1;            ///< of each slot, so that the threads of a warp seldom meet
  bool tagged = false;       ///< there are more places than slots, and each slot goes to the first that asks for it
  bool looks_first = false;  ///< a value with no slot then updates its place only if that seems to change it

  friend auto operator<=>(const Tally&, const Tally&) = default;
};

struct Kernel {
  Dialect dialect = Dialect::Cuda;
  bool wide_index = false;  ///< 64 bits rather than 32
  bool sweep = false;       ///< coordinates run past both ends, and the instructions' own guards keep accesses in range
  bool overlaps = false;    ///< may be launched before the previous kernel has ended
  int vector_axis = -1;     ///< whose lanes make the innermost loop
  int resident_blocks = 0;  ///< that must fit a multiprocessor together; 0 leaves it to the compiler
  Num blocks{};             ///< in all, if it has totals or draws tickets
  Tally tally{};

  std::vector<Axis> axes;
  std::vector<Instruction> instructions;
  std::vector<Parameter> parameters;

  [[nodiscard]] const Instruction& operator[](Id id) const { return instructions[id]; }
  [[nodiscard]] Id size() const { return static_cast<Id>(instructions.size()); }
  [[nodiscard]] int axis_count() const { return static_cast<int>(axes.size()); }

  /// The inner axis, or -1.
  [[nodiscard]] int inner_axis() const {
    for (int axis = 0; axis < axis_count(); ++axis) {
      if (axes[axis].role == Axis::Role::Inner) return axis;
    }
    return -1;
  }
  /// A board from which blocks draw their places in the order in which they start, or -1.
  [[nodiscard]] int ticket_board() const {
    const auto scan = std::ranges::find_if(instructions, &Instruction::links_blocks);
    return scan == instructions.end() ? -1 : scan->parameter;
  }
  [[nodiscard]] int last_outer_axis() const {
    return static_cast<int>(std::ranges::count(axes, Axis::Role::Outer, &Axis::role)) - 1;
  }

  [[nodiscard]] int block_threads() const {
    int threads = 1;
    for (const Axis& axis : axes) threads *= axis.has_own_threads() ? axis.threads : 1;
    return threads;
  }

  /// The first axis on that side, or -1.
  [[nodiscard]] int axis_along(Axis::Side side) const {
    const auto found = std::ranges::find(axes, side, &Axis::side);
    return found == axes.end() ? -1 : static_cast<int>(found - axes.begin());
  }
  /// Whether a reduction goes along an outer axis, all of which one block then has.
  [[nodiscard]] bool folds_across() const {
    return std::ranges::any_of(instructions, [&](const Instruction& own) {
      return own.code == Code::Reduce && axes[own.axis].role == Axis::Role::Outer;
    });
  }
  [[nodiscard]] bool has_loops() const {
    return std::ranges::any_of(axes, [](const Axis& axis) { return axis.turns != Axis::Turns::None; });
  }
  [[nodiscard]] bool has_tiles() const { return std::ranges::count(axes, Axis::Role::Staging, &Axis::role) > 0; }

  /// The CPU's compiler vectorises an access to a built-in type in the loop that computes with it, also under a guard
  /// for each lane. A pack would be a copy on the stack.
  [[nodiscard]] bool vectorises(const Instruction& access) const {
    return dialect == Dialect::Cpu && !is_half(access.type) && kind_of(access.type) != detail::Kind::Complex;
  }

  /// Whether `access`, with its lanes along `axis`, takes a line for each thread.
  [[nodiscard]] bool is_in_lines(const Instruction& access, int axis) const {
    return axis >= 0 && axes[axis].in_lines && (access.varies & axes_bits(0, axis)) != 0;
  }
  [[nodiscard]] bool is_in_lines(const Instruction& access) const { return is_in_lines(access, access.axis); }

  [[nodiscard]] bool has_guard_for_each_lane(const Instruction& access) const {
    return access.guard != no_id && (instructions[access.guard].varies & lane_bit(access.axis)) != 0;
  }

  /// For each instruction, the longest chain of inner reductions that leads to it, itself included.
  [[nodiscard]] std::vector<int> phases() const {
    const int inner = inner_axis();
    std::vector<int> phase;
    for (const Instruction& instruction : instructions) {
      int latest = 0;
      instruction.for_each_input([&](Id input) { latest = std::max(latest, phase[input]); });
      phase.push_back(latest + (instruction.code == Code::Reduce && instruction.axis == inner ? 1 : 0));
    }
    return phase;
  }

  friend auto operator<=>(const Kernel&, const Kernel&) = default;
};

}  // namespace fusemat::jit
