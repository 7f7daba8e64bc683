#pragma once

#include <string>
#include <vector>

#include "sim/study/sweep.hpp"

// A sweep's axes and points in words, for a reader who does not know the keys.

namespace collsim::report {

struct PlainAxis {
  std::string heading;               // "NICs a node"
  std::vector<std::string> cells;    // under that heading: "4"
  std::vector<std::string> phrases;  // that stand alone: "4 NICs a node"
};

PlainAxis in_plain_words(const Axis& axis);
/// Of each point: "4 NICs a node, 2:1 oversubscription". A name that the user gave stays as it is.
std::vector<std::string> plain_labels(const Sweep& sweep);

/// The keys that have a wording of their own. Any other is spelt out from its name and its declared type.
std::vector<std::string_view> worded_keys();

}  // namespace collsim::report
