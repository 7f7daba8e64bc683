#include "model/hardware/import/slurm_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "model/base/text_file.hpp"
#include "model/base/yaml.hpp"

namespace collsim::inline hardware {
namespace {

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
    if (pairs.find(name) != nullptr) key.fail(name + " is set twice in this line");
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
    const bool is_for_scheduling = pairs.find("AggregatedBlock") != nullptr ||
                                   (pairs.find("BlockSizes") != nullptr && pairs.entries().size() == 1);
    if (is_for_scheduling) continue;
    const bool is_block = pairs.find("BlockName") != nullptr;
    SlurmRecord& record = records.emplace_back(
        SlurmRecord{pairs.at(is_block ? "BlockName" : "SwitchName").as_text(), pairs.where(), is_block,
                    host_list(pairs, "Nodes"), host_list(pairs, "Switches")});
    // scontrol gives every switch a LinkSpeed, and all the hosts below it.
    const bool is_printed = pairs.find("Level") != nullptr;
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
  const bool is_block = topology.find("block") != nullptr;
  if (is_block == (topology.find("tree") != nullptr)) topology.fail("give one of 'tree', 'block' and 'flat'");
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

}  // namespace

bool looks_like_slurm_topology(std::string_view text) { return has_slurm_lines(text) || is_slurm_yaml(text); }

std::vector<SlurmRecord> read_slurm_records(const Value& fabric, std::vector<TopologyAssumption>& assumed,
                                            Warnings& warnings) {
  const std::string path = fabric.at("file").as_path();
  const std::string text = read_text_file(path, fabric.at("file").where());
  const Value* name = fabric.find("topology");
  if (is_slurm_yaml(text)) return read_yaml_records(choose_topology(parse_yaml(text, path), name, assumed));
  if (has_slurm_lines(text)) {
    if (name != nullptr) name->fail("only Slurm's topology.yaml has topologies to choose among");
    std::vector<SlurmRecord> records = read_conf_records(text, path, warnings);
    if (!records.empty()) return records;
  }
  require_text(text, path);
  refuse_other_kind(text, path, FileRole::fabric);
  throw InputError({path},
                   "no line starts with SwitchName=, BlockName= or '- topology:', so this is not Slurm's "
                   "topology.conf or topology.yaml");
}

}  // namespace collsim::inline hardware
