#include "validate/logs/log_sources.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "model/base/spelling.hpp"

namespace collsim::logs {
namespace {

/// As in "2030-01-02T03:04:05Z" or "[03:04:05]".
bool holds_time_of_day(std::string_view word) {
  constexpr std::string_view shape = "00:00:00";
  const auto fits = [](unsigned char c, char wanted) {
    return wanted == '0' ? std::isdigit(c) != 0 : c == ':';
  };
  return std::search(word.begin(), word.end(), shape.begin(), shape.end(), fits) != word.end();
}

std::string without_times(WordSpan words) {
  std::string text;
  for (const std::string& word : words) {
    if (!holds_time_of_day(word)) text += word + " ";
  }
  return text;
}

using Labels = std::map<std::string, std::size_t, std::less<>>;

/// The source of the longest label that the line starts with.
std::optional<std::size_t> source_of(const LogLine& line, const Labels& labels, std::size_t longest) {
  const std::string text = without_times(line.program);
  const auto in_word = [&](std::size_t at) {
    return std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  for (std::size_t length = std::min(longest, text.size()); length > 0; --length) {
    if (in_word(length - 1) && in_word(length)) continue;
    if (const auto label = labels.find(std::string_view(text).substr(0, length)); label != labels.end())
      return label->second;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> label_of_header(const LogLine& line) {
  if (!after(line.program, {"nThread"}) || !after(line.program, {"nGpus"})) return std::nullopt;
  const std::string text = without_times(line.program);
  return std::string(trim(std::string_view(text).substr(0, std::min(text.find('#'), text.find("nThread")))));
}

std::vector<std::vector<LogLine>> split_sources(std::vector<LogLine> lines) {
  constexpr std::size_t longest_label = 300;
  constexpr std::ptrdiff_t most_shared_lines = 200;
  Labels labels;
  std::size_t longest = 0;
  for (const LogLine& line : lines) {
    const std::string label = label_of_header(line).value_or("");
    if (label.empty() || label.size() > longest_label) continue;
    labels.emplace(label, labels.size());
    longest = std::max(longest, label.size());
  }

  std::vector<std::size_t> owners;  // of each line from the first labelled one on
  std::size_t turns = 0;
  for (std::size_t i = 0; labels.size() > 1 && i < lines.size(); ++i) {
    const auto owner = source_of(lines[i], labels, longest);
    if (owner && (owners.empty() || owners.back() != owner)) ++turns;
    if (turns > 0) owners.push_back(owner ? *owner : owners.back());
  }
  // Labels that never return may be anything that changes, such as the numbers of the lines.
  std::vector<std::vector<LogLine>> sources;
  if (turns <= labels.size()) {
    sources.push_back(std::move(lines));
    return sources;
  }
  const auto first = lines.end() - std::ssize(owners);
  sources.assign(labels.size(), {first - std::min(first - lines.begin(), most_shared_lines), first});
  auto line = first;
  for (const std::size_t owner : owners) sources[owner].push_back(std::move(*line++));
  return sources;
}

}  // namespace collsim::logs
