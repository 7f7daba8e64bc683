#include "model/base/spelling.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace collsim::inline base {
namespace {

std::string fold(std::string_view word) {
  std::string folded = lower_case(word);
  std::erase_if(folded, [](char c) { return c == '-' || c == '_' || c == ' '; });
  return folded;
}

/// Insertions, deletions, replacements and swaps of neighbours that turn one word into the other.
std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (true) {
    const std::size_t end = text.find(separator);
    pieces.push_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 80;
  std::string result = "'";
  for (const char c : text.substr(0, longest)) {
    const auto code = static_cast<unsigned char>(c);
    result += std::iscntrl(code) != 0 ? fmt::format("\\x{:02x}", code) : std::string(1, c);
  }
  return result + (text.size() > longest ? "...'" : "'");
}

std::optional<std::size_t> find_name(std::string_view word, Names names) {
  const std::string folded = fold(word);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (fold(names[i]) == folded) return i;
  }
  return std::nullopt;
}

std::optional<std::string_view> nearest_name(std::string_view word, Names names) {
  const std::string folded = fold(word);
  std::optional<std::string_view> nearest;
  std::size_t least = std::min<std::size_t>(folded.size() / 3, 3) + 1;
  for (const std::string_view name : names) {
    if (const std::size_t distance = edit_distance(folded, fold(name)); distance < least) {
      least = distance;
      nearest = name;
    }
  }
  if (nearest || folded.size() < 3) return nearest;
  const auto longer = std::ranges::find_if(
      names, [&](std::string_view name) { return fold(name).find(folded) != std::string::npos; });
  return longer == names.end() ? nearest : *longer;
}

std::string list_accepted(std::string_view word, Names names) {
  std::string text = fmt::format("{}{}", names.size() > 1 ? "one of " : "", fmt::join(names, ", "));
  if (const auto nearest = nearest_name(word, names)) text += fmt::format(". Did you mean '{}'?", *nearest);
  return text;
}

}  // namespace collsim::inline base
