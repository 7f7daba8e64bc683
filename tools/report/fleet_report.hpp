#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tools/report/launch.hpp"
#include "tools/report/report.hpp"
#include "validate/check/fleet/findings.hpp"

namespace collsim::report {

/// A heading, the first items, and how many are left.
template <class Item>
std::string first_items(std::string_view heading, const std::vector<Item>& items, std::size_t most,
                        const auto& line) {
  if (items.empty()) return "";
  std::string text = fmt::format("\n{}:\n", heading);
  for (std::size_t i = 0; i < std::min(most, items.size()); ++i) text += line(items[i], i);
  if (items.size() > most) text += fmt::format("  --detail lists {} more.\n", items.size() - most);
  return text;
}

/// One line of shell. A test with no hosts is for within the job's allocation.
std::string next_command(const check::NextTest& test, const check::Findings& findings, Launcher launcher);
/// "816 runs: 0 normal, 770 slow, 0 fast, 46 failed, 0 unknown".
std::string count_verdicts(const check::Findings& findings);
/// What the runs say together, on one screen unless all of it is asked for.
std::string fleet_text(const check::Findings& findings, Launcher launcher, bool all);
/// The same, as keys of the JSON document.
Json fleet_json(const check::Findings& findings, Launcher launcher);

}  // namespace collsim::report
