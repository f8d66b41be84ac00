#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace fusemat::detail {

enum class DType : std::uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128,
};

enum class Kind : std::uint8_t { Bool, Unsigned, Signed, Float, Complex };

struct DTypeRow {
  std::string_view name;    ///< in messages
  std::string_view source;  ///< in generated code
  Kind kind;
  int bytes;
};

inline constexpr std::array<DTypeRow, 15> dtype_table{{
    {"bool", "bool", Kind::Bool, 1},
    {"int8", "i8", Kind::Signed, 1},
    {"int16", "i16", Kind::Signed, 2},
    {"int32", "i32", Kind::Signed, 4},
    {"int64", "i64", Kind::Signed, 8},
    {"uint8", "u8", Kind::Unsigned, 1},
    {"uint16", "u16", Kind::Unsigned, 2},
    {"uint32", "u32", Kind::Unsigned, 4},
    {"uint64", "u64", Kind::Unsigned, 8},
    {"float16", "float16", Kind::Float, 2},
    {"bfloat16", "bfloat16", Kind::Float, 2},
    {"float32", "float", Kind::Float, 4},
    {"float64", "double", Kind::Float, 8},
    {"complex64", "complex64", Kind::Complex, 8},
    {"complex128", "complex128", Kind::Complex, 16},
}};

constexpr const DTypeRow& row(DType type) { return dtype_table[static_cast<std::size_t>(type)]; }
constexpr int size_of(DType type) { return row(type).bytes; }
constexpr Kind kind_of(DType type) { return row(type).kind; }
constexpr bool is_integer(DType type) { return kind_of(type) == Kind::Signed || kind_of(type) == Kind::Unsigned; }
constexpr bool is_half(DType type) { return type == DType::Float16 || type == DType::BFloat16; }

/// One element of any type, as it lies in memory, padded with zeros.
using Bits = std::array<std::byte, 16>;

template <class T>
Bits bits_of(const T& element) {
  static_assert(sizeof(T) <= sizeof(Bits));
  Bits bits{};
  std::memcpy(bits.data(), &element, sizeof(T));
  return bits;
}

}  // namespace fusemat::detail
