#include "model/base/hostlist.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <optional>

#include "model/base/log_lines.hpp"
#include "model/base/spelling.hpp"

namespace collsim::inline base {
namespace {

constexpr std::size_t longest_name = 255;  // DNS's limit

struct Expander {
  std::string_view list;
  std::size_t most;
  const Location& where;
  std::vector<std::string> names;

  [[noreturn]] void fail() const {
    throw InputError(where, fmt::format("found {}, expected names as in gpu[01-16,20],login", quote(list)));
  }

  void add(const std::string& head, std::string_view rest) {
    const std::size_t open = rest.find('[');
    const std::size_t close = rest.find(']');
    if (close < open || (close == std::string_view::npos && open != close)) fail();
    const std::string stem = head + std::string(rest.substr(0, open));
    if (stem.size() > longest_name) fail();
    if (open == std::string_view::npos) {
      if (names.size() == most)
        throw InputError(
            where, fmt::format("{} holds too many names: the limit leaves room for {}", quote(list), most));
      names.push_back(stem);
      return;
    }
    for (const std::string_view range : split(rest.substr(open + 1, close - open - 1), ',')) {
      const std::vector<std::string_view> ends = split(range, '-');
      const auto first = parse_count(ends.front());
      const auto last = parse_count(ends.back());
      if (ends.size() > 2 || !first || !last || *first > *last) fail();
      for (std::int64_t number = *first; number <= *last; ++number)
        add(fmt::format("{}{:0{}}", stem, number, ends.front().size()), rest.substr(close + 1));
    }
  }
};

/// A name, cut before the digits that end it.
struct Numbered {
  std::string_view stem;
  std::string_view digits;

  explicit Numbered(std::string_view name)
      : stem(name.substr(0, name.find_last_not_of("0123456789") + 1)), digits(name.substr(stem.size())) {}

  std::optional<std::string> next() const {
    const auto number = parse_count(digits);
    if (!number) return std::nullopt;
    return fmt::format("{}{:0{}}", stem, std::int64_t{*number} + 1, digits.size());
  }
};

}  // namespace

std::vector<std::string> expand_hostlist(std::string_view list, std::size_t most, const Location& where) {
  Expander expander{list, most, where};
  bool in_brackets = false;
  for (std::size_t start = 0, at = 0; at <= list.size(); ++at) {
    if (at < list.size() && (list[at] == '[' || list[at] == ']')) in_brackets = list[at] == '[';
    if (at < list.size() && (list[at] != ',' || in_brackets)) continue;
    if (const std::string_view name = trim(list.substr(start, at - start)); !name.empty())
      expander.add("", name);
    start = at + 1;
  }
  return std::move(expander.names);
}

std::string to_hostlist(std::span<const std::string> names) {
  std::vector<std::string> groups;
  for (std::size_t first = 0, end = 1; first < names.size(); first = end++) {
    const Numbered start(names[first]);
    const auto continues = [&](const Numbered& next) { return next.stem == start.stem && next.next(); };
    std::string numbers(start.digits);
    for (bool in_range = false; start.next() && end < names.size() && continues(Numbered(names[end]));
         ++end) {
      const bool follows = Numbered(names[end - 1]).next() == names[end];
      if (follows && in_range) numbers.resize(numbers.rfind('-'));
      numbers += (follows ? "-" : ",") + std::string(Numbered(names[end]).digits);
      in_range = follows;
    }
    groups.push_back(end == first + 1 ? names[first] : fmt::format("{}[{}]", start.stem, numbers));
  }
  return fmt::format("{}", fmt::join(groups, ","));
}

}  // namespace collsim::inline base
