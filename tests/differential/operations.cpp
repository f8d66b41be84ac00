#include "operations.hpp"

#include <cmath>
#include <complex>
#include <optional>
#include <stdexcept>

namespace differential {
namespace {

using Complex = std::complex<double>;

double size_of_parts(const Cell& cell) { return std::abs(cell.re) + std::abs(cell.im); }

[[noreturn]] void refuse(Op op) { throw std::logic_error("the interpreter lacks " + std::string(row(op).name)); }

template <class T>
bool compare(Op op, T a, T b) {
  switch (op) {
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    case Op::Greater: return a > b;
    default: return a >= b;
  }
}

Wide wrapping_product(Wide a, Wide b) {
  const std::uint64_t low_bits = static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b);
  return low_bits;
}

Wide integer_power(Wide base, Wide exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? integer_power(base, -exponent) : 0;
  if (exponent == 0) return 1;
  return wrapping_product(integer_power(wrapping_product(base, base), exponent / 2), exponent % 2 == 1 ? base : 1);
}

Wide floored_quotient(Wide a, Wide b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

Wide on_integers(Op op, DType type, Wide a, Wide b) {
  const bool shifts_out = b < 0 || b >= Wide{8} * size_of(type);
  switch (op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return wrapping_product(a, b);
    case Op::Square: return wrapping_product(a, a);
    case Op::Divide: return b == 0 ? 0 : a / b;
    case Op::Remainder: return b == 0 ? 0 : a % b;
    case Op::FloorDivide: return b == 0 ? 0 : floored_quotient(a, b);
    case Op::Mod: return b == 0 ? 0 : a - b * floored_quotient(a, b);
    case Op::Pow: return integer_power(a, b);
    case Op::Minimum:
    case Op::Fmin: return std::min(a, b);
    case Op::Maximum:
    case Op::Fmax: return std::max(a, b);
    case Op::Negate: return -a;
    case Op::Sign: return std::clamp<Wide>(a, -1, 1);
    case Op::Abs: return a < 0 ? -a : a;
    case Op::Imag: return 0;
    case Op::LogicalAnd:
    case Op::BitAnd: return a & b;
    case Op::LogicalOr:
    case Op::BitOr: return a | b;
    case Op::BitXor: return a ^ b;
    case Op::LogicalNot:
    case Op::BitNot: return type == DType::Bool ? 1 - a : ~a;
    case Op::ShiftLeft: return shifts_out ? 0 : wrapping_product(a, Wide{1} << b);
    case Op::ShiftRight: return a >> (shifts_out ? 64 : b);
    default: break;
  }
  if (is_comparison(op)) return compare(op, a, b);
  return is_among(op, Op::Conj, Op::Real, Op::Floor, Op::Ceil, Op::Trunc, Op::Round, Op::Rint) ? a : (refuse(op), 0);
}

template <class Number>
Number trigonometry(Op op, Number a) {
  switch (op) {
    case Op::Sin: return std::sin(a);
    case Op::Cos: return std::cos(a);
    case Op::Tan: return std::tan(a);
    case Op::Asin: return std::asin(a);
    case Op::Acos: return std::acos(a);
    case Op::Atan: return std::atan(a);
    case Op::Sinh: return std::sinh(a);
    case Op::Cosh: return std::cosh(a);
    case Op::Tanh: return std::tanh(a);
    case Op::Asinh: return std::asinh(a);
    case Op::Acosh: return std::acosh(a);
    case Op::Atanh: return std::atanh(a);
    default: refuse(op);
  }
}

double approximately(Op op, double a, double b) {
  switch (op) {
    case Op::Pow: return std::pow(a, b);
    case Op::Arg: return std::atan2(0., a);
    case Op::Exp: return std::exp(a);
    case Op::Log: return std::log(a);
    case Op::Rsqrt: return 1 / std::sqrt(a);
    case Op::Cbrt: return std::cbrt(a);
    case Op::Exp2: return std::exp2(a);
    case Op::Expm1: return std::expm1(a);
    case Op::Log2: return std::log2(a);
    case Op::Log10: return std::log10(a);
    case Op::Log1p: return std::log1p(a);
    case Op::Sigmoid: return static_cast<double>(1 / (1 + std::exp(-static_cast<long double>(a))));
    case Op::Erf: return std::erf(a);
    case Op::Erfc: return std::erfc(a);
    case Op::Tgamma: return std::tgamma(a);
    case Op::Lgamma: return std::lgamma(a);
    case Op::Atan2: return std::atan2(a, b);
    case Op::Hypot: return std::hypot(a, b);
    default: return trigonometry(op, a);
  }
}

/// NaN wins, and -0 is below +0.
template <class F>
F least(F a, F b) {
  if (std::isnan(a) || std::isnan(b)) return a + b;
  return a < b || (a == b && std::signbit(a)) ? a : b;
}

/// NumPy's `divmod`.
template <class F>
std::pair<F, F> quotient_and_modulus(F a, F b) {
  F rest = std::fmod(a, b);
  if (b == 0) return {a / b, rest};
  F quotient = (a - rest) / b;
  if (rest == 0) {
    rest = std::copysign(F{0}, b);
  } else if ((rest < 0) != (b < 0)) {
    rest += b;
    quotient -= 1;
  }
  if (quotient == 0) return {std::copysign(F{0}, a / b), rest};
  const F below = std::floor(quotient);
  return {quotient - below > F{0.5} ? below + 1 : below, rest};
}

template <class F>
F on_reals(Op op, F a, F b, F c) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return a * b;
    case Op::Divide: return a / b;
    case Op::Square: return a * a;
    case Op::Sqrt: return std::sqrt(a);
    case Op::Negate: return -a;
    case Op::Remainder: return std::fmod(a, b);
    case Op::FloorDivide: return quotient_and_modulus(a, b).first;
    case Op::Mod: return quotient_and_modulus(a, b).second;
    case Op::Minimum: return least(a, b);
    case Op::Maximum: return -least(-a, -b);
    case Op::Fmin: return least(std::isnan(a) ? b : a, std::isnan(b) ? a : b);
    case Op::Fmax: return -least(std::isnan(a) ? -b : -a, std::isnan(b) ? -a : -b);
    case Op::Sign: return std::isnan(a) ? a : F((a > 0) - (a < 0));
    case Op::Conj:
    case Op::Real: return a;
    case Op::Imag: return 0;
    case Op::Abs: return std::abs(a);
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::Trunc: return std::trunc(a);
    case Op::Round: return std::round(a);
    case Op::Rint: return std::nearbyint(a);
    case Op::Logb: return std::logb(a);
    case Op::CopySign: return std::copysign(a, b);
    case Op::NextAfter: return std::nextafter(a, b);
    case Op::Fdim: return std::fdim(a, b);
    case Op::IeeeRemainder: return std::remainder(a, b);
    case Op::Ldexp: return std::ldexp(a, std::isnan(b) ? 0 : static_cast<int>(std::clamp<F>(b, -9999, 9999)));
    case Op::Fma: return std::fma(a, b, c);
    case Op::Call: return a < b ? b - a : a + a;
    default: return static_cast<F>(approximately(op, a, b));
  }
}

