#include <cmath>

#include "operations.hpp"

namespace differential {
namespace {

/// Whole numbers up to this are all representable, so that no order of adding or multiplying them rounds.
double exact_limit(DType type) { return real_type(type) == DType::Float32 ? 0x1p24 : 0x1p53; }

bool is_whole(const Cell& cell) { return cell.re == std::rint(cell.re) && cell.im == std::rint(cell.im); }

Op op_of(Fold fold) {
  switch (fold) {
    case Fold::Sum: return Op::Add;
    case Fold::Product: return Op::Multiply;
    case Fold::Min: return Op::Minimum;
    case Fold::Max: return Op::Maximum;
    case Fold::ArgMin: return Op::Less;
    default: return Op::Greater;
  }
}

}  // namespace

Accumulator::Accumulator(Fold fold, DType type, bool is_reduction)
    : fold_(fold), type_(type), is_reduction_(is_reduction), re_(fold == Fold::Product ? 1 : 0) {
  value_.whole = fold == Fold::Product ? 1 : 0;
}

void Accumulator::add(const Cell& term) {
  slack_ += term.slack;
  loose_zero_ = loose_zero_ || term.loose_zero;
  if (is_inexact(type_) && fold_ == Fold::Sum) add_to_sum(term);
  if (is_inexact(type_) && fold_ == Fold::Product) add_to_product(term);

  if (count_ == 0 || fold_ == Fold::Replace) {
    value_ = term;
  } else if (fold_ == Fold::ArgMin || fold_ == Fold::ArgMax) {
    const bool beats = apply(op_of(fold_), type_, DType::Bool, std::array{term, value_}).whole != 0;
    if (!std::isnan(value_.re) && (beats || std::isnan(term.re))) {
      value_ = term;
      position_ = count_;
    }
  } else if (!is_inexact(type_) || fold_ == Fold::Min || fold_ == Fold::Max) {
    value_ = apply(op_of(fold_), type_, type_, std::array{value_, term});
  }
  ++count_;
}

void Accumulator::add_to_sum(const Cell& term) {
  re_ += term.re;
  im_ += term.im;
  const double size = std::abs(term.re) + std::abs(term.im);
  if (std::isfinite(term.re) && std::isfinite(term.im)) {
    magnitude_ += size;
    whole_ = whole_ && is_whole(term) && !term.rounded_product;
  } else if (is_complex(type_) || (term.rounded_product && std::isinf(size))) {
    slack_ = unknown;
  }
}

void Accumulator::add_to_product(const Cell& term) {
  const double size = std::hypot(term.re, term.im);
  if (is_complex(type_)) {
    im_ = std::exchange(re_, re_ * term.re - im_ * term.im) * term.im + im_ * term.re;
    if (!std::isfinite(size)) slack_ = unknown;
  } else {
    re_ *= term.re;
  }
  if (size == 0 || !std::isfinite(size)) return;
  magnitude_ += std::abs(std::log2(size));
  whole_ = whole_ && is_whole(term);
}

Cell Accumulator::sum() const {
  Cell total{rounded(type_, re_), rounded(type_, im_)};
  total.loose_zero = total.re == 0 || (is_complex(type_) && total.im == 0);
  if (whole_ && magnitude_ <= exact_limit(type_) && slack_ == 0) return total;
  const auto count = static_cast<double>(count_);
  total.slack = slack_ + allowance(type_, magnitude_ + slack_, 4 + (is_reduction_ ? 2 * std::sqrt(count) : count / 2));
  return total;
}

Cell Accumulator::product() const {
  Cell total{rounded(type_, re_), is_complex(type_) ? rounded(type_, im_) : 0};
  total.loose_zero = loose_zero_ || is_complex(type_);
  if (slack_ > 0 || magnitude_ > 120) {
    total.slack = unknown;
  } else if (!whole_ || std::exp2(magnitude_ + 1) > exact_limit(type_)) {
    total.slack = allowance(type_, std::abs(total.re) + std::abs(total.im), 4 * static_cast<double>(count_));
  }
  return total;
}

Cell Accumulator::result() const {
  if (fold_ == Fold::ArgMin || fold_ == Fold::ArgMax) return {.whole = position_, .slack = slack_ > 0 ? unknown : 0};
  if (is_inexact(type_) && fold_ == Fold::Sum) return sum();
  return is_inexact(type_) && fold_ == Fold::Product ? product() : value_;
}

}  // namespace differential
