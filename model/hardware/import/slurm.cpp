#include "model/hardware/import/slurm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "model/base/hostlist.hpp"
#include "model/base/log_lines.hpp"
#include "model/base/unit_text.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/import/slurm_file.hpp"
#include "model/hardware/switches.hpp"

namespace collsim::inline hardware {
namespace {

constexpr std::size_t most_hosts = 1 << 20;
constexpr std::size_t most_listed_switches = 1 << 16;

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

SlurmTopology::SlurmTopology(const Value& fabric, Warnings& warnings) : where_{fabric.at("file").as_path()} {
  std::set<std::string> names;
  std::set<std::string> placed;
  std::size_t hosts_left = most_hosts;
  std::size_t switches_left = most_listed_switches;
  for (const SlurmRecord& record : read_slurm_records(fabric, assumed_, warnings)) {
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
  if (is_flat()) {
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

Value SlurmTopology::to_fabric(const Value& fabric, const Cluster& cluster,
                               std::vector<TopologyAssumption>& assumed, Warnings& warnings) const {
  if (cluster.nodes() > std::ssize(hosts_))
    throw InputError(where_, fmt::format("the file lists {} hosts, and the topology has {} nodes",
                                         hosts_.size(), cluster.nodes()));
  check_blocks(cluster, warnings);
  assumed = assumed_;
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
  written.erase("topology");
  written.put("switches", std::move(switches));
  return written;
}

}  // namespace collsim::inline hardware