template <class F>
Complex complex_product(F a, F b, F c, F d) {
  return {a * c - b * d, a * d + b * c};
}

template <class F>
Complex on_complex(Op op, Complex a, Complex b) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return complex_product(F(a.real()), F(a.imag()), F(b.real()), F(b.imag()));
    case Op::Square: return on_complex<F>(Op::Multiply, a, a);
    case Op::Negate: return -a;
    case Op::Conj: return std::conj(a);
    case Op::Real: return a.real();
    case Op::Imag: return a.imag();
    case Op::Divide: return a / b;
    case Op::Pow: return std::pow(a, b);
    case Op::Sign: return a / std::abs(a);
    case Op::Abs: return std::abs(a);
    case Op::Arg: return std::arg(a);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Exp: return std::exp(a);
    case Op::Log: return std::log(a);
    case Op::Expm1: return std::exp(a) - 1.0;
    case Op::Log1p: return std::log(1.0 + a);
    case Op::Log2: return std::log(a) / std::log(2.0);
    case Op::Log10: return std::log10(a);
    default: return trigonometry(op, a);
  }
}

bool test(Op op, DType type, const Cell& a, const Cell& b) {
  switch (op) {
    case Op::IsNan: return std::isnan(a.re) || std::isnan(a.im);
    case Op::IsInf: return std::isinf(a.re) || std::isinf(a.im);
    case Op::IsFinite: return std::isfinite(a.re) && std::isfinite(a.im);
    case Op::SignBit: return std::signbit(a.re);
    default: return is_complex(type) ? (a.re == b.re && a.im == b.im) == (op == Op::Equal) : compare(op, a.re, b.re);
  }
}

template <class F>
Cell on_inexact(Op op, DType type, const Cell& a, const Cell& b, const Cell& c) {
  if (op == Op::MakeComplex) return {a.re, b.re};
  if (!is_complex(type)) return {on_reals(op, F(a.re), F(b.re), F(c.re))};
  const Complex z = on_complex<F>(op, {a.re, a.im}, {b.re, b.im});
  return {F(z.real()), F(z.imag())};
}

/// How far the result may be off, if an operand is.
double carried_slack(Op op, DType type, const Cell& a, const Cell& b, const Cell& result) {
  if (!is_inexact(type)) return unknown;
  const double x = size_of_parts(a);
  const double y = size_of_parts(b);
  double slack = unknown;
  if (is_among(op, Op::Add, Op::Subtract, Op::Negate, Op::Abs, Op::Minimum, Op::Maximum, Op::Real, Op::Imag)) {
    slack = 2 * (a.slack + b.slack);
  } else if (op == Op::Multiply) {
    slack = a.slack * y + b.slack * x + 2 * a.slack * b.slack + allowance(type, x * y, 4);
  } else if (op == Op::Divide && !is_complex(type) && y > 2 * b.slack) {
    slack = 2 * (a.slack + b.slack * x / y) / y;
  }
  slack += allowance(type, size_of_parts(result) + slack, 2);
  return std::isfinite(slack + x + y) ? slack : unknown;
}

