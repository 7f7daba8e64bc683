#include "validate/measurement/log_lines.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "model/input/spelling.hpp"
#include "model/units/text.hpp"

namespace collsim {
namespace {

constexpr std::string_view no_break_space = "\xC2\xA0";  // in text copied from a web page
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool is_letter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; }

/// The length of the space or terminal code that `text` starts with.
std::size_t gap_length(std::string_view text) {
  if (text.starts_with("\x1b["))
    return std::min<std::size_t>(std::ranges::find_if(text, is_letter) - text.begin() + 1, text.size());
  for (const std::string_view gap : {no_break_space, byte_order_mark}) {
    if (text.starts_with(gap)) return gap.size();
  }
  return std::isspace(static_cast<unsigned char>(text.front())) != 0 ? 1 : 0;
}

Words split_words(std::string_view line) {
  Words words(1);
  while (!line.empty()) {
    const std::size_t gap = gap_length(line);
    if (gap == 0) words.back() += line.front();
    if (gap > 0 && !words.back().empty()) words.emplace_back();
    line.remove_prefix(std::max<std::size_t>(gap, 1));
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

/// Moves NCCL's message out of the program's words. Returns what precedes ":pid:tid" in the message's first
/// word: the host's name, perhaps glued to the program's last word.
std::string cut_nccl_message(LogLine& line) {
  Words& words = line.program;
  const auto level =
      std::ranges::adjacent_find(words, [](const std::string& first, const std::string& second) {
        return first == "NCCL" && (second == "INFO" || second == "WARN");
      });
  if (level == words.end()) return {};
  line.nccl.assign(level + 2, words.end());
  words.erase(level, words.end());
  while (!words.empty()) {
    const std::string word = std::move(words.back());
    words.pop_back();
    const std::vector<std::string_view> parts = split(word, ':');
    if (parts.size() >= 3 && parse_number(parts.back()) && parse_number(parts.end()[-2]))
      return std::string(parts.end()[-3]);
  }
  return {};
}

/// A host's name may start with a digit, so only the names seen alone tell where a number ends.
std::string without_host(const std::string& glued, const std::set<std::string>& hosts) {
  for (std::size_t length = 0; length < std::min<std::size_t>(glued.size(), 24); ++length) {
    if (hosts.contains(glued.substr(length))) return glued.substr(0, length);
  }
  return glued.starts_with("N/A") ? "N/A"
                                  : std::string(glued.begin(), std::ranges::find_if(glued, is_letter));
}

}  // namespace

std::vector<LogLine> split_log(std::string_view text) {
  std::vector<LogLine> lines;
  std::vector<std::string> glued;
  std::set<std::string> hosts;
  int number = 0;
  for (const std::string_view part : split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n')) {
    LogLine line{++number, split_words(part)};
    if (line.program.empty()) continue;
    glued.push_back(cut_nccl_message(line));
    if (!glued.back().empty() && line.program.size() < 3) hosts.insert(glued.back());
    lines.push_back(std::move(line));
  }
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (std::string word = without_host(glued[i], hosts); !word.empty())
      lines[i].program.push_back(std::move(word));
  }
  return lines;
}

}  // namespace collsim
