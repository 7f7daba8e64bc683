#include "tools/report/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "model/base/spelling.hpp"

namespace collsim::report {

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return std::iscntrl(static_cast<unsigned char>(c)) != 0; }, ' ');
  return text;
}

std::string shell_word(const std::string& text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_,.:/+-=").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::string wrap(const std::string& words, const std::string& lead, const std::string& margin) {
  constexpr std::size_t width = 110;
  const std::string clean = printable(words);
  std::string text;
  std::string line = lead;
  bool has_words = false;
  for (const std::string_view word : split(clean, ' ')) {
    if (has_words && line.size() + word.size() >= width) {
      text += std::exchange(line, margin) + '\n';
      has_words = false;
    }
    line.append(std::exchange(has_words, true) ? " " : "").append(word);
  }
  return text + line + '\n';
}

std::string microseconds(Time time) { return fmt::format("{:.2f}", time.us()); }

}  // namespace collsim::report
