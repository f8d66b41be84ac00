#include "support/expect.hpp"

#include <fmt/format.h>

#include <boost/hana/for_each.hpp>
#include <cmath>
#include <exception>
#include <memory>

namespace {

using fm::detail::Number;
using fm::detail::Ref;

std::vector<Number> numbers_in(const Ref& node) {
  std::vector<Number> numbers;
  boost::hana::for_each(fm::detail::element_types, [&](auto type) {
    using T = typename decltype(type)::type;
    if (fm::detail::dtype_of<T> != node->type) return;
    const auto count = static_cast<std::size_t>(element_count(node->shape));
    const auto elements = std::make_unique<T[]>(count);
    fm::detail::download(node, elements.get());
    numbers.assign(elements.get(), elements.get() + count);
  });
  return numbers;
}

bool parts_match(double found, double expected, double allowed) {
  if (std::isnan(expected)) return std::isnan(found);
  if (allowed > 0 && std::isfinite(expected)) return std::abs(found - expected) <= allowed;
  return found == expected && std::signbit(found) == std::signbit(expected);
}

bool matches(const Number& found, const Number& expected, double tolerance) {
  if (!is_inexact(expected.type)) return found.integer == expected.integer;
  const double allowed = tolerance * std::max(1.0, std::abs(expected.value));
  return parts_match(found.value.real(), expected.value.real(), allowed) &&
         parts_match(found.value.imag(), expected.value.imag(), allowed);
}

std::string text_of(const Number& number) {
  if (is_complex(number.type)) return fmt::format("({}, {})", number.value.real(), number.value.imag());
  if (is_inexact(number.type)) return fmt::format("{}", number.value.real());
  return number.value.real() < 0 ? fmt::format("-{}", 0 - number.integer) : fmt::format("{}", number.integer);
}

/// The first difference, or nothing.
std::string difference(const Ref& result, const Ref& expected, double tolerance) {
  if (result->shape != expected->shape) {
    return fmt::format("the shape is {}, not {}", to_string(result->shape), to_string(expected->shape));
  }
  const std::vector<Number> found = numbers_in(result);
  const std::vector<Number> wanted = numbers_in(expected);
  for (std::size_t k = 0; k < found.size(); ++k) {
    if (matches(found[k], wanted[k], tolerance)) continue;
    return fmt::format("element {} is {}, not {}", k, text_of(found[k]), text_of(wanted[k]));
  }
  return {};
}

}  // namespace

void Expect::add(Ref result, Ref expected, fm::detail::DType type, double tolerance, Line line) {
  INFO(std::string(line.file), ":", line.number);
  REQUIRE_MESSAGE(result->type == type, "the graph and the C++ type disagree on the elements");
  results_.push_back(detach(std::move(result)));
  entries_.push_back({std::move(expected), tolerance, line});
}

Expect::~Expect() noexcept(false) {
  if (std::uncaught_exceptions() > 0) return;
  fm::detail::evaluate(results_);
  for (std::size_t k = 0; k < results_.size(); ++k) {
    const Entry& entry = entries_[k];
    const std::string fault = difference(results_[k], entry.expected, entry.tolerance);
    if (!fault.empty()) ADD_FAIL_CHECK_AT(entry.line.file, entry.line.number, fault);
  }
}

bool on_then_off() {
  bool fused = true;
  SUBCASE("fused") { fused = true; }
  SUBCASE("unfused") { fused = false; }
  return fused;
}