/// BLAS may apply a scale or an addend to the terms of a product, in any order.
void absorb_into_product(Op op, DType type, const Cell& product, const Cell& other, Cell& result) {
  const double size = size_of_parts(other);
  const double terms = op == Op::Multiply ? product.terms * size : product.terms + size;
  const bool whole = other.re == std::rint(other.re) && other.im == std::rint(other.im);
  if (!whole || !(terms < 0x1p24) || product.slack > 0) result.slack += allowance(type, terms, 64);
  result.loose_zero = true;
  if (op == Op::Multiply) result.terms = std::max(1.F, static_cast<float>(terms));
}

bool is_exact_product(const Cell& a, const Cell& b) {
  const auto is_short = [](double part) { return part == std::rint(part) && std::abs(part) < 2048; };
  return is_short(a.re) && is_short(a.im) && is_short(b.re) && is_short(b.im);
}

bool depends_on_free_sign(Op op, const Cell& a, const Cell& b) {
  if ((op == Op::SignBit && std::isnan(a.re)) || (op == Op::CopySign && std::isnan(b.re))) return true;
  if (!a.loose_zero && !b.loose_zero) return false;
  const bool has_cut = is_among(op, Op::Sqrt, Op::Log, Op::Log1p, Op::Log2, Op::Log10, Op::Asin, Op::Acos, Op::Atan,
                                Op::Asinh, Op::Acosh, Op::Atanh);
  return has_cut || is_among(op, Op::Divide, Op::FloorDivide, Op::SignBit, Op::CopySign, Op::Atan2, Op::Arg, Op::Pow,
                             Op::Rsqrt, Op::Tgamma);
}

}  // namespace

bool is_approximate(Op op, DType type) {
  if (!is_inexact(type)) return false;
  if (is_complex(type) && is_among(op, Op::Divide, Op::Sign, Op::Abs, Op::Sqrt)) return true;
  if (is_among(op, Op::Sqrt, Op::Logb, Op::CopySign, Op::NextAfter, Op::Fdim, Op::IeeeRemainder, Op::Ldexp, Op::Fma))
    return false;
  using fusemat::detail::TypeRule;
  return is_among(op, Op::Pow, Op::Arg) || is_among(row(op).rule, TypeRule::Floating, TypeRule::Analytic);
}

Cell apply(Op op, DType type, DType result_type, std::span<const Cell> operands) {
  const Cell& a = operands.front();
  const Cell& b = operands[operands.size() > 1 ? 1 : 0];
  const Cell& c = operands.back();
  if (op == Op::Cast) return convert(a, type, result_type);
  if (op == Op::Where) return a.slack > 0 ? Cell{.slack = unknown} : (a.whole != 0 ? b : c);

  Cell result;
  if (!is_inexact(type)) {
    result = integer_cell(result_type, on_integers(op, type, integer_of(a, type), integer_of(b, type)));
  } else if (result_type == DType::Bool) {
    result.whole = test(op, type, a, b) ? 1 : 0;
  } else {
    result = real_type(type) == DType::Float32 ? on_inexact<float>(op, type, a, b, c)
                                               : on_inexact<double>(op, type, a, b, c);
    result.rounded_product = (op == Op::Multiply || op == Op::Square) && !is_exact_product(a, b);
    result.loose_zero = a.loose_zero || b.loose_zero || c.loose_zero;
  }

  if (a.slack + b.slack + c.slack > 0) result.slack = carried_slack(op, type, a, b, result);
  if (op == Op::Multiply || op == Op::Add) {
    if (a.terms > 0) absorb_into_product(op, type, a, b, result);
    if (b.terms > 0) absorb_into_product(op, type, b, a, result);
  }
  if (depends_on_free_sign(op, a, b)) result.slack = unknown;
  result.loose_zero = result.loose_zero && (result.re == 0 || (is_complex(result_type) && result.im == 0));
  return result;
}

double tolerance(Op op, DType type, std::span<const Cell> operands, const Cell& result) {
  double size = size_of_parts(result);
  if (is_complex(type)) {  // libraries disagree about zeros, infinities and huge arguments
    const auto is_ordinary = [](const Cell& z) { return size_of_parts(z) > 1e-3 && size_of_parts(z) < 50; };
    if (!std::ranges::all_of(operands, is_ordinary)) return unknown;
    const bool cancels = is_among(op, Op::Log, Op::Log1p, Op::Log2, Op::Log10, Op::Expm1);
    return allowance(type, cancels ? size + 1 : size, op == Op::Pow ? 2048 : 16);
  }
  if (op == Op::Lgamma) size += 16;  // whose zeros come from cancellation
  return std::isnan(size) ? 0 : allowance(type, size, 16);
}

}  // namespace differential
