#pragma once

#include "sim/study/explain/explain.hpp"
#include "sim/study/gain_range.hpp"
#include "tools/report/report.hpp"

// What the files that report an explanation share.

namespace collsim::report {

std::string explanation_to_text(const System& system, const Explanation& explanation);
/// The sections on rings, trees and the hops of the algorithm that runs.
std::string describe_routes(const System& system, const Routes& routes, Algorithm algorithm);
Json routes_to_json(const Routes& routes);
Time time_in(const Timing& timing, TimeUse use);

GainRange gain_range(const Explanation& explanation, const Remedy& change);

/// Indented, and broken into lines.
std::string paragraph(const std::string& text, std::size_t indent = 2);
/// Of up to twenty characters.
std::string bar(double share);
/// All but what comes of it.
Json change_to_json(const Remedy& change, const GainRange& range);
/// How the changes to one call, or to one step, are told.
struct ChangeWording {
  const TimeRange& before;
  std::function<GainRange(const Remedy&)> range;
  std::function<std::string(const Remedy&)> outcome;  // follows its time
  bool some_are_held_back = false;
};
std::string describe_changes(const std::vector<Remedy>& changes, const std::vector<std::string>& not_tried,
                             const ChangeWording& wording);
/// The rows of some of a document's lists, each under the name of its section.
Json sections_to_records(const Json& document, std::initializer_list<const char*> sections);

}  // namespace collsim::report
