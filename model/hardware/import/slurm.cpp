#include "model/hardware/import/slurm.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "model/base/hostlist.hpp"
#include "model/base/log_lines.hpp"
#include "model/base/unit_text.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/switches.hpp"

namespace collsim::inline hardware {
namespace {

constexpr std::size_t most_hosts = 1 << 20;
constexpr std::size_t most_listed_switches = 1 << 16;

/// A switch or a block as Slurm writes it, with host lists that are not yet expanded.
struct SlurmRecord {
  std::string name;
  Location where;
  bool is_block = false;
  Value nodes;  // null if it lists none
  Value switches;
};

/// The lines without comments, each with its number. A backslash joins the next line.
std::vector<std::pair<int, std::string>> logical_lines(std::string_view text) {
  std::vector<std::pair<int, std::string>> lines;
  int number = 0;
  bool continues = false;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    line = trim(line.substr(0, line.find('#')));
    if (!continues && line.empty()) continue;
    if (!continues) lines.emplace_back(number, "");
    continues = line.ends_with('\\');
    lines.back().second += line.substr(0, line.size() - (continues ? 1 : 0));
  }
  return lines;
}

/// The Key=value pairs of a line, under the keys' proper spelling.
Value parse_pairs(std::string_view line, const Location& where) {
  // Only scontrol prints those from Level on.
  static constexpr auto keys =
      std::to_array<std::string_view>({"SwitchName", "BlockName", "Nodes", "Switches", "LinkSpeed",
                                       "BlockSizes", "Level", "BlockIndex", "BlockSize", "AggregatedBlock"});
  Value pairs(Value::Kind::map, where);
  while (!line.empty()) {
    const std::size_t equals = line.find('=');
    const Value key(Value::Kind::scalar, where, std::string(trim(line.substr(0, equals))));
    if (equals == std::string_view::npos) key.expected("Key=value, as in SwitchName=leaf1 Nodes=gpu[01-16]");
    const std::string name(keys.at(key.as_index(keys)));
    line = trim(line.substr(equals + 1));
    std::string text(line.substr(0, line.find_first_of(" \t")));
    line = trim(line.substr(text.size()));
    std::erase(text, '"');
    if (pairs.has(name)) key.fail(name + " is set twice in this line");
    pairs.put(name, {Value::Kind::scalar, {where.file, where.line, name}, text});
  }
  return pairs;
}

bool has_slurm_lines(std::string_view text) {
  return std::ranges::any_of(split(text, '\n'), [](std::string_view line) {
    const std::size_t equals = line.find('=');
    const std::string key = equals < 16 ? lower_case(trim(line.substr(0, equals))) : "";
    return key == "switchname" || key == "blockname";
  });
}

/// A list whose items have the key `topology`.
bool is_slurm_yaml(std::string_view text) {
  bool is_list = false;
  for (std::string_view line : split(text, '\n')) {
    if (line.empty() || line.starts_with('#') || line.starts_with('%') || line == "---") continue;
    if (line == "-" || line.starts_with("- ")) {
      is_list = true;
      line = trim(line.substr(1));
    }
    if (!is_list || line.starts_with("topology:") || line.starts_with("{topology:")) return is_list;
  }
  return false;
}

Value host_list(const Value& record, std::string_view key) {
  const Value* list = record.find(key);
  return list == nullptr || (list->is_scalar() && list->as_text() == "(null)") ? Value() : *list;
}

std::vector<SlurmRecord> read_conf_records(std::string_view text, const std::string& path,
                                           Warnings& warnings) {
  std::vector<SlurmRecord> records;
  for (const auto& [number, line] : logical_lines(text)) {
    // A copy from a terminal has the command and the next prompt too.
    if (line.find("scontrol ") != std::string::npos || line.ends_with('$')) continue;
    const Value pairs = parse_pairs(line, {path, number});
    const bool is_for_scheduling =
        pairs.has("AggregatedBlock") || (pairs.has("BlockSizes") && pairs.entries().size() == 1);
    if (is_for_scheduling) continue;
    const bool is_block = pairs.has("BlockName");
    SlurmRecord& record = records.emplace_back(
        SlurmRecord{pairs.at(is_block ? "BlockName" : "SwitchName").as_text(), pairs.where(), is_block,
                    host_list(pairs, "Nodes"), host_list(pairs, "Switches")});
    // scontrol gives every switch a LinkSpeed, and all the hosts below it.
    const bool is_printed = pairs.has("Level");
    if (is_printed && !record.switches.is_null()) record.nodes = Value();
    if (const Value* speed = pairs.find("LinkSpeed");
        speed != nullptr && (!is_printed || speed->as_text() != "1"))
      warnings.add({path},
                   "LinkSpeed has no unit, and Slurm does not use it either; set topology.fabric.speed");
  }
  return records;
}

bool is_flagged(const Value& topology, std::string_view key) {
  const Value* flag = topology.find(key);
  return flag != nullptr && (!flag->is_scalar() || flag->as_bool());
}

const Value& choose_topology(const Value& topologies, const Value* name,
                             std::vector<TopologyAssumption>& assumed) {
  const std::span<const Value> all = topologies.items();
  std::vector<std::string_view> names;
  for (const Value& one : all) names.emplace_back(one.at("topology").as_text());
  if (name != nullptr) {
    const auto exact = std::ranges::find(names, name->as_text());
    return all[exact != names.end() ? exact - names.begin() : name->as_index(names)];
  }
  // A flat topology only says that the scheduler ignores the switches, which another may still describe.
  const Value& chosen = *std::ranges::max_element(all, {}, [](const Value& one) {
    return std::pair(!is_flagged(one, "flat"), is_flagged(one, "cluster_default"));
  });
  if (all.size() > 1) {
    assumed.push_back(
        {"fabric.topology", chosen.at("topology").as_text(),
         fmt::format("as the {} of the file's topologies: {}",
                     is_flagged(chosen, "cluster_default") ? "default" : "first with switches or blocks",
                     fmt::join(names, ", "))});
  }
  return chosen;
}

std::vector<SlurmRecord> read_yaml_records(const Value& topology) {
  topology.allow_keys({"topology", "cluster_default", "tree", "block", "flat"});
  std::vector<SlurmRecord> records;
  if (is_flagged(topology, "flat")) return records;
  const bool is_block = topology.has("block");
  if (is_block == (topology.has("tree"))) topology.fail("give one of 'tree', 'block' and 'flat'");
  const std::string_view kind = is_block ? "block" : "switch";
  const Value& list = is_block ? topology.at("block").at("blocks") : topology.at("tree").at("switches");
  if (list.items().empty()) list.fail("the list is empty");
  for (const Value& item : list.items()) {
    item.allow_keys({kind, "nodes", "children"});
    records.push_back({item.at(kind).as_text(), item.where(), is_block, host_list(item, "nodes"),
                       host_list(item, "children")});
  }
  return records;
}

/// Reads the topology.conf, topology.yaml or output of `scontrol show topology` that a fabric's `file` names.
/// Of several topologies, it takes the one that the fabric's `topology` names. A flat one has no records.
std::vector<SlurmRecord> read_slurm_records(std::string_view text, const Value& fabric,
                                            std::vector<TopologyAssumption>& assumed, Warnings& warnings) {
  const std::string path = fabric.at("file").as_path();
  const Value* name = fabric.find("topology");
  if (is_slurm_yaml(text)) return read_yaml_records(choose_topology(parse_yaml(text, path), name, assumed));
  if (name != nullptr) name->fail("only Slurm's topology.yaml has topologies to choose among");
  std::vector<SlurmRecord> records = read_conf_records(text, path, warnings);
  if (records.empty()) throw InputError({path}, "no switch or block has Nodes=");
  return records;
}

/// YAML may give a list of host lists. `left` is how many more names the file may have.
Words expand_slurm_names(const Value& lists, std::size_t& left) {
  Words names;
  if (lists.is_null()) return names;
  for (const Value& list : lists.items()) {
    for (std::string& name : expand_hostlist(list.as_text(), left, list.where())) {
      names.push_back(std::move(name));
      --left;
    }
  }
  return names;
}

Words listed_by(const Value& entry) {
  Words names;
  if (const Value* below = entry.find("switches")) {
    for (const Value& item : below->is_map() ? below->entries() : below->items())
      names.push_back(below->is_map() ? item.key() : item.as_text());
  }
  return names;
}

/// The switches that no other lists, if nothing joins them: they are several, with none below in common.
std::optional<Value> find_loose_tops(const Value& switches) {
  std::set<std::string> listed;
  for (const Value& entry : switches.entries()) {
    for (std::string& name : listed_by(entry)) listed.insert(std::move(name));
  }
  Value tops(Value::Kind::list, switches.where());
  std::set<std::string> below_tops;
  for (const Value& entry : switches.entries()) {
    if (listed.contains(entry.key())) continue;
    tops.append({Value::Kind::scalar, entry.where(), entry.key()});
    for (std::string& name : listed_by(entry)) {
      if (!below_tops.insert(std::move(name)).second) return std::nullopt;
    }
  }
  return tops.items().size() > 1 ? std::optional(tops) : std::nullopt;
}

}  // namespace

