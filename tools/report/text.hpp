#pragma once

#include <string>
#include <string_view>

#include "model/base/units.hpp"

namespace collsim::report {

/// Text with its control characters replaced, so that it stays on its line and cannot steer a terminal.
std::string printable(std::string text);
/// Text as one word of a shell command, in quotes where it needs them.
std::string shell_word(const std::string& text);
/// Printable lines, broken at spaces. The first starts with `lead`, and the others with `margin`.
std::string wrap(const std::string& words, const std::string& lead, const std::string& margin);
/// One printable line that starts with '#'.
std::string comment_line(const std::string& text);
std::string replace_all(std::string_view text, char from, std::string_view to);

/// nccl-tests gives its figures to two places.
std::string fixed(double value, int places = 2);
/// The bare figure, to the millisecond.
std::string seconds(Time time);
/// "12%".
std::string percent(double share, int places = 0);
/// "1.25x".
std::string factor(double gain);

}  // namespace collsim::report
