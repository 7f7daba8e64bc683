#pragma once

#include <bit>
#include <cstdint>

namespace collsim::inline nccl {

/// The smallest power of two that is at least `value`.
constexpr int power_of_two_above(int value) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(value)));
}

constexpr bool is_power_of_two(int value) { return std::has_single_bit(static_cast<unsigned>(value)); }

/// Rounded down; 0 for 0.
constexpr int floor_log2(std::int64_t value) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value) | 1U)) - 1;
}

/// The bits of `value` below the power of two `range`, in reverse. It spreads neighbours far apart.
constexpr int reverse_bits(int value, int range) {
  int reversed = 0;
  for (int bit = 1; bit < range; bit *= 2) reversed = reversed * 2 + value / bit % 2;
  return reversed;
}

}  // namespace collsim::inline nccl
