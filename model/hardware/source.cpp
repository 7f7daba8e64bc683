#include "model/hardware/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "model/base/builtin.hpp"
#include "model/base/text_file.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/import/importers.hpp"
#include "model/hardware/keys.hpp"
#include "model/hardware/yaml_parts.hpp"

namespace collsim::inline hardware {
namespace {

constexpr int longest_chain = 8;

struct Presets {
  std::vector<std::string_view> names;
  std::vector<std::string_view> texts;

  Presets() {
    for (const BuiltinFile& file : builtin_files()) {
      if (file.name.find('/') != std::string_view::npos) continue;
      names.push_back(file.name.substr(0, file.name.rfind('.')));
      texts.push_back(file.text);
    }
  }
  Value parse(std::size_t index) const {
    return parse_yaml(texts[index], fmt::format("preset {}", names[index]));
  }
};

void check_topology_keys(const Value& topology) {
  check_format(topology, topology_format);
  check_keys(topology, topology_keys());
  if (const Value* network = topology.find("network")) check_keys(*network, network_keys());
}

/// Whether a key's new value is merged into its old one, which it otherwise replaces.
bool refines(std::string_view key, const Value& old, const Value& change) {
  if (key == "nvlink") return old.is_map() && is_rate_alone(change);
  if (key != "fabric") return key == "costs";
  // A fat tree and switches written out replace each other, and anything else changes what there is.
  if (!old.is_map() || !change.is_map()) return false;
  if (old.has("file")) return !change.has("nodes_per_leaf");
  return !change.has("file") && !change.has(old.has("switches") ? "nodes_per_leaf" : "switches");
}

/// An imported tree stays as it is, and only an imported file has gaps to fill.
void check_fits_source(const Value& entry, const TopologySource& source) {
  const std::string& key = entry.key();
  if (!source.sketch) {
    if (key == "like")
      entry.fail("this goes beside an imported 'file', whose gaps it fills; here, use 'preset'");
  } else if (key == "like" && source.sketch->origin == Sketch::Origin::dump) {
    entry.fail("a dump takes nothing from a preset");
  } else if (key == "sockets" || key == "numa_nodes" || key == "side_links" || key == "hosts" ||
             (key == "gpus" && !source.sketch->blueprint.hosts.empty())) {
    entry.fail(
        "an imported file fixes this; convert it with 'sim topo FILE --format yaml' and change the result");
  }
}

/// Makes way for a new tree, which says where its own NICs are. The network so far only supplies their
/// defaults.
void forget_layout(TopologySource& source) {
  for (const std::string_view key : {"gpus", "sockets", "numa_nodes", "side_links", "hosts"})
    source.keys.erase(key);
  for (const Value& change : source.network_changes) source.own_network.merge(change);
  source.network_changes.clear();
  source.own_network.erase("nics_per_node");
  source.own_network.erase("slot");
}

void lay_over(TopologySource& source, const Value& topology) {
  const bool has_tree = topology.has("numa_nodes") || topology.has("hosts");
  if (has_tree) forget_layout(source);
  // The base's description may no longer be true.
  if (topology.has("network") || topology.has("nodes_per_domain") ||
      std::ranges::any_of(inside_keys().keys, [&](const Key& key) { return topology.has(key.name); }))
    source.keys.erase("description");
  Value& keys = source.keys;
  if (topology.has("node_types")) {
    source.network_beside_types = topology.has("network") ? topology.at("network") : Value();
    source.network_over_types.clear();
  } else if (topology.has("network") && keys.has("node_types")) {
    source.network_over_types.push_back(topology.at("network"));
  }
  for (const Value& entry : topology.entries()) {
    const std::string& key = entry.key();
    check_fits_source(entry, source);
    const Value* old = keys.find(key);
    const Value change = key == "fabric" ? spell_out_fabric(entry) : entry;
    if (key == "network" && has_tree) {
      source.own_network.merge(entry);
    } else if (key == "network") {
      source.network_changes.push_back(entry);
    } else if (old != nullptr && (key == "gpu" || key == "cpu")) {
      keys.put(key, yaml_parts::refine_model(*old, entry));
    } else if (old != nullptr && refines(key, *old, change)) {
      keys.put(key, *old).merge(change);
    } else {
      keys.put(key, change);
    }
  }
}

/// Its comments may quote a log or a matrix, so that it would pass for one.
bool is_own_yaml(std::string_view text) {
  const auto first_keys = {"preset:", "file:", "topology:", "gpus:", "numa_nodes:", "hosts:"};
  const auto names_hardware = [&](std::string_view line) {
    return std::ranges::any_of(first_keys, [&](const char* key) { return line.starts_with(key); });
  };
  try {
    return std::ranges::any_of(split(text, '\n'), names_hardware) && parse_yaml(text, "").is_map();
  } catch (const InputError&) {
    return false;
  }
}

TopologySource load(const Value& topology, int depth);

/// A name given further down the chain describes something else.
TopologySource named(TopologySource source, std::string name, const Value& document) {
  source.name = std::move(name);
  if (!document.has("name")) source.keys.erase("name");
  return source;
}

TopologySource load_preset(const Value& name, int depth) {
  const Presets all;
  const std::size_t index = name.as_index(all.names);
  const Value document = all.parse(index);
  return named(load(document, depth + 1), std::string(all.names[index]), document);
}

TopologySource load_file(const Value& name, int depth) {
  const std::string path = name.as_path();
  const std::filesystem::path file(path);
  const std::string stem = (file.extension() == ".gz" ? file.stem() : file).stem().string();
  const std::string text = read_text_file(path, name.where());
  if (auto sketch = is_own_yaml(text) ? std::nullopt : import_topology(text, path)) {
    sketch->keys.belong_to(name.where().files);
    return load_topology_source(std::move(*sketch), stem, Value());
  }
  const Value document = parse_document(text, path, name.where(), FileRole::topology);
  if (!document.is_map()) {
    document.expected(
        "a topology: collsim's YAML, NCCL's XML, an NCCL_DEBUG=INFO log, the matrix of 'nvidia-smi topo -m' "
        "from the row of GPU0 on, Slurm's topology, or the output of ibnetdiscover or iblinkinfo");
  }
  if (!document.has("topology")) return named(load(document, depth + 1), stem, document);
  TopologySource source = load(document.at("topology"), depth + 1);
  source.scenario = document;
  return source;
}

TopologySource load_by_name(const Value& name, int depth) {
  const Presets all;
  if (find_name(name.as_text(), all.names)) return load_preset(name, depth);
  std::error_code ignored;
  if (name.as_text().find_first_of("./") == std::string::npos &&
      !std::filesystem::is_regular_file(name.as_path(), ignored)) {
    name.expected("a file or a preset: " + list_accepted(name.as_text(), all.names));
  }
  return load_file(name, depth);
}

TopologySource load(const Value& topology, int depth) {
  if (depth > longest_chain) {
    topology.fail(
        fmt::format("files name one another more than {} deep; does one name itself?", longest_chain));
  }
  if (topology.is_scalar()) return load_by_name(topology, depth);
  if (!topology.is_map()) topology.expected("a preset's name, a path, or keys with values");
  check_topology_keys(topology);

  const Value* preset = topology.find("preset");
  const Value* file = topology.find("file");
  if (preset != nullptr && file != nullptr) file->fail("'preset' is set too; keep one of the two");
  if (preset == nullptr && file == nullptr) {
    const Value* network = topology.find("network");
    TopologySource source{
        .name = "custom", .keys = topology, .own_network = network != nullptr ? *network : Value()};
    for (const Value& entry : topology.entries()) check_fits_source(entry, source);
    if (const Value* fabric = topology.find("fabric")) source.keys.put("fabric", spell_out_fabric(*fabric));
    return source;
  }
  TopologySource source = preset != nullptr ? load_preset(*preset, depth) : load_file(*file, depth);
  lay_over(source, topology);
  return source;
}

}  // namespace

TopologySource load_topology_source(const Value& topology) { return load(topology, 0); }

TopologySource load_topology_source(Sketch sketch, std::string name, const Value& changes) {
  TopologySource source{.name = std::move(name), .keys = sketch.keys};
  if (sketch.plugin_version)
    source.own_network.put("plugin_version",
                           {Value::Kind::scalar, sketch.where, to_string(*sketch.plugin_version)});
  source.sketch = std::make_shared<const Sketch>(std::move(sketch));
  check_topology_keys(changes);
  for (const char* key : {"preset", "file"}) {
    if (const Value* other = changes.find(key)) other->fail("the machine is given already");
  }
  lay_over(source, changes);
  return source;
}

bool is_overridden(const TopologySource& source, std::string_view key) {
  if (constexpr std::string_view prefix = "network."; key.starts_with(prefix)) {
    return std::ranges::any_of(source.network_changes, [&](const Value& change) {
      return change.find(key.substr(prefix.size())) != nullptr;
    });
  }
  const Value* stated = source.keys.find(key);
  if (stated == nullptr) return key == "pcie" && is_overridden(source, "pcie_gen");
  if (stated->where().file == source.sketch->where.file) return false;  // the sketch's own
  if (!stated->is_map()) return true;
  // A map may refine what is assumed, as `gpu: {gdr: false}` does, and leave the rest so.
  const auto names = {"model", "compute_capability", "vendor", "switch", "mesh", "pairs"};
  return std::ranges::any_of(names, [&](const char* name) { return stated->has(name); });
}

Value spell_out_fabric(const Value& fabric) {
  return fabric.is_scalar() && !is_none(fabric) ? map_with("file", fabric) : fabric;
}

TopologySource load_node_type(const Value& entry, const TopologySource& base, std::string_view network_kind) {
  check_keys(entry, node_type_keys());
  Value topology = entry;
  topology.erase("at");
  topology.erase("count");
  if (const Value* network = entry.find("network")) check_keys(*network, nic_keys());
  const bool names_source = entry.has("preset") || entry.has("file");
  TopologySource source = base;
  if (names_source || entry.has("numa_nodes") || entry.has("hosts")) {
    Value network = names_source ? base.network_beside_types : Value();
    network.put("kind", {Value::Kind::scalar, entry.where(), std::string(network_kind)});
    if (entry.has("network")) network.merge(entry.at("network"));
    topology.put("network", std::move(network));
    source = load(topology, 0);
  } else {
    lay_over(source, topology);
  }
  source.network_changes.insert(source.network_changes.end(), base.network_over_types.begin(),
                                base.network_over_types.end());
  return source;
}

Value map_with(const std::string& key, const Value& value) {
  Value map(Value::Kind::map, value.where());
  map.put(key, value);
  return map;
}

bool is_rate_alone(const Value& nvlink) {
  return nvlink.is_map() && nvlink.entries().size() == 1 && nvlink.has("rate");
}

bool is_none(const Value& value) { return value.is_scalar() && lower_case(value.as_text()) == "none"; }

std::vector<std::string_view> preset_names() { return Presets().names; }

std::vector<PresetInfo> presets() {
  const Presets all;
  std::vector<PresetInfo> infos;
  for (std::size_t index = 0; index < all.names.size(); ++index) {
    infos.push_back({std::string(all.names[index]), all.parse(index).at("description").as_text()});
  }
  std::ranges::sort(infos, {}, &PresetInfo::name);
  return infos;
}

}  // namespace collsim::inline hardware
