#include "validate/socket/pattern.hpp"

#include <fmt/core.h>

#include <vector>

#include "model/schedule/span.hpp"

namespace collsim::net {
namespace {

constexpr Bytes element = element_size(DataType::float32);

/// From 1 to 1024, by Fibonacci hashing. The weights of 128 ranks add up to 8256, and 8256 x 1024 < 2^24.
float value_at(std::int64_t index, int weight) {
  const auto base = static_cast<int>((static_cast<std::uint64_t>(index) * 0x9e3779b97f4a7c15U) >> 54U) + 1;
  return static_cast<float>(base * weight);
}

/// Visits a buffer piece by piece, with room for the piece, its offset, and its first element in the call.
template <class Visit>
void each_piece(const Span& span, Visit visit) {
  constexpr Bytes most = 256_KiB;
  std::vector<float> values(most / element);
  for (int range = 0; range < span.count; ++range) {
    for (Bytes skip; skip < span.size; skip += most) {
      const Span piece = span.part(skip, most).shifted(span.stride * range);
      visit(std::span(values).first(piece.size / element), span.size * range + skip, piece.offset / element);
    }
  }
}

}  // namespace

void Pattern::fill_input() const {
  const int weight = reduces(call_.collective) ? rank_ + 1 : 1;
  each_piece(input_span(call_, ranks_, rank_),
             [&](std::span<float> values, Bytes offset, std::int64_t index) {
               for (float& value : values) value = value_at(index++, weight);
               memory_.write(areas_.input + offset.count(), values);
             });
}

void Pattern::clear_output() const {
  each_piece(output_span(call_, ranks_, rank_), [&](std::span<float> zeros, Bytes offset, std::int64_t) {
    memory_.write(areas_.output + offset.count(), zeros);
  });
}

std::optional<std::string> Pattern::find_fault() const {
  const int weight = reduces(call_.collective) ? ranks_ * (ranks_ + 1) / 2 : 1;
  std::optional<std::string> fault;
  each_piece(output_span(call_, ranks_, rank_),
             [&](std::span<float> values, Bytes offset, std::int64_t first) {
               memory_.read(areas_.output + offset.count(), values);
               for (std::int64_t i = 0; i < std::ssize(values) && !fault; ++i) {
                 if (values[i] == value_at(first + i, weight)) continue;
                 fault = fmt::format("element {} of rank {} is {}, and should be {}", offset / element + i,
                                     rank_, values[i], value_at(first + i, weight));
               }
             });
  return fault;
}

}  // namespace collsim::net
