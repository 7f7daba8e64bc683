#pragma once

#include <string>

#include "model/hardware/blueprint.hpp"

namespace collsim::inline hardware {

/// A file of topologies/plugins, which must exist.
Value read_plugin_file(const std::string& name);
/// The vendors' network plugins that are compiled in: a map by name.
const Value& builtin_plugins();

bool has_plugins(NetworkKind kind);
/// The name of the plugin that a default install has on such hardware. Empty if it needs none.
std::string usual_plugin(const Blueprint& blueprint);
/// Reads `network.plugin`. Empty for `none`.
std::string read_plugin_name(const Value& value, NetworkKind kind);
/// Reads `network.plugin_version` as two or three numbers. Empty if it does not matter to the plugin.
std::string read_plugin_version(const Value& value, const std::string& plugin, Warnings& warnings);

}  // namespace collsim::inline hardware
