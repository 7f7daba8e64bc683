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
  return "'" + replace_all(text, '\'', R"('\'')") + "'";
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

std::string comment_line(const std::string& text) { return "# " + printable(text) + '\n'; }

std::string replace_all(std::string_view text, char from, std::string_view to) {
  std::string replaced;
  for (const char& c : text) replaced += c == from ? to : std::string_view(&c, 1);
  return replaced;
}

std::string fixed(double value, int places) { return fmt::format("{:.{}f}", value, places); }
std::string seconds(Time time) { return fixed(time.us() / 1e6, 3); }
std::string percent(double share, int places) { return fixed(100 * share, places) + '%'; }
std::string factor(double gain) { return fixed(gain) + 'x'; }

}  // namespace collsim::report
