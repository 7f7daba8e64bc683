#include "validate/run/data/test_data.hpp"

#include <fmt/core.h>

#include <vector>

#include "model/schedule/span.hpp"
#include "validate/run/data/test_value.hpp"

namespace collsim::run {
namespace {

constexpr Bytes element = element_size(DataType::float32);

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

void TestData::fill_input() const {
  // Data that is only moved has an address of its own in the call, so it need not depend on the rank.
  const int as_rank = reduces(call_.collective) ? rank_ : 0;
  each_piece(input_span(call_, ranks_, rank_),
             [&](std::span<float> values, Bytes offset, std::int64_t index) {
               for (float& value : values) value = test_value(index++, as_rank, 1);
               memory_.write(areas_.input + offset.count(), values);
             });
}

void TestData::clear_output() const {
  each_piece(output_span(call_, ranks_, rank_), [&](std::span<float> zeros, Bytes offset, std::int64_t) {
    memory_.write(areas_.output + offset.count(), zeros);
  });
}

std::optional<std::string> TestData::find_fault() const {
  const int summed = reduces(call_.collective) ? ranks_ : 1;
  std::optional<std::string> fault;
  each_piece(output_span(call_, ranks_, rank_),
             [&](std::span<float> values, Bytes offset, std::int64_t first) {
               memory_.read(areas_.output + offset.count(), values);
               for (std::int64_t i = 0; i < std::ssize(values) && !fault; ++i) {
                 const float right = test_value(first + i, 0, summed);
                 if (values[i] == right) continue;
                 fault = fmt::format("element {} of rank {} is {}, and should be {}", offset / element + i,
                                     rank_, values[i], right);
               }
             });
  return fault;
}

}  // namespace collsim::run
