#include "model/nccl/env_value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "model/base/unit_text.hpp"

namespace collsim::inline nccl {
namespace {

constexpr std::int64_t automatic = -2;

/// NCCL ignores letter case in its lists, but nothing else.
std::optional<std::size_t> find_exactly(std::string_view word, Names names) {
  const auto found = std::ranges::find(names, lower_case(word), lower_case);
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

/// The pieces between separators, as strtok gives them: with their spaces, and none empty.
std::vector<std::string_view> tokens(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find(separator));
    if (!piece.empty()) pieces.push_back(piece);
    text.remove_prefix(std::min(piece.size() + 1, text.size()));
  }
  return pieces;
}

std::string describe_accepted(std::string_view word, Names names) {
  return find_exactly(trim(word), names) ? "a list with no spaces" : list_accepted(word, names);
}

}  // namespace

std::optional<std::int64_t> EnvValue::integer() const {
  char* end = nullptr;
  errno = 0;
  const std::int64_t number = std::strtoll(text().c_str(), &end, 0);
  if (errno == ERANGE) {
    warn(fmt::format("{} is too large for NCCL, which keeps its default", quote(text())));
    return std::nullopt;
  }
  if (end == text().c_str()) {
    warn(fmt::format("NCCL reads {} as 0: it takes integers, and no words", quote(text())));
  } else if (!trim(end).empty()) {
    warn(fmt::format("NCCL reads {} as {}: it takes plain integers, with no unit", quote(text()), number));
  } else if (const std::int64_t decimal = std::strtoll(text().c_str(), &end, 10);
             *end == 0 && decimal != number) {
    warn(fmt::format("NCCL reads {} as {}: a leading 0 makes it octal", quote(text()), number));
  }
  return number == automatic ? std::nullopt : std::optional(number);
}

void EnvValue::flag_of_one(bool& into) const {
  const std::int64_t number = integer().value_or(0);
  into = number == 1;
  if (number != 0 && number != 1) warn(fmt::format("NCCL ignores {}: only 1 turns this on", number));
}

bool EnvValue::is_ignored_below_one(Version since) const {
  if (release_.version < since || integer().value_or(0) > 0) return false;
  warn("NCCL ignores a value below 1, and keeps its default");
  return true;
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
  for (const std::string_view word : tokens(text.substr(excluding ? 1 : 0), ',')) {
    if (const auto index = find_exactly(word, names)) {
      allowed.names.set(*index);
    } else if (release_.tuning.lists_per_collective) {
      value_.fail(fmt::format("found {}, expected {}", quote(word), describe_accepted(word, names)));
    } else {
      warn(fmt::format("NCCL {} ignores {}: it takes {}", to_string(release_.version), quote(word),
                       describe_accepted(word, names)));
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
  for (const std::string_view entry : tokens(text(), ';')) {
    if (const std::size_t colon = entry.find(':'); colon != std::string_view::npos) {
      const std::string_view prefix = entry.substr(0, colon);
      const auto index = find_exactly(prefix, prefixes);
      if (!index)
        value_.fail(fmt::format("found {}, expected {}", quote(prefix), describe_accepted(prefix, prefixes)));
      lists[*index] = list(entry.substr(colon + 1), names);
    } else if (first) {
      lists.fill(list(entry, names));
    } else {
      value_.expected("a collective before every list but the first, as in \"ring;allreduce:tree\"");
    }
    first = false;
  }
  return lists;
}

}  // namespace collsim::inline nccl
