#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "model/base/value.hpp"

namespace collsim::fuzz {

/// One reader to feed. It may refuse its input with an InputError; any other exception is a finding.
struct Target {
  std::string_view name;
  void (*read)(const std::string& input);
  std::string_view seed_files;  // shell patterns, from the project's root
  std::string_view seed_text;
};

std::span<const Target> text_targets();
std::span<const Target> socket_targets();

/// Planning takes far longer than reading, so only one input in eight goes on to it.
inline bool is_planned(const std::string& input) { return std::hash<std::string>()(input) % 8 == 0; }
/// Reads a scenario and, if its cluster is small, plans its calls.
void plan_scenario(const Value& document);

inline void require(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error("it does not hold that " + promise);
}

}  // namespace collsim::fuzz
