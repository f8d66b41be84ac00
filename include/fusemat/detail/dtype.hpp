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

/// NumPy's ladder of kinds: each can stand in for those of a lower rung.
constexpr int rung_of(Kind kind) {
  switch (kind) {
    case Kind::Bool: return 0;
    case Kind::Unsigned: return 1;
    case Kind::Signed: return 2;
    case Kind::Float: return 3;
    case Kind::Complex: break;
  }
  return 4;
}

struct DTypeRow {
  DType type;
  std::string_view name;    ///< in messages
  std::string_view source;  ///< in generated code
  Kind kind;
  int bytes;
};

inline constexpr std::array<DTypeRow, 15> dtype_table{{
    {DType::Bool, "bool", "bool", Kind::Bool, 1},
    {DType::Int8, "int8", "i8", Kind::Signed, 1},
    {DType::Int16, "int16", "i16", Kind::Signed, 2},
    {DType::Int32, "int32", "i32", Kind::Signed, 4},
    {DType::Int64, "int64", "i64", Kind::Signed, 8},
    {DType::UInt8, "uint8", "u8", Kind::Unsigned, 1},
    {DType::UInt16, "uint16", "u16", Kind::Unsigned, 2},
    {DType::UInt32, "uint32", "u32", Kind::Unsigned, 4},
    {DType::UInt64, "uint64", "u64", Kind::Unsigned, 8},
    {DType::Float16, "float16", "float16", Kind::Float, 2},
    {DType::BFloat16, "bfloat16", "bfloat16", Kind::Float, 2},
    {DType::Float32, "float32", "float", Kind::Float, 4},
    {DType::Float64, "float64", "double", Kind::Float, 8},
    {DType::Complex64, "complex64", "complex64", Kind::Complex, 8},
    {DType::Complex128, "complex128", "complex128", Kind::Complex, 16},
}};

constexpr const DTypeRow& row(DType type) { return dtype_table[static_cast<std::size_t>(type)]; }

static_assert(
    [] {
      std::size_t in_place = 0;
      for (const DTypeRow& entry : dtype_table) in_place += &row(entry.type) == &entry ? 1 : 0;
      return in_place == dtype_table.size();
    }(),
    "dtype_table must follow the order of DType");

constexpr int size_of(DType type) { return row(type).bytes; }
constexpr Kind kind_of(DType type) { return row(type).kind; }
constexpr bool is_integer(DType type) { return kind_of(type) == Kind::Signed || kind_of(type) == Kind::Unsigned; }
constexpr bool is_complex(DType type) { return kind_of(type) == Kind::Complex; }
constexpr bool is_inexact(DType type) { return kind_of(type) == Kind::Float || is_complex(type); }
constexpr bool is_half(DType type) { return type == DType::Float16 || type == DType::BFloat16; }

/// The integer type of that sign and size, or the widest if there is none.
constexpr DType integer_type(bool is_signed, std::size_t bytes) {
  for (const DTypeRow& entry : dtype_table) {
    const bool has_sign = entry.kind == (is_signed ? Kind::Signed : Kind::Unsigned);
    if (has_sign && static_cast<std::size_t>(entry.bytes) == bytes) return entry.type;
  }
  return is_signed ? DType::Int64 : DType::UInt64;
}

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
