#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/base/value.hpp"

namespace collsim::inline hardware {

struct Sketch;

/// A topology with its chain of `preset` and `file` keys followed to the end.
struct TopologySource {
  std::string name;                      // of the preset or file named first
  std::shared_ptr<const Sketch> sketch;  // the hardware, if it is imported
  Value keys;                            // of every link in the chain, merged; not for reading `network`
  Value own_network;                     // written with the hardware
  std::vector<Value> network_changes;
  /// Of those, the one written beside `node_types`, and the ones laid over it later.
  Value network_beside_types;
  std::vector<Value> network_over_types;
  Value scenario;  // the first file of the chain that is one, if any
};

TopologySource load_topology_source(const Value& topology);
/// An imported machine with a topology's keys laid over it.
TopologySource load_topology_source(Sketch sketch, std::string name, const Value& changes);
/// Whether a key, such as "network.speed", is laid over a source's sketch.
bool is_overridden(const TopologySource& source, std::string_view key);
/// The map that `fabric: <path>` is short for. Any other value stays as it is.
Value spell_out_fabric(const Value& fabric);
/// An entry of `node_types`: a topology of its own on a network of the given kind, or changes to `base`.
TopologySource load_node_type(const Value& entry, const TopologySource& base, std::string_view network_kind);
/// The map in which `key` has this value.
Value map_with(const std::string& key, const Value& value);
/// Whether an `nvlink` gives a rate and no wiring.
bool is_rate_alone(const Value& nvlink);
/// The word that takes an inherited setting away.
bool is_none(const Value& value);

struct PresetInfo {
  std::string name;
  std::string description;
};

std::vector<std::string_view> preset_names();
/// Sorted by name.
std::vector<PresetInfo> presets();

}  // namespace collsim::inline hardware
