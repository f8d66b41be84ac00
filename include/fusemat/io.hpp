#pragma once

// NumPy's .npy files, and printing.

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <variant>

#include "fusemat/array.hpp"
#include "fusemat/detail/fmt.hpp"
#include "fusemat/host.hpp"

namespace fusemat {
namespace detail {

Ref load_npy(const std::filesystem::path& path, DType type, int rank);
void save_npy(const std::filesystem::path& path, Ref array);

/// An element, or one part of a complex one, as it is printed.
using Printed = std::variant<bool, std::int64_t, std::uint64_t, float, double>;

template <class T>
using PrintedAs = TypeOf<std::is_same_v<T, bool> ? DType::Bool : real_type(sum_type(dtype_of<T>))>;

std::string shape_to_text(Extents shape);
std::string to_text(Ref array, const std::function<std::string(Printed)>& number_to_text);
void print(std::ostream& stream, Ref array);

/// A `Shape`, as text.
struct PrintedShape {
  template <std::size_t Rank>
  PrintedShape(const Shape<Rank>& shape) : text(shape_to_text(shape)) {}

  std::string text;
};

template <class H>
concept AnyHostArray = std::same_as<H, HostArray<typename H::value_type, H::rank>>;

}  // namespace detail

/// Reads a file of this rank, in either byte order and either axis order, onto the current device. The elements convert
/// as they would in an assignment, but each must be in range, and then integers may change their sign. Throws IoError
/// with the path and the cause.
template <Element T, int Rank>
[[nodiscard]] Array<T, Rank> load_npy(const std::filesystem::path& path) {
  return Array<T, Rank>(detail::load_npy(path, detail::dtype_of<T>, Rank));
}

/// Replaces the file in one step, or throws IoError and leaves it as it was. `bfloat16` is saved as `float`.
template <Expression E>
void save_npy(const std::filesystem::path& path, E&& expression) {
  detail::save_npy(path, detail::node_of(std::forward<E>(expression)));
}

/// Prints as fmt does, but with the stream's precision and flags.
template <Expression E>
std::ostream& operator<<(std::ostream& stream, const E& expression) {
  detail::print(stream, expression.node());
  return stream;
}

template <detail::AnyHostArray H>
std::ostream& operator<<(std::ostream& stream, const H& elements) {
  return stream << host_span(elements.data(), elements.shape());
}

template <class CharTraits>
std::basic_ostream<char, CharTraits>& operator<<(std::basic_ostream<char, CharTraits>& stream, Device device) {
  return stream << to_string(device);
}

}  // namespace fusemat

/// A `Shape` is a `std::array`, so lookup would not find this in `fusemat`. It needs a conversion, and so loses to any
/// `<<` that a program has for `std::array`.
template <class CharTraits>
std::basic_ostream<char, CharTraits>& operator<<(std::basic_ostream<char, CharTraits>& stream,
                                                 const fusemat::detail::PrintedShape& shape) {
  return stream << shape.text;
}

template <>
struct fmt::formatter<fusemat::Device> : formatter<string_view> {
  auto format(fusemat::Device device, format_context& context) const {
    return formatter<string_view>::format(fusemat::to_string(device), context);
  }
};

/// Prints nested brackets, and applies the format spec to each number. Of more than 1,000 elements it shows, and copies
/// to the host, only three at each end of each long axis.
template <fusemat::Expression E>
struct fmt::formatter<E> {
  constexpr auto parse(format_parse_context& context) { return number_.parse(context); }

  auto format(const E& expression, format_context& context) const {
    const std::string text = fusemat::detail::to_text(expression.node(), [&](fusemat::detail::Printed number) {
      memory_buffer digits;
      format_context into_digits(appender(digits), context.args(), context.locale());
      number_.format(std::get<Number>(number), into_digits);
      return to_string(digits);
    });
    return fmt::format_to(context.out(), "{}", text);
  }

 private:
  using Number = fusemat::detail::PrintedAs<typename E::value_type>;
  formatter<Number> number_;
};
