#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace fusemat::detail {

enum class Op : std::uint8_t {
  // Structure: each is a kind of node with lowering of its own.
  Data,
  Const,
  Iota,
  View,
  Reshape,
  Slide,      ///< a view with a new last axis, which moves along one of the source's too
  Wrap,       ///< a view that goes past the ends of its source, and on at the other end
  Clamp,      ///< likewise, but it stays at the end
  Mirror,     ///< or turns back there
  Symmetric,  ///< or turns back just past it, and so repeats it
  Paste,
  Gather,
  Check,  ///< reports the first matrix of a batch that a solver failed on
  Scatter,
  Reduce,
  Scan,
  Order,
  Attend,    ///< the mean of its second operand along an axis, weighted by the softmax of its first
  Routine,   ///< a call to a library, whose value is its first result
  Result,    ///< a later result of the routine that is its operand
  Solve,     ///< a result of a routine on small matrices, which a pass has a thread compute
  Loop,      ///< the first state of a body that runs many times
  State,     ///< a later state of the loop that is its operand
  Argument,  ///< within a body: an operand of its loop, or the number of the turn
  // Draws: a function of (seed, Philox block, place in the block).
  RandomBits,
  Uniform,
  Normal,
  // Element-wise.
  Call,
  Cast,
  Where,
  ScaleOf,  ///< this and the next two are steps of a sum in fixed point, which only a pass writes
  FixedDigit,
  FromFixed,
  BitCount,  ///< of a uint32, only as a step of a composition
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  FloorDivide,
  Mod,
  Pow,
  Minimum,
  Maximum,
  Negate,
  Square,
  Sign,
  Conj,
  Abs,
  Real,
  Imag,
  Arg,
  MakeComplex,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  LogicalAnd,
  LogicalOr,
  LogicalNot,
  BitAnd,
  BitOr,
  BitXor,
  BitNot,
  ShiftLeft,
  ShiftRight,
  IsNan,
  IsInf,
  IsFinite,
  SignBit,
  Floor,
  Ceil,
  Trunc,
  Round,
  Rint,
  Sqrt,
  Exp,
  Log,
  Rsqrt,
  Cbrt,
  Exp2,
  Expm1,
  Log2,
  Log10,
  Log1p,
  Logb,
  Sigmoid,
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Sinh,
  Cosh,
  Tanh,
  Asinh,
  Acosh,
  Atanh,
  Erf,
  Erfc,
  Tgamma,
  Lgamma,
  Atan2,
  Hypot,
  CopySign,
  NextAfter,
  Fdim,
  Fmin,
  Fmax,
  IeeeRemainder,
  Ldexp,
  Fma,
};

/// Which element types an operation takes, and what it yields.
enum class TypeRule : std::uint8_t {
  None,       ///< decided by the operation itself
  Same,       ///< any type, yielding that type
  Real,       ///< as `Same`, but not complex
  Floating,   ///< float or double, to which other real types are promoted
  Analytic,   ///< as `Floating`, or complex
  Magnitude,  ///< any type; a complex one yields its real type
  Angle,      ///< as `Analytic`, yielding a real type
  ToComplex,  ///< float or double, yielding complex
  Equality,   ///< any type, yielding bool
  Order,      ///< real types, yielding bool
  Predicate,  ///< as `Analytic`, yielding bool
  Logical,    ///< bool, to which other types are converted
  Bitwise,    ///< bool and integers
};

/// With the prelude function `fm::<name>`, a row is the whole definition of an element-wise operation.
struct OpRow {
  Op op;
  std::string_view name;
  int arity;
  TypeRule rule;
  int cost;                ///< in machine instructions for a float, roughly; it may decide speed, never a result
  std::string_view infix;  ///< the C++ operator, where that is exact for float and double
};