bool looks_like_slurm_topology(std::string_view text) { return has_slurm_lines(text) || is_slurm_yaml(text); }

SlurmTopology::SlurmTopology(std::string_view text, const Value& fabric, Warnings& warnings)
    : where_{fabric.at("file").as_path()} {
  std::set<std::string> names;
  std::set<std::string> placed;
  std::size_t hosts_left = most_hosts;
  std::size_t switches_left = most_listed_switches;
  for (const SlurmRecord& record : read_slurm_records(text, fabric, assumed_, warnings)) {
    Entry entry{record.name,
                record.where,
                record.is_block,
                static_cast<int>(hosts_.size()),
                0,
                expand_slurm_names(record.switches, switches_left)};
    if (entry.name.empty()) throw InputError(entry.where, "the name is empty");
    if (!names.insert(entry.name).second)
      throw InputError(entry.where, quote(entry.name) + " is defined twice");
    if (names.size() >= most_graph_switches)
      throw InputError(entry.where,
                       fmt::format("the file is past the limit of {} switches", most_graph_switches - 1));
    Words repeated;
    for (std::string& host : expand_slurm_names(record.nodes, hosts_left))
      (placed.insert(host).second ? hosts_ : repeated).push_back(std::move(host));
    if (!repeated.empty())
      warnings.add(entry.where,
                   quote(to_hostlist(repeated)) + " is listed again; a host stays on its first switch");
    entry.hosts = static_cast<int>(hosts_.size()) - entry.first_host;
    entries_.push_back(std::move(entry));
  }
  if (entries_.empty()) {
    warnings.add(where_,
                 "a flat topology names no switch or host, so topology.fabric is not used: every node is on "
                 "one switch");
  } else if (hosts_.empty()) {
    throw InputError(where_, "no switch or block has Nodes=");
  }
}

