#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

namespace fusemat {

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

/// The largest power of two that fits in `room`, or 0 for no room.
template <std::integral Count>
constexpr Count power_of_two_in(Count room) {
  return static_cast<Count>(std::bit_floor(static_cast<std::uint64_t>(room)));
}

}  // namespace fusemat
