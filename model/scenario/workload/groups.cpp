#include "model/scenario/workload/groups.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <numeric>

#include "model/base/integer_text.hpp"
#include "model/base/ranges.hpp"
#include "model/base/unit_text.hpp"
#include "model/scenario/keys.hpp"

namespace collsim::inline scenario {
namespace {

std::vector<int> every_rank(int ranks) {
  std::vector<int> all(ranks);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// Each earlier group's size times its stride.
using GroupSpans = std::map<std::string, int>;

int read_stride(const Value& value, int count, const GroupSpans& spans) {
  const auto named = spans.find(value.as_text());
  if (named == spans.end() && !parse_number(value.as_text()))
    value.expected("a number, or the name of a group above this one");
  const int stride = named != spans.end() ? named->second : value.as_int(1, count);
  if (count % stride != 0) value.fail(fmt::format("a stride of {} does not divide {} ranks", stride, count));
  return stride;
}

Group read_group(const Value& entry, int job_ranks, GroupSpans& spans) {
  if (entry.key() == "all") entry.fail("this name is taken, by the group of every rank");
  if (!entry.is_scalar()) check_keys(entry, group_keys());
  const auto find = [&](std::string_view key) { return entry.is_scalar() ? nullptr : entry.find(key); };
  std::vector<int> ranks = every_rank(job_ranks);
  if (const Value* listed = find("ranks")) ranks = expand(read_ranges(*listed, job_ranks, "rank"));
  std::ranges::sort(ranks);
  const auto count = static_cast<int>(ranks.size());

  const int stride = find("stride") != nullptr ? read_stride(entry.at("stride"), count, spans) : 1;
  const Value* given = entry.is_scalar() ? &entry : entry.find("size");
  const int size = given != nullptr ? given->as_int(1, count) : count / stride;
  if (count / stride % size != 0) {
    entry.fail(fmt::format("{} ranks do not divide into groups of {}{}", count, size,
                           stride == 1 ? "" : fmt::format(" with a stride of {}", stride)));
  }
  spans.emplace(entry.key(), size * stride);
  return {entry.key(), deal(ranks, size, stride)};
}

/// As C reads it, and in binary after "0b".
std::optional<std::uint32_t> parse_operand(std::string_view text, bool hexadecimal) {
  const bool binary = !hexadecimal && text.starts_with("0b");
  const int base = hexadecimal || text.starts_with("0x") ? 16 : binary ? 2 : text.starts_with('0') ? 8 : 10;
  if (binary || text.starts_with("0x")) text.remove_prefix(2);
  return parse_integer<std::uint32_t>(text, base);
}

/// Processes of one colour make one communicator.
std::function<std::uint32_t(std::uint32_t)> read_colouring(const Value& variable) {
  const std::string text = lower_case(trim(variable.as_text()));
  if (variable.key().ends_with("MASK")) {
    const auto mask = parse_operand(text, true);
    if (!mask) variable.expected("a mask in hexadecimal, as 0x7");
    return std::bind_front(std::bit_and(), *mask);
  }
  for (const std::string_view word : {"and", "&", "or", "|", "mod", "%", "div", "/"}) {
    if (!text.starts_with(word)) continue;
    const auto operand = parse_operand(trim(std::string_view(text).substr(word.size())), false);
    if (!operand) break;
    if (word == "and" || word == "&") return std::bind_front(std::bit_and(), *operand);
    if (word == "or" || word == "|") return std::bind_front(std::bit_or(), *operand);
    if (*operand == 0) variable.expected("a divisor above zero");
    return [divisor = *operand, remainder = word == "mod" || word == "%"](std::uint32_t process) {
      return remainder ? process % divisor : process / divisor;
    };
  }
  variable.expected("AND, OR, MOD or DIV (or &, |, % or /) and a number, as \"MOD 8\"");
}

}  // namespace

RankSets deal(const std::vector<int>& ranks, int size, int stride) {
  RankSets members(ranks.size() / size);
  for (int i = 0; i < std::ssize(ranks); ++i)
    members[i / (size * stride) * stride + i % stride].push_back(ranks[i]);
  return members;
}

std::vector<Group> read_groups(const Value& groups, int ranks) {
  std::vector<Group> all{{"all", {every_rank(ranks)}}};
  GroupSpans spans;
  for (const Value& entry : groups.entries()) all.push_back(read_group(entry, ranks, spans));
  return all;
}

RankSets read_split(const Value& variable, int ranks, int ranks_per_process) {
  const auto colour_of = read_colouring(variable);
  std::map<std::uint32_t, std::vector<int>> by_colour;
  for (int rank = 0; rank < ranks; ++rank) by_colour[colour_of(rank / ranks_per_process)].push_back(rank);
  RankSets members;
  for (auto& entry : by_colour) members.push_back(std::move(entry.second));
  return members;
}

}  // namespace collsim::inline scenario
