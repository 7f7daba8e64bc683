#include "model/nccl/env_value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "model/units/text.hpp"

namespace collsim {
namespace {

constexpr std::int64_t automatic = -2;

/// NCCL ignores letter case in its lists, but nothing else.
std::optional<std::size_t> find_exactly(std::string_view word, Names names) {
  const auto found = std::ranges::find(names, lower_case(word), lower_case);
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

}  // namespace

std::optional<std::int64_t> EnvValue::integer() const {
  char* end = nullptr;
  errno = 0;
  const std::int64_t number = std::strtoll(text().c_str(), &end, 0);
  if (errno != 0 || end == text().c_str()) {
    warn(fmt::format("NCCL cannot read {} as an integer, and keeps its default", quote(text())));
    return std::nullopt;
  }
  if (!trim(end).empty()) {
    warn(fmt::format("NCCL reads {} as {}: it takes plain integers, with no unit", quote(text()), number));
  }
  return number == automatic ? std::nullopt : std::optional(number);
}

std::optional<int> EnvValue::clamped(int least, int most) const {
  const auto number = integer();
  if (!number) return std::nullopt;
  const int used = static_cast<int>(std::clamp<std::int64_t>(*number, least, most));
  if (used != *number) warn(fmt::format("{} is outside {} to {}, so {} is used", *number, least, most, used));
  return used;
}

std::optional<Bytes> EnvValue::at_least(Bytes least) const {
  constexpr Bytes most = 2_GiB - 1_B;  // NCCL keeps these sizes in an int
  const auto number = integer();
  if (!number) return std::nullopt;
  const Bytes size(*number);
  if (size >= least && size <= most) return size;
  std::string accepted = fmt::format("a number of bytes from {} to {}", least.count(), most.count());
  if (const auto meant = parse_bytes(text()); meant && *meant != size) {
    accepted +=
        fmt::format("; NCCL knows no units and reads this as {}, so write {}", *number, meant->count());
  }
  value_.expected(accepted);
}

void EnvValue::threads(std::optional<int>& into, int least, int most) const {
  const auto number = integer();
  if (!number || *number <= 0) return;
  into = *number % 32 != 0 ? most : static_cast<int>(std::clamp<std::int64_t>(*number, least, most));
  if (*into != *number) {
    warn(fmt::format("NCCL takes a multiple of 32 from {} to {}, and uses {} here", least, most, *into));
  }
}

void EnvValue::level(std::optional<PathType>& into) const {
  const Names names = Names(path_type_names).first(static_cast<std::size_t>(PathType::sys) + 1);
  constexpr std::array numbered{PathType::loc, PathType::pix, PathType::pxb, PathType::phb, PathType::sys};
  if (const auto found = std::ranges::find(names, text()); found != names.end()) {
    into = static_cast<PathType>(found - names.begin());
  } else if (!text().empty() && text()[0] >= '0' && text()[0] <= '9') {
    into = numbered[std::min<std::int64_t>(integer().value_or(0), std::ssize(numbered) - 1)];
  } else {
    warn(fmt::format("NCCL ignores {}: it takes 0 to 4 or, in capitals, {}", quote(text()),
                     list_accepted(text(), names)));
  }
}

Allowed EnvValue::list(std::string_view text, Names names) const {
  const bool excluding = text.starts_with('^');
  Allowed allowed{.names = 0, .listed = true};
  for (const std::string_view word : split(text.substr(excluding ? 1 : 0), ',')) {
    if (word.empty()) continue;
    if (const auto index = find_exactly(word, names)) {
      allowed.names.set(*index);
    } else if (release_.tuning.lists_per_collective) {
      value_.fail(fmt::format("found {}, expected {}", quote(word), list_accepted(word, names)));
    } else {
      warn(fmt::format("NCCL {} ignores {}: it takes {}", to_string(release_.version), quote(word),
                       list_accepted(word, names)));
    }
  }
  if (excluding) allowed.names.flip();
  return allowed;
}

AllowedByCollective EnvValue::lists(Names names) const {
  constexpr std::array<std::string_view, 5> prefixes{"allreduce", "allgather", "reducescatter", "broadcast",
                                                     "reduce"};
  AllowedByCollective lists;
  if (!release_.tuning.lists_per_collective) {
    lists.fill(list(text(), names));
    return lists;
  }
  bool first = true;
  for (const std::string_view entry : split(text(), ';')) {
    if (entry.empty()) continue;
    if (const std::size_t colon = entry.find(':'); colon != std::string_view::npos) {
      const std::string_view prefix = trim(entry.substr(0, colon));
      const auto index = find_exactly(prefix, prefixes);
      if (!index)
        value_.fail(fmt::format("found {}, expected {}", quote(prefix), list_accepted(prefix, prefixes)));
      lists[*index] = list(trim(entry.substr(colon + 1)), names);
    } else if (first) {
      lists.fill(list(entry, names));
    } else {
      value_.expected("a collective before every list but the first, as in \"ring;allreduce:tree\"");
    }
    first = false;
  }
  return lists;
}

}  // namespace collsim