inline constexpr std::array op_table{
    OpRow{Op::Data, "data", 0, TypeRule::None, 2, ""},
    OpRow{Op::Const, "constant", 0, TypeRule::None, 0, ""},
    OpRow{Op::Iota, "iota", 0, TypeRule::None, 1, ""},
    OpRow{Op::View, "view", 1, TypeRule::None, 0, ""},
    OpRow{Op::Reshape, "reshape", 1, TypeRule::None, 0, ""},
    OpRow{Op::Slide, "sliding_window", 1, TypeRule::None, 0, ""},
    OpRow{Op::Wrap, "wrap", 1, TypeRule::None, 2, ""},
    OpRow{Op::Clamp, "clamp", 1, TypeRule::None, 2, ""},
    OpRow{Op::Mirror, "mirror", 1, TypeRule::None, 2, ""},
    OpRow{Op::Symmetric, "symmetric", 1, TypeRule::None, 2, ""},
    OpRow{Op::Paste, "paste", 2, TypeRule::None, 2, ""},
    OpRow{Op::Gather, "take", 2, TypeRule::None, 6, ""},
    OpRow{Op::Check, "check", 1, TypeRule::None, 2, ""},
    OpRow{Op::Scatter, "scatter", 3, TypeRule::None, 8, ""},
    OpRow{Op::Reduce, "reduce", 1, TypeRule::None, 8, ""},
    OpRow{Op::Scan, "scan", 1, TypeRule::None, 16, ""},
    OpRow{Op::Order, "order", 1, TypeRule::None, 16, ""},
    OpRow{Op::Attend, "softmax_weighted", 2, TypeRule::None, 16, ""},
    OpRow{Op::Routine, "routine", 0, TypeRule::None, 16, ""},
    OpRow{Op::Result, "result", 1, TypeRule::None, 16, ""},
    OpRow{Op::Solve, "solve", 0, TypeRule::None, 16, ""},
    OpRow{Op::Loop, "loop", 0, TypeRule::None, 96, ""},
    OpRow{Op::State, "state", 1, TypeRule::None, 2, ""},
    OpRow{Op::Argument, "argument", 0, TypeRule::None, 0, ""},
    OpRow{Op::RandomBits, "random_bits", 3, TypeRule::None, 16, ""},
    OpRow{Op::Uniform, "uniform", 3, TypeRule::None, 18, ""},
    OpRow{Op::Normal, "normal", 3, TypeRule::None, 48, ""},
    OpRow{Op::Call, "call", 0, TypeRule::None, 16, ""},
    OpRow{Op::Cast, "cast", 1, TypeRule::None, 1, ""},
    OpRow{Op::Where, "where", 3, TypeRule::None, 1, ""},
    OpRow{Op::ScaleOf, "scale_of", 1, TypeRule::None, 2, ""},
    OpRow{Op::FixedDigit, "fixed_digit", 4, TypeRule::None, 6, ""},
    OpRow{Op::FromFixed, "from_fixed", 2, TypeRule::None, 6, ""},
    OpRow{Op::BitCount, "bit_count", 1, TypeRule::None, 2, ""},
    OpRow{Op::Add, "add", 2, TypeRule::Same, 1, "+"},
    OpRow{Op::Subtract, "subtract", 2, TypeRule::Same, 1, "-"},
    OpRow{Op::Multiply, "multiply", 2, TypeRule::Same, 1, "*"},
    OpRow{Op::Divide, "divide", 2, TypeRule::Same, 8, "/"},
    OpRow{Op::Remainder, "remainder_of", 2, TypeRule::Real, 24, ""},
    OpRow{Op::FloorDivide, "floor_divide", 2, TypeRule::Real, 32, ""},
    OpRow{Op::Mod, "mod", 2, TypeRule::Real, 28, ""},
    OpRow{Op::Pow, "pow", 2, TypeRule::Same, 48, ""},
    OpRow{Op::Minimum, "minimum", 2, TypeRule::Real, 1, ""},
    OpRow{Op::Maximum, "maximum", 2, TypeRule::Real, 1, ""},
    OpRow{Op::Negate, "negate", 1, TypeRule::Same, 1, "-"},
    OpRow{Op::Square, "square", 1, TypeRule::Same, 1, ""},
    OpRow{Op::Sign, "sign", 1, TypeRule::Same, 2, ""},
    OpRow{Op::Conj, "conj", 1, TypeRule::Same, 1, ""},
    OpRow{Op::Abs, "abs", 1, TypeRule::Magnitude, 1, ""},
    OpRow{Op::Real, "real", 1, TypeRule::Magnitude, 0, ""},
    OpRow{Op::Imag, "imag", 1, TypeRule::Magnitude, 0, ""},
    OpRow{Op::Arg, "arg", 1, TypeRule::Angle, 32, ""},
    OpRow{Op::MakeComplex, "make_complex", 2, TypeRule::ToComplex, 0, ""},
    OpRow{Op::Equal, "equal", 2, TypeRule::Equality, 1, "=="},
    OpRow{Op::NotEqual, "not_equal", 2, TypeRule::Equality, 1, "!="},
    OpRow{Op::Less, "less", 2, TypeRule::Order, 1, "<"},
    OpRow{Op::LessEqual, "less_equal", 2, TypeRule::Order, 1, "<="},
    OpRow{Op::Greater, "greater", 2, TypeRule::Order, 1, ">"},
    OpRow{Op::GreaterEqual, "greater_equal", 2, TypeRule::Order, 1, ">="},
    OpRow{Op::LogicalAnd, "logical_and", 2, TypeRule::Logical, 1, ""},
    OpRow{Op::LogicalOr, "logical_or", 2, TypeRule::Logical, 1, ""},
    OpRow{Op::LogicalNot, "logical_not", 1, TypeRule::Logical, 1, ""},
    OpRow{Op::BitAnd, "bit_and", 2, TypeRule::Bitwise, 1, ""},
    OpRow{Op::BitOr, "bit_or", 2, TypeRule::Bitwise, 1, ""},
    OpRow{Op::BitXor, "bit_xor", 2, TypeRule::Bitwise, 1, ""},
    OpRow{Op::BitNot, "bit_not", 1, TypeRule::Bitwise, 1, ""},
    OpRow{Op::ShiftLeft, "shift_left", 2, TypeRule::Bitwise, 2, ""},
    OpRow{Op::ShiftRight, "shift_right", 2, TypeRule::Bitwise, 2, ""},
    OpRow{Op::IsNan, "isnan", 1, TypeRule::Predicate, 1, ""},
    OpRow{Op::IsInf, "isinf", 1, TypeRule::Predicate, 1, ""},
    OpRow{Op::IsFinite, "isfinite", 1, TypeRule::Predicate, 1, ""},
    OpRow{Op::SignBit, "signbit", 1, TypeRule::Predicate, 1, ""},
    OpRow{Op::Floor, "floor", 1, TypeRule::Real, 2, ""},
    OpRow{Op::Ceil, "ceil", 1, TypeRule::Real, 2, ""},
    OpRow{Op::Trunc, "trunc", 1, TypeRule::Real, 2, ""},
    OpRow{Op::Round, "round", 1, TypeRule::Real, 4, ""},
    OpRow{Op::Rint, "rint", 1, TypeRule::Real, 2, ""},
    OpRow{Op::Sqrt, "sqrt", 1, TypeRule::Analytic, 8, ""},
    OpRow{Op::Exp, "exp", 1, TypeRule::Analytic, 10, ""},
    OpRow{Op::Log, "log", 1, TypeRule::Analytic, 20, ""},
    OpRow{Op::Rsqrt, "rsqrt", 1, TypeRule::Floating, 4, ""},
    OpRow{Op::Cbrt, "cbrt", 1, TypeRule::Floating, 16, ""},
    OpRow{Op::Exp2, "exp2", 1, TypeRule::Floating, 6, ""},
    OpRow{Op::Expm1, "expm1", 1, TypeRule::Analytic, 20, ""},
    OpRow{Op::Log2, "log2", 1, TypeRule::Analytic, 20, ""},
    OpRow{Op::Log10, "log10", 1, TypeRule::Analytic, 20, ""},
    OpRow{Op::Log1p, "log1p", 1, TypeRule::Analytic, 24, ""},
    OpRow{Op::Logb, "logb", 1, TypeRule::Floating, 8, ""},
    OpRow{Op::Sigmoid, "sigmoid", 1, TypeRule::Floating, 20, ""},
    OpRow{Op::Sin, "sin", 1, TypeRule::Analytic, 40, ""},
    OpRow{Op::Cos, "cos", 1, TypeRule::Analytic, 40, ""},
    OpRow{Op::Tan, "tan", 1, TypeRule::Analytic, 48, ""},
    OpRow{Op::Asin, "asin", 1, TypeRule::Analytic, 24, ""},
    OpRow{Op::Acos, "acos", 1, TypeRule::Analytic, 24, ""},
    OpRow{Op::Atan, "atan", 1, TypeRule::Analytic, 24, ""},
    OpRow{Op::Sinh, "sinh", 1, TypeRule::Analytic, 24, ""},
    OpRow{Op::Cosh, "cosh", 1, TypeRule::Analytic, 16, ""},
    OpRow{Op::Tanh, "tanh", 1, TypeRule::Analytic, 16, ""},
    OpRow{Op::Asinh, "asinh", 1, TypeRule::Analytic, 40, ""},
    OpRow{Op::Acosh, "acosh", 1, TypeRule::Analytic, 40, ""},
    OpRow{Op::Atanh, "atanh", 1, TypeRule::Analytic, 32, ""},
    OpRow{Op::Erf, "erf", 1, TypeRule::Floating, 20, ""},
    OpRow{Op::Erfc, "erfc", 1, TypeRule::Floating, 40, ""},
    OpRow{Op::Tgamma, "tgamma", 1, TypeRule::Floating, 96, ""},
    OpRow{Op::Lgamma, "lgamma", 1, TypeRule::Floating, 96, ""},
    OpRow{Op::Atan2, "atan2", 2, TypeRule::Floating, 40, ""},
    OpRow{Op::Hypot, "hypot", 2, TypeRule::Floating, 20, ""},
    OpRow{Op::CopySign, "copysign", 2, TypeRule::Floating, 1, ""},
    OpRow{Op::NextAfter, "nextafter", 2, TypeRule::Floating, 12, ""},
    OpRow{Op::Fdim, "fdim", 2, TypeRule::Floating, 2, ""},
    OpRow{Op::Fmin, "fmin", 2, TypeRule::Real, 2, ""},
    OpRow{Op::Fmax, "fmax", 2, TypeRule::Real, 2, ""},
    OpRow{Op::IeeeRemainder, "remainder", 2, TypeRule::Floating, 48, ""},
    OpRow{Op::Ldexp, "ldexp", 2, TypeRule::Floating, 12, ""},
    OpRow{Op::Fma, "fma", 3, TypeRule::Floating, 1, ""},
};

