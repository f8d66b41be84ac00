#pragma once

// Between C++ types and `DType`.

#include <bit>
#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/type.hpp>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "fusemat/detail/dtype.hpp"
#include "fusemat/half.hpp"

namespace fusemat::detail {

namespace hana = boost::hana;

/// In the order of `DType`.
inline constexpr hana::basic_tuple<hana::type<bool>, hana::type<std::int8_t>, hana::type<std::int16_t>,
                                   hana::type<std::int32_t>, hana::type<std::int64_t>, hana::type<std::uint8_t>,
                                   hana::type<std::uint16_t>, hana::type<std::uint32_t>, hana::type<std::uint64_t>,
                                   hana::type<float16>, hana::type<bfloat16>, hana::type<float>, hana::type<double>,
                                   hana::type<std::complex<float>>, hana::type<std::complex<double>>>
    element_types{};

template <DType type>
using TypeOf = typename std::remove_cvref_t<decltype(hana::at_c<static_cast<std::size_t>(type)>(element_types))>::type;

constexpr DType integer_type(bool is_signed, std::size_t bytes) {
  return static_cast<DType>(static_cast<int>(is_signed ? DType::Int8 : DType::UInt8) + std::countr_zero(bytes));
}

/// The place of `T` in `element_types`, or past the end. `char` and `long long` go by their size and sign.
template <class T>
inline constexpr std::size_t element_index = hana::unpack(element_types, [](auto... types) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool> && requires { requires sizeof(T) <= 8; }) {
    return static_cast<std::size_t>(integer_type(std::is_signed_v<T>, sizeof(T)));
  } else {
    std::size_t index = 0;
    for (const bool same : {std::is_same_v<T, typename decltype(types)::type>...}) {
      if (same) break;
      ++index;
    }
    return index;
  }
});

}  // namespace fusemat::detail

namespace fusemat {

/// A type that an array can hold.
template <class T>
concept Element = std::is_same_v<T, std::remove_cvref_t<T>> && detail::element_index<T> < detail::dtype_table.size();

namespace detail {

template <class T>
inline constexpr DType dtype_of = Element<T> ? static_cast<DType>(element_index<T>) : DType::Float32;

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
