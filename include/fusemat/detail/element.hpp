#pragma once

// Between C++ types and `DType`.

#include <array>
#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>
#include <complex>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "fusemat/detail/dtype.hpp"
#include "fusemat/half.hpp"

namespace fusemat::detail {

namespace hana = boost::hana;

template <DType code, class T>
struct ElementType {
  using type = T;
  static constexpr DType dtype = code;
};

inline constexpr hana::basic_tuple<
    ElementType<DType::Bool, bool>, ElementType<DType::Int8, std::int8_t>, ElementType<DType::Int16, std::int16_t>,
    ElementType<DType::Int32, std::int32_t>, ElementType<DType::Int64, std::int64_t>,
    ElementType<DType::UInt8, std::uint8_t>, ElementType<DType::UInt16, std::uint16_t>,
    ElementType<DType::UInt32, std::uint32_t>, ElementType<DType::UInt64, std::uint64_t>,
    ElementType<DType::Float16, float16>, ElementType<DType::BFloat16, bfloat16>, ElementType<DType::Float32, float>,
    ElementType<DType::Float64, double>, ElementType<DType::Complex64, std::complex<float>>,
    ElementType<DType::Complex128, std::complex<double>>>
    element_types{};

/// The place of the first match, or past the end.
constexpr std::size_t first_of(std::initializer_list<bool> matches) {
  std::size_t place = 0;
  while (place < matches.size() && !matches.begin()[place]) ++place;
  return place;
}

template <DType type>
inline constexpr std::size_t dtype_index =
    hana::unpack(element_types, [](auto... types) { return first_of({(decltype(types)::dtype == type)...}); });

template <DType type>
using TypeOf = typename std::remove_cvref_t<decltype(hana::at_c<dtype_index<type>>(element_types))>::type;

/// The place of `T` in `element_types`, or past the end. `char` and `long long` go by their size and sign.
template <class T>
inline constexpr std::size_t element_index = hana::unpack(element_types, [](auto... types) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool> && requires { requires sizeof(T) <= 8; }) {
    return dtype_index<integer_type(std::is_signed_v<T>, sizeof(T))>;
  } else {
    return first_of({std::is_same_v<T, typename decltype(types)::type>...});
  }
});

inline constexpr std::array element_dtypes =
    hana::unpack(element_types, [](auto... types) { return std::array{decltype(types)::dtype...}; });

}  // namespace fusemat::detail

namespace fusemat {

/// A type that an array can hold.
template <class T>
concept Element = std::is_same_v<T, std::remove_cvref_t<T>> && detail::element_index<T> < detail::dtype_table.size();

namespace detail {

template <class T>
inline constexpr DType dtype_of = Element<T> ? element_dtypes[element_index<T>] : DType::Float32;

/// A C++ scalar of any element type, held exactly.
struct Number {
  template <Element T>
  constexpr Number(T number) : type(dtype_of<T>) {
    if constexpr (std::is_integral_v<T>) {
      integer = static_cast<std::uint64_t>(number);  // NOLINT(bugprone-signed-char-misuse): int8 is a number
      value = static_cast<double>(number);
    } else if constexpr (kind_of(dtype_of<T>) == Kind::Complex) {
      value = number;
    } else {
      value = static_cast<double>(number);
    }
  }

  DType type;
  std::uint64_t integer = 0;   ///< of a bool or an integer, in two's complement
  std::complex<double> value;  ///< rounded, for a large integer
};

}  // namespace detail
}  // namespace fusemat