constexpr const OpRow& row(Op op) { return op_table[static_cast<std::size_t>(op)]; }

static_assert(
    [] {
      for (const OpRow& entry : op_table) {
        if (&row(entry.op) != &entry) return false;
      }
      return true;
    }(),
    "op_table must follow the order of Op");

template <class Enum, class... Enums>
constexpr bool is_among(Enum value, Enums... choices) {
  return ((value == choices) || ...);
}

constexpr bool is_extension(Op op) { return is_among(op, Op::Wrap, Op::Clamp, Op::Mirror, Op::Symmetric); }
constexpr bool is_loop_state(Op op) { return is_among(op, Op::Loop, Op::State); }
constexpr bool is_draw(Op op) { return is_among(op, Op::RandomBits, Op::Uniform, Op::Normal); }

constexpr bool is_elementwise(Op op) {
  return row(op).rule != TypeRule::None ||
         is_among(op, Op::Call, Op::Cast, Op::Where, Op::ScaleOf, Op::FixedDigit, Op::FromFixed, Op::BitCount);
}

constexpr bool is_routine_result(Op op) { return is_among(op, Op::Routine, Op::Result); }

/// Whether a result that the user still holds is stored, rather than computed again for each formula that reads it.
/// A check is, so that it reports only once.
constexpr bool is_kept_once_computed(Op op) {
  return is_among(op, Op::Reduce, Op::Scan, Op::Order, Op::Attend, Op::Scatter, Op::Check) || is_routine_result(op) ||
         is_loop_state(op);
}

