#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/base/value.hpp"

namespace collsim::inline base {

/// A piece of YAML as it is written: an alias is one more reference to the node of its anchor.
struct YamlNode {
  Value::Kind kind;
  int line;
  std::string text;
  std::vector<int> children;  // indices of nodes; in a map, keys and values by turns
  bool touches_comma = false;
};

/// Why a text is no document that can be used.
struct YamlProblem {
  int line;  // 0 if no one line is to blame
  std::string message;
};

/// The nodes of a text's one document, the root first; none if it is empty. Throws YamlProblem.
std::vector<YamlNode> read_yaml_graph(std::string_view text);

}  // namespace collsim::inline base