void SlurmTopology::check_blocks(const Cluster& cluster, Warnings& warnings) const {
  const int domain = cluster.nodes_per_domain;
  const auto odd = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.is_block && entry.first_host < cluster.nodes() && domain > 1 && entry.hosts != domain;
  });
  if (odd == entries_.end()) return;
  warnings.add(odd->where,
               fmt::format("this block has {} hosts, but every {} nodes in a row are taken as one NVLink "
                           "domain; set topology.nodes_per_domain",
                           odd->hosts, domain));
}

WrittenFabric SlurmTopology::write_out(const Value& fabric, const Cluster& cluster,
                                       Warnings& warnings) const {
  check_blocks(cluster, warnings);
  std::vector<TopologyAssumption> assumed = assumed_;
  Value switches(Value::Kind::map, where_);
  for (const Entry& entry : entries_) {
    Value& keys = switches.put(entry.name, Value(Value::Kind::map, entry.where));
    if (const int end = std::min(entry.first_host + entry.hosts, cluster.nodes()); end > entry.first_host)
      keys.put("nodes", {Value::Kind::scalar, entry.where, fmt::format("{}-{}", entry.first_host, end - 1)});
    if (entry.switches.empty()) continue;
    Value& below = keys.put("switches", Value(Value::Kind::list, entry.where));
    for (const std::string& name : entry.switches) below.append({Value::Kind::scalar, entry.where, name});
  }
  if (const Value* changes = fabric.find("switches")) switches.merge(*changes);
  if (const std::optional<Value> tops = find_loose_tops(switches)) {
    std::string name = "root";
    while (switches.has(name)) name += "_";
    Value& root = switches.put(name, Value(Value::Kind::map, where_));
    root.put("switches", *tops);
    assumed.push_back({"fabric.switches." + name, to_flow_yaml(root), "as nothing in the file joins these"});
  }
  if (!fabric.has("oversubscription"))
    assumed.push_back(
        {"fabric.oversubscription", "1", "as Slurm's file does not count the links between switches"});
  if (!fabric.has("speed"))
    assumed.push_back(
        {"fabric.speed", to_bit_string(survey_ports(cluster).fastest), "like the fastest port"});
  return {std::move(switches), {}, std::move(assumed)};
}

}  // namespace collsim::inline hardware
