#pragma once

// The element-wise functions. They mean what they do in <cmath> and <complex>, or else in NumPy.

#include <cmath>

#include "fusemat/operators.hpp"

namespace fusemat {

FUSEMAT_UNARY(abs, Abs)
FUSEMAT_UNARY(fabs, Abs)
FUSEMAT_UNARY(square, Square)
FUSEMAT_UNARY(sign, Sign)
FUSEMAT_UNARY(real, Real)
FUSEMAT_UNARY(imag, Imag)
FUSEMAT_UNARY(conj, Conj)
FUSEMAT_UNARY(arg, Arg)

FUSEMAT_UNARY(floor, Floor)
FUSEMAT_UNARY(ceil, Ceil)
FUSEMAT_UNARY(trunc, Trunc)
FUSEMAT_UNARY(round, Round)
FUSEMAT_UNARY(rint, Rint)
FUSEMAT_UNARY(nearbyint, Rint)

FUSEMAT_UNARY(isnan, IsNan)
FUSEMAT_UNARY(isinf, IsInf)
FUSEMAT_UNARY(isfinite, IsFinite)
FUSEMAT_UNARY(signbit, SignBit)

FUSEMAT_UNARY(sqrt, Sqrt)
FUSEMAT_UNARY(rsqrt, Rsqrt)
FUSEMAT_UNARY(cbrt, Cbrt)
FUSEMAT_UNARY(exp, Exp)
FUSEMAT_UNARY(exp2, Exp2)
FUSEMAT_UNARY(expm1, Expm1)
FUSEMAT_UNARY(log, Log)
FUSEMAT_UNARY(log2, Log2)
FUSEMAT_UNARY(log10, Log10)
FUSEMAT_UNARY(log1p, Log1p)
FUSEMAT_UNARY(logb, Logb)
FUSEMAT_UNARY(sigmoid, Sigmoid)

FUSEMAT_UNARY(sin, Sin)
FUSEMAT_UNARY(cos, Cos)
FUSEMAT_UNARY(tan, Tan)
FUSEMAT_UNARY(asin, Asin)
FUSEMAT_UNARY(acos, Acos)
FUSEMAT_UNARY(atan, Atan)
FUSEMAT_UNARY(sinh, Sinh)
FUSEMAT_UNARY(cosh, Cosh)
FUSEMAT_UNARY(tanh, Tanh)
FUSEMAT_UNARY(asinh, Asinh)
FUSEMAT_UNARY(acosh, Acosh)
FUSEMAT_UNARY(atanh, Atanh)

FUSEMAT_UNARY(erf, Erf)
FUSEMAT_UNARY(erfc, Erfc)
FUSEMAT_UNARY(tgamma, Tgamma)
FUSEMAT_UNARY(lgamma, Lgamma)

FUSEMAT_BINARY(minimum, Minimum)
FUSEMAT_BINARY(maximum, Maximum)
FUSEMAT_BINARY(fmin, Fmin)
FUSEMAT_BINARY(fmax, Fmax)
FUSEMAT_BINARY(fdim, Fdim)

FUSEMAT_BINARY(floor_divide, FloorDivide)
FUSEMAT_BINARY(mod, Mod)
FUSEMAT_BINARY(fmod, Remainder)
FUSEMAT_BINARY(remainder, IeeeRemainder)

FUSEMAT_BINARY(atan2, Atan2)
FUSEMAT_BINARY(hypot, Hypot)
FUSEMAT_BINARY(copysign, CopySign)
FUSEMAT_BINARY(nextafter, NextAfter)
FUSEMAT_BINARY(make_complex, MakeComplex)

template <class A, class B>
  requires detail::ArrayOperands<A, B>
auto min(A&& a, B&& b) {
  return detail::formula_called<detail::Op::Minimum>("min", std::forward<A>(a), std::forward<B>(b));
}
template <class A, class B>
  requires detail::ArrayOperands<A, B>
auto max(A&& a, B&& b) {
  return detail::formula_called<detail::Op::Maximum>("max", std::forward<A>(a), std::forward<B>(b));
}

// Without these two, `std::min` and `std::max` would be the better match for arguments of one type.
template <Expression E>
auto min(const E& a, const E& b) {
  return detail::formula_called<detail::Op::Minimum>("min", a, b);
}
template <Expression E>
auto max(const E& a, const E& b) {
  return detail::formula_called<detail::Op::Maximum>("max", a, b);
}

/// A scalar exponent of -1, 0, 0.5, 1, 2 or 3 selects `1 / x`, 1, `sqrt(x)`, `x`, `x * x` or `x * x * x`.
template <class A, class B>
  requires detail::ArrayOperands<A, B>
auto pow(A&& base, B&& exponent) {
  using namespace detail;
  constexpr Signature types = checked_signature<Op::Pow, operand_type<A>, operand_type<B>>();
  ops::Operation operation = ops::operation_here(Op::Pow, types.compute, types.result);
  if constexpr (!Expression<B>) operation.power = ops::power_for(exponent);
  return ExprFor<Op::Pow, TypeOf<types.result>, A, B>(operation, std::index_sequence<0, 1>{}, std::forward<A>(base),
                                                      std::forward<B>(exponent));
}

/// `a * b + c` with one rounding.
template <class A, class B, class C>
  requires detail::ArrayOperands<A, B, C>
auto fma(A&& a, B&& b, C&& c) {
  return detail::formula<detail::Op::Fma>(std::forward<A>(a), std::forward<B>(b), std::forward<C>(c));
}

// The functions of <cmath> that take or give an integer, or that give two results.

template <Expression A>
auto lround(A&& a) {
  return cast<std::int64_t>(round(std::forward<A>(a)).as_inner());
}

template <Expression A>
auto lrint(A&& a) {
  return cast<std::int64_t>(rint(std::forward<A>(a)).as_inner());
}

template <Expression A>
auto ilogb(A&& a) {
  return cast<int>(logb(std::forward<A>(a)).as_inner());
}

/// `a` times 2 to the power of `exponent`, with one rounding.
template <class A, class N>
  requires detail::ArrayOperands<A, N>
auto ldexp(A&& a, N&& exponent) {
  using namespace detail;
  static_assert(is_integer(type_in<N>), "fusemat: ldexp takes an integer exponent; write a * exp2(e)");
  // The exponent takes the type of `a`, and not the other way round: any that this rounds is far out of range.
  constexpr DType type = checked_signature<Op::Ldexp, operand_type<A>>().compute;
  return ExprFor<Op::Ldexp, TypeOf<type>, A, N>(ops::operation_here(Op::Ldexp, type, type), std::index_sequence<0, 1>{},
                                                std::forward<A>(a), std::forward<N>(exponent));
}

/// A pair: the fraction, from 0.5 up to 1 in magnitude, and the power of 2 that scales it to `a`.
template <Expression A>
auto frexp(const A& a) {
  const auto scalable = isfinite(a) && a != 0;
  const auto exponent = where(scalable, ilogb(where(scalable, a, 1)) + 1, 0);
  return std::pair{ldexp(a, -exponent), exponent};
}

/// A pair: the fractional part and the whole part, each with the sign of `a`.
template <Expression A>
auto modf(const A& a) {
  const auto finite_part = where(isinf(a), 0, a);
  return std::pair{copysign(finite_part - trunc(finite_part), a), trunc(a)};
}

/// `a` where `condition` is true or non-zero, and `b` elsewhere.
template <class C, class A, class B>
  requires detail::ArrayOperands<C, A, B>
auto where(C&& condition, A&& a, B&& b) {
  return detail::formula<detail::Op::Where>(std::forward<C>(condition), std::forward<A>(a), std::forward<B>(b));
}

template <Expression A, Operand Low, Operand High>
auto clip(A&& a, Low&& low, High&& high) {
  using namespace detail;
  // Integers take the result's type from the start, so that `low` need only fit that.
  constexpr DType own = checked_signature<Op::Maximum, operand_type<A>, operand_type<Low>>().result;
  constexpr DType type =
      is_inexact(own) ? own : common_type(Op::Minimum, std::array{OperandType{own}, operand_type<High>});
  ops::Operation operation = ops::operation_here(Op::Maximum, type, type);
  operation.written_as = "clip";
  ExprFor<Op::Maximum, TypeOf<type>, A, Low> raised(operation, std::index_sequence<0, 1>{}, std::forward<A>(a),
                                                    std::forward<Low>(low));
  return formula_called<Op::Minimum>("clip", std::move(raised).as_inner(), std::forward<High>(high));
}

/// The complex numbers with these magnitudes and angles.
template <class R, class A>
  requires detail::ArrayOperands<R, A>
auto polar(const R& magnitude, const A& angle) {
  using namespace detail;
  using Real = TypeOf<checked_signature<Op::MakeComplex, operand_type<R>, operand_type<A>>().compute>;
  if constexpr (Expression<A>) {
    const auto radians = cast<Real>(angle).as_inner();
    return make_complex((magnitude * cos(radians).as_inner()).as_inner(),
                        (magnitude * sin(radians).as_inner()).as_inner());
  } else {
    const auto radians = static_cast<Real>(angle);
    return make_complex((magnitude * std::cos(radians)).as_inner(), (magnitude * std::sin(radians)).as_inner());
  }
}

}  // namespace fusemat
