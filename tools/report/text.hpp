#pragma once

#include <string>

#include "model/base/units.hpp"

namespace collsim::report {

/// Text with its control characters replaced, so that it stays on its line and cannot steer a terminal.
std::string printable(std::string text);
/// Text as one word of a shell command, in quotes where it needs them.
std::string shell_word(const std::string& text);
/// Printable lines, broken at spaces. The first starts with `lead`, and the others with `margin`.
std::string wrap(const std::string& words, const std::string& lead, const std::string& margin);
/// The bare figure, to as many places as nccl-tests gives it.
std::string microseconds(Time time);

}  // namespace collsim::report
