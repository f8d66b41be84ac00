#pragma once

// A test program: a list of statements, each of which makes one value or uses some. A value is dropped after its last
// use, so leaving out a statement that nothing names leaves a valid program.

#include <string>
#include <vector>

#include "forms.hpp"
#include "fusemat/detail/graph.hpp"
#include "fusemat/detail/promote.hpp"

namespace differential {

using fusemat::detail::AxisSet;
using fusemat::detail::Dims;
using fusemat::detail::DType;
using fusemat::detail::Fold;
using fusemat::detail::Op;
using fusemat::detail::Pick;
using fusemat::detail::Picks;

/// The position of a statement, which names its value.
using Id = int;

enum class Action : std::uint8_t {
  // The graph's primitives.
  Input,
  Constant,
  Iota,
  Draw,
  Map,
  View,
  Reshape,
  Slide,
  Extend,
  Write,
  Build,
  Gather,
  Scatter,
  Reduce,
  Scan,
  Order,
  Matmul,
  Loop,
  // Compositions. Those that count in bins may have weights as a second operand.
  Histogram,
  EdgeHistogram,  ///< in unequal bins
  Bincount,
  Query,
  Composed,  ///< as its `form` says
  // Names and memory.
  Copy,    ///< another name for its operand
  Memory,  ///< the user's own, which only spans reach
  Span,    ///< `picks` of a `Memory`
  // These make no value.
  Store,  ///< writes the second operand through `picks` of a `Memory`
  Eval,
  Read,  ///< compares its operand with the interpreter's
  Keep,  ///< holds its operand until here
};

/// A program's shapes are fixed, so where the data decides a length along `axis`, ones fill it up to the longest.
enum class Query : std::uint8_t {
  TopK,  ///< the start of what `fold` would give
  Median,
  NanMedian,
  Quantiles,
  Unique,
  UniqueCounts,
  UniqueInverse,
  IsIn,
  Nonzero,
  Compress,
  ThroughMask,  ///< as a subscript, which may cover several axes
};

/// As in `auto x = ...`, `Array x = ...` and `x = ...`.
enum class Hold : std::uint8_t { Formula, Array, Assigned };

enum class Fill : std::uint8_t {
  Small,    ///< whole numbers, whose sums are exact in any order
  Spread,   ///< ordinary numbers, nearly all different
  Special,  ///< limits, subnormals, signed zeros, infinities and NaN
  Indices,  ///< valid for an axis of `extent`, from either end
};

struct Statement {
  Action action = Action::Input;
  DType type = DType::Float32;
  Dims shape{};
  std::vector<Id> operands{};
  Op op = Op::Data;
  Picks picks{};
  Fold fold = Fold::Sum;
  Query query = Query::TopK;
  Form form{};
  int axis = 0;
  AxisSet axes = 0;
  Fill fill = Fill::Small;
  std::int64_t extent =
      0;           ///< of indices; a constant with no seed; the start of an extension; or blocks that a draw skips
  int offset = 0;  ///< if not 0, an input is foreign memory, this many elements past an aligned address
  std::uint64_t seed = 0;  ///< of its elements, or of where its slices move to
  Hold hold = Hold::Formula;
  fusemat::detail::Mode mode{};

  [[nodiscard]] bool makes_value() const { return action < Action::Store; }
};

struct Program {
  std::vector<Statement> statements;
  bool wide_indices = false;  ///< kernels index with 64 bits, as they would for huge arrays

  [[nodiscard]] const Statement& operator[](Id id) const { return statements[id]; }
  [[nodiscard]] Id size() const { return static_cast<Id>(statements.size()); }
};

/// Where a part of a row-major array lies, in elements.
struct Layout {
  std::int64_t first = 0;
  Dims strides;
};
Layout layout_of(const Dims& whole, const Dims& part, const Picks& picks);

/// Of a statement that counts in bins. Small whole numbers fall on them, between them and outside.
std::vector<double> edges_of(const Statement& statement);

/// Of `Query::Quantiles`.
std::vector<double> shares_of(const Statement& statement);

/// For each value, the last statement that names it; its own if none does.
std::vector<Id> last_uses(const Program& program);

/// The same program with other elements, scalars, seeds and slice starts: all that a cached plan must not depend on.
Program with_other_values(Program program, int round);

std::string to_string(const Program& program);

}  // namespace differential
