#include "model/topology/slurm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "model/input/hostlist.hpp"
#include "model/input/log_lines.hpp"
#include "model/input/text_file.hpp"
#include "model/input/yaml.hpp"
#include "model/topology/switches.hpp"
#include "model/units/text.hpp"

namespace collsim {
namespace {

constexpr std::size_t most_hosts = 1 << 20;
constexpr std::size_t most_listed_switches = 1 << 16;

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
  static constexpr std::array<std::string_view, 6> keys{"SwitchName", "BlockName", "Nodes",
                                                        "Switches",   "LinkSpeed", "BlockSizes"};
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

bool looks_like_slurm_topology(std::string_view text) {
  return std::ranges::any_of(split(text, '\n'), [](std::string_view line) {
    const std::size_t equals = line.find('=');
    const std::string key = equals < 16 ? lower_case(trim(line.substr(0, equals))) : "";
    return key == "switchname" || key == "blockname";
  });
}

SlurmTopology::SlurmTopology(const Value& file, Warnings& warnings) : where_{file.as_path()} {
  const std::string text = read_text_file(where_.file, file.where());
  if (!looks_like_slurm_topology(text)) {
    require_text(text, where_.file);
    throw InputError(where_,
                     "no line starts with SwitchName= or BlockName=, so this is not Slurm's topology.conf");
  }
  std::set<std::string> names;
  std::set<std::string> placed;
  std::size_t hosts_left = most_hosts;
  std::size_t switches_left = most_listed_switches;
  const auto expand = [](const Value* list, std::size_t& left) {
    auto listed = list != nullptr ? expand_hostlist(list->as_text(), left, list->where()) : Words();
    left -= listed.size();
    return listed;
  };
  for (const auto& [number, line] : logical_lines(text)) {
    const Value pairs = parse_pairs(line, {where_.file, number});
    if (pairs.find("BlockSizes") != nullptr && pairs.entries().size() == 1) continue;  // for scheduling only
    const bool is_block = pairs.find("BlockName") != nullptr;
    Entry entry{pairs.at(is_block ? "BlockName" : "SwitchName").as_text(),
                pairs.where(),
                is_block,
                static_cast<int>(hosts_.size()),
                0,
                expand(pairs.find("Switches"), switches_left)};
    if (entry.name.empty()) pairs.fail("the name is empty");
    if (!names.insert(entry.name).second) pairs.fail(quote(entry.name) + " is defined twice");
    if (names.size() >= most_graph_switches)
      pairs.fail(fmt::format("the file is past the limit of {} switches", most_graph_switches - 1));
    if (pairs.find("LinkSpeed") != nullptr)
      warnings.add(where_,
                   "LinkSpeed has no unit, and Slurm does not use it either; set topology.fabric.speed");
    Words repeated;
    for (std::string& host : expand(pairs.find("Nodes"), hosts_left))
      (placed.insert(host).second ? hosts_ : repeated).push_back(std::move(host));
    if (!repeated.empty())
      warnings.add(entry.where,
                   quote(to_hostlist(repeated)) + " is listed again; a host stays on its first switch");
    entry.hosts = static_cast<int>(hosts_.size()) - entry.first_host;
    entries_.push_back(std::move(entry));
  }
  if (hosts_.empty()) throw InputError(where_, "no switch or block has Nodes=");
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

Value SlurmTopology::to_fabric(const Value& fabric, const Cluster& cluster,
                               std::vector<TopologyAssumption>& assumed, Warnings& warnings) const {
  if (cluster.nodes() > std::ssize(hosts_))
    throw InputError(where_, fmt::format("the file lists {} hosts, and the topology has {} nodes",
                                         hosts_.size(), cluster.nodes()));
  check_blocks(cluster, warnings);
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
    while (switches.find(name) != nullptr) name += "_";
    Value& root = switches.put(name, Value(Value::Kind::map, where_));
    root.put("switches", *tops);
    assumed.push_back({"fabric.switches." + name, to_flow_yaml(root), "as nothing in the file joins these"});
  }
  if (fabric.find("oversubscription") == nullptr)
    assumed.push_back(
        {"fabric.oversubscription", "1", "as Slurm's file does not count the links between switches"});
  if (fabric.find("speed") == nullptr)
    assumed.push_back(
        {"fabric.speed", to_bit_string(survey_ports(cluster).fastest), "like the fastest port"});
  Value written = fabric;
  written.erase("file");
  written.put("switches", std::move(switches));
  return written;
}

}  // namespace collsim
