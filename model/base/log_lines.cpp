#include "model/base/log_lines.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <utility>

#include "model/base/container_log.hpp"
#include "model/base/diagnostics.hpp"
#include "model/base/integer_text.hpp"
#include "model/base/spelling.hpp"
#include "model/base/unit_text.hpp"

namespace collsim::inline base {
namespace {

bool is_letter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; }

/// The length of the space or terminal code that `text` starts with.
std::size_t gap_length(std::string_view text) {
  if (text.starts_with("\x1b["))
    return std::min<std::size_t>(std::ranges::find_if(text, is_letter) - text.begin() + 1, text.size());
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

bool is_level(const std::string& first, const std::string& second) {
  return first == "NCCL" && (second == "INFO" || second == "WARN");
}

struct Writer {
  std::string glued;  // the host's name, perhaps with the end of another line before it
  std::string thread;
};

/// Removes the words from the last "host:pid:tid" on.
Writer cut_writer(Words& words) {
  while (!words.empty()) {
    const std::string word = std::move(words.back());
    words.pop_back();
    const std::vector<std::string_view> parts = split(word, ':');
    if (parts.size() >= 3 && parse_number(parts.back()) && parse_number(parts.end()[-2]))
      return {std::string(parts.end()[-3]), std::string(parts.end()[-2]) + ":" + std::string(parts.back())};
  }
  return {};
}

/// Moves NCCL's message out of the program's words. Returns the first host's name, perhaps glued to the
/// program's last word.
std::string cut_nccl_message(LogLine& line) {
  Words& words = line.program;
  const auto first = std::ranges::adjacent_find(words, is_level);
  if (first == words.end()) return {};
  auto last = words.end() - 2;
  while (!is_level(last[0], last[1])) --last;
  line.warning = last[1] == "WARN";
  line.nccl.assign(last + 2, words.end());
  Words before_last(words.begin(), last);
  Writer writer = cut_writer(before_last);
  line.host = std::move(writer.glued);
  line.thread = std::move(writer.thread);
  words.erase(first, words.end());
  std::string glued = cut_writer(words).glued;
  words.shrink_to_fit();
  return glued;
}

int indent_of_message(std::string_view line) {
  constexpr std::string_view level = "NCCL INFO ";
  const std::size_t at = line.rfind(level);
  if (at == std::string_view::npos) return 0;
  line.remove_prefix(at + level.size());
  int indent = 0;
  for (; !line.empty() && gap_length(line) > 0; ++indent) line.remove_prefix(gap_length(line));
  return indent;
}

/// A host's name may start with a digit, so only the names seen alone tell where a number ends.
std::size_t start_of_host(const std::string& glued, const std::set<std::string>& hosts) {
  for (std::size_t length = 0; length < std::min<std::size_t>(glued.size(), 24); ++length) {
    if (hosts.contains(glued.substr(length))) return length;
  }
  return glued.starts_with("N/A") ? 3 : std::ranges::find_if(glued, is_letter) - glued.begin();
}

/// Lines and words take tens of bytes each, however short they are.
void check_length(std::string_view text, const std::string& file) {
  constexpr std::int64_t most_lines = 1'000'000;
  constexpr std::int64_t most_words = 12'000'000;
  std::int64_t words = 0;
  bool in_word = false;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t gap = gap_length(rest);
    words += gap == 0 && !in_word ? 1 : 0;
    in_word = gap == 0;
    rest.remove_prefix(std::max<std::size_t>(gap, 1));
  }
  if (words <= most_words && std::ranges::count(text, '\n') <= most_lines) return;
  throw InputError(
      {file}, fmt::format("is past the limit of {} lines or {} words; keep the lines of one or two hosts",
                          most_lines, most_words));
}

}  // namespace

std::vector<LogLine> split_log(std::string_view text, const std::string& file) {
  check_length(text, file);
  std::vector<LogLine> lines;
  std::vector<std::string> glued;
  std::set<std::string> hosts;
  int number = 0;
  const auto add = [&](std::string_view part) {
    LogLine line{number, split_words(part)};
    if (line.program.empty()) return;
    glued.push_back(cut_nccl_message(line));
    line.indent = indent_of_message(part);
    if (!glued.back().empty() && line.program.size() < 3) hosts.insert(glued.back());
    lines.push_back(std::move(line));
  };
  std::map<std::string, std::string> begun;  // a line of each of a container's sources
  for (const std::string_view part : split(text, '\n')) {
    ++number;
    if (const auto record = read_container_record(part)) {
      begun[record->source] += record->text;
      if (record->ends_line) add(std::exchange(begun[record->source], {}));
    } else {
      add(part);
    }
  }
  for (const auto& [source, unfinished] : begun) add(unfinished);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (const std::size_t length = start_of_host(glued[i], hosts); length > 0)
      lines[i].program.push_back(glued[i].substr(0, length));
    lines[i].host.erase(0, start_of_host(lines[i].host, hosts));
  }
  return lines;
}

std::optional<WordSpan> after(WordSpan words, Phrase phrase) {
  const auto found =
      std::search(words.begin(), words.end(), phrase.begin(), phrase.end(),
                  [](std::string_view word, std::string_view wanted) { return word.ends_with(wanted); });
  return found == words.end() ? std::nullopt
                              : std::optional(WordSpan(found + std::ssize(phrase), words.end()));
}

std::string word_after(WordSpan words, Phrase phrase) {
  const auto rest = after(words, phrase);
  return rest && !rest->empty() ? rest->front() : "";
}

std::optional<int> parse_count(std::string_view word) {
  if (word.ends_with(',')) word.remove_suffix(1);
  const std::optional<int> count = parse_integer(word);
  return count >= 0 ? count : std::nullopt;
}

std::optional<int> count_after(WordSpan words, Phrase phrase) {
  return parse_count(word_after(words, phrase));
}

std::string join(WordSpan words) { return fmt::to_string(fmt::join(words, " ")); }

}  // namespace collsim::inline base