/// Whether a compiler that works the operation out itself might get other bits than the device. Any might, unless it
/// is known here to be exact.
constexpr bool may_approximate(Op op) {
  const bool is_logic = is_among(row(op).rule, TypeRule::Equality, TypeRule::Order, TypeRule::Predicate,
                                 TypeRule::Logical, TypeRule::Bitwise);
  const bool selects =
      is_among(op, Op::Where, Op::Minimum, Op::Maximum, Op::Fmin, Op::Fmax, Op::Real, Op::Imag, Op::MakeComplex);
  const bool moves_sign = is_among(op, Op::Negate, Op::Abs, Op::Sign, Op::CopySign, Op::Conj);
  const bool is_rounded_exactly =
      is_among(op, Op::Cast, Op::Add, Op::Subtract, Op::Multiply, Op::Square, Op::Fma, Op::Fdim, Op::Floor, Op::Ceil,
               Op::Trunc, Op::Rint, Op::ScaleOf, Op::FixedDigit, Op::FromFixed, Op::BitCount);
  return is_elementwise(op) && !is_logic && !selects && !moves_sign && !is_rounded_exactly;
}

/// How a reduction, a scan or a scatter combines values.
enum class Fold : std::uint8_t {
  Sum,
  Product,
  Min,
  Max,
  ArgMin,
  ArgMax,
  // These two fold pairs of doubles, which lie in a complex128.
  ScaledProduct,   ///< of (x, k), which stands for x * 2^(700 k) and so neither overflows nor underflows
  CompensatedSum,  ///< only in a scatter: of (x, e), where e collects what rounding takes from x
  /// Only in a scatter on a GPU: the element and those after it keep the `jit::kept_greatest` greatest, in order.
  Greatest,
  // Only in a scatter, these two keep one of the values for a place.
  Replace,  ///< any
  Last,     ///< that of the last index
  // Only in an `Op::Order`. The first four are stable, with NaN above infinity.
  Sort,
  SortDown,
  ArgSort,
  ArgSortDown,
  // These give one element at every place of a line, or anything if that holds a NaN.
  Median,  ///< the lower one
  Select,  ///< the one that has as many before it as a second operand says
  // Only in an `Op::Attend`.
  Softmax,
  CausalSoftmax,  ///< the last row has all the columns, and each row before it one fewer
};

constexpr bool multiplies(Fold fold) { return fold == Fold::Product || fold == Fold::ScaledProduct; }

constexpr bool finds_position(Fold fold) { return fold == Fold::ArgMin || fold == Fold::ArgMax; }

constexpr bool sorts_places(Fold fold) { return fold == Fold::ArgSort || fold == Fold::ArgSortDown; }
constexpr bool sorts_down(Fold fold) { return fold == Fold::SortDown || fold == Fold::ArgSortDown; }
constexpr bool selects(Fold fold) { return fold == Fold::Median || fold == Fold::Select; }

/// Whether `op` goes along axes or turns, and so needs a frame.
constexpr bool has_frame(Op op) { return is_among(op, Op::Reduce, Op::Scan, Op::Order) || is_loop_state(op); }

}  // namespace fusemat::detail
