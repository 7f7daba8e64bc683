#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/base/parallel.hpp"
#include "model/base/unit_text.hpp"
#include "model/hardware/tree.hpp"
#include "model/hardware/wording.hpp"
#include "sim/reduce/bottleneck/bottleneck.hpp"
#include "sim/reduce/record_call.hpp"
#include "sim/timing/record/record.hpp"
#include "tools/report/page.hpp"
#include "tools/report/parts_report.hpp"
#include "tools/report/results.hpp"

namespace collsim::report {
namespace {

// What a reader can take in, and a browser draws at once.
constexpr std::size_t most_calls = 10;
constexpr std::size_t most_nodes = 32;
constexpr std::size_t most_leaves = 32;
constexpr int most_upper_switches = 16;
constexpr RecordLimits timeline_limits{
    .slices = 3000, .ranks = 8, .channels = 1, .counters = 3, .intervals = 120};

double rounded(double value) { return std::round(value * 1000) / 1000; }

/// The largest call of each collective, then that of each of its other algorithms and protocols.
std::vector<CallResult> choose_calls(std::vector<CallResult> results) {
  std::erase_if(results,
                [](const CallResult& result) { return !result.timing || result.call.size == Bytes(); });
  std::ranges::stable_sort(results, std::greater(),
                           [](const CallResult& result) { return result.call.size; });
  std::vector<CallResult> chosen;
  for (const bool by_choice : {false, true}) {
    for (const CallResult& result : results) {
      const auto stands_for_it = [&](const CallResult& other) {
        return other.call.collective == result.call.collective &&
               (!by_choice || (other.choice.algorithm == result.choice.algorithm &&
                               other.choice.protocol == result.choice.protocol));
      };
      if (chosen.size() < most_calls && std::ranges::none_of(chosen, stands_for_it)) chosen.push_back(result);
    }
  }
  return chosen;
}

Json machine_to_json(const Machine& machine) {
  // In the order of Device::part, and of LinkKind.
  constexpr std::array device_kinds{"gpu", "cpu", "switch", "nvswitch", "nic", "port"};
  constexpr std::array link_kinds{"nvlink", "pcie", "c2c", "cpu_link", "port", "internal"};
  const PciTree tree(machine);
  Json json{{"devices", Json::array()}, {"links", Json::array()}};
  for (DeviceId id = 0; id < std::ssize(machine.devices); ++id) {
    const Device& device = machine.devices[id];
    json["devices"].push_back({{"name", device.name},
                               {"kind", device_kinds.at(device.part.index())},
                               {"host", device.host},
                               {"about", describe_device(device)},
                               {"children", tree.children(id)}});
  }
  for (const Link& link : machine.links) {
    const bool down = link.kind == LinkKind::port && !machine.devices[link.a].as<Port>().up;
    json["links"].push_back({{"kind", link_kinds.at(static_cast<std::size_t>(link.kind))},
                             {"a", link.a},
                             {"b", link.b},
                             {"about", describe_link(link)},
                             {"health", down ? 0 : link.health}});
  }
  return json;
}

/// The part of a cluster that is drawn: some of the job's machines, and the switches above them.
class Excerpt {
 public:
  /// Takes first the machines that have the busiest links.
  Excerpt(const System& system, const std::vector<CallRecord>& records)
      : system_(system), cluster_(system.cluster()), allocations_(allocate(cluster_, system.job())) {
    if (cluster_.fabric)
      pooled_ = cluster_.fabric->routing() == Routing::adaptive || has_many_upper_switches();
    for (const CallRecord& record : records) {
      for (const LinkLoad& link : record.links) {
        if (link.machine) take(*link.machine);
      }
    }
    for (const Allocation& allocation : allocations_) {
      for (int i = 0; i < allocation.machines && !is_full(); ++i) take(allocation.machine + i);
    }
    if (cluster_.fabric) climb();
  }

  Json to_json() const {
    Json json{{"noun", cluster_.nodes_per_machine > 1 ? "domain" : "node"}, {"types", Json::object()}};
    int in_job = 0;
    for (const Allocation& allocation : allocations_) in_job += allocation.machines;
    json["machines_in_job"] = cluster_.loopback ? 1 : in_job;
    for (const auto& [machine, cables] : machines_) {
      const std::string type = std::to_string(cluster_.type_of(machine));
      if (!json["types"].contains(type)) json["types"][type] = machine_to_json(cluster_.machine_at(machine));
      json["machines"].push_back(
          {{"number", machine}, {"type", type}, {"gpus", gpus_of(machine)}, {"cables", cables}});
    }
    if (cluster_.fabric) json["fabric"] = fabric_to_json();
    json["tiers"] = tiers_to_json(count_parts(cluster_));
    return json;
  }

  /// Where a loaded link is in the drawing, or null.
  Json place_of(const LinkLoad& load) const {
    if (load.machine) {
      if (!machines_.contains(*load.machine)) return {};
      return fmt::format("{}:{}{}", *load.machine, load.crossing.link, load.crossing.forward ? '>' : '<');
    }
    const SwitchId from = box_of(load.fabric.value().from);
    const SwitchId to = box_of(load.fabric.value().to);
    return tiers_.contains(from) && tiers_.contains(to) ? Json(fmt::format("{}>{}", from, to)) : Json();
  }

  /// How many tiers of switches lie below a link of the network.
  std::optional<int> level_of(const LinkLoad& load) const {
    if (load.fabric) return 1 + std::min(heights_[load.fabric->from], heights_[load.fabric->to]);
    return load.kind == Limit::nic ? std::optional(0) : std::nullopt;
  }

 private:
  const Switches& switches() const { return cluster_.fabric->switches(); }
  SwitchId box_of(SwitchId id) const { return pooled_ ? switches().pool_of(id) : id; }

  bool has_many_upper_switches() const {
    int upper = 0;
    for (SwitchId id = 0; id < switches().count(); ++id) upper += switches().is_leaf(id) ? 0 : 1;
    return upper > most_upper_switches;
  }

  bool is_full() const {
    return machines_.size() >= (cluster_.loopback ? 1 : most_nodes) || tiers_.size() >= most_leaves;
  }

  void take(int machine) {
    if (is_full() || machines_.contains(machine)) return;
    auto& cables = machines_[machine];
    if (!cluster_.fabric) return;
    const Cluster& type = cluster_.type(cluster_.type_of(machine));
    for (LinkId id = 0; id < std::ssize(type.machine.links); ++id) {
      const Link& link = type.machine.links[id];
      if (link.kind != LinkKind::port) continue;
      const int node = machine * cluster_.nodes_per_machine + type.node_in_machine(link.a);
      const std::optional<SwitchId> leaf = switches().leaf_of({node, system_.rail_of(machine, link.a)});
      if (!leaf) continue;
      cables.emplace_back(id, box_of(*leaf));
      tiers_[box_of(*leaf)] = 0;
    }
  }

  /// Adds the switches above the leaves, and not those that only lead down to other leaves.
  void climb() {
    std::vector<int>& height = heights_;
    height.assign(switches().count(), -1);
    std::vector<SwitchId> order;
    for (SwitchId id = 0; id < switches().count(); ++id) {
      if (!switches().is_leaf(id)) continue;
      height[id] = 0;
      order.push_back(id);
    }
    for (std::size_t next = 0; next < order.size(); ++next) {
      const SwitchId id = order[next];
      const bool drawn = tiers_.contains(box_of(id));
      for (const Trunk& trunk : switches().trunks(id)) {
        if (height[trunk.to] < 0) {
          height[trunk.to] = height[id] + 1;
          order.push_back(trunk.to);
        }
        if (drawn && height[trunk.to] > height[id]) tiers_.emplace(box_of(trunk.to), height[trunk.to]);
      }
    }
  }

  std::vector<DeviceId> gpus_of(int machine) const {
    for (const Allocation& allocation : allocations_) {
      if (machine >= allocation.machine && machine < allocation.machine + allocation.machines)
        return allocation.gpus;
    }
    return {};
  }

  Json fabric_to_json() const {
    Json json{{"switches", Json::array()}, {"trunks", Json::array()}};
    for (const auto& [id, tier] : tiers_) {
      json["switches"].push_back(
          {{"id", id}, {"tier", tier}, {"name", pooled_ ? switches().pool_name(id) : switches().name(id)}});
    }
    std::map<std::pair<SwitchId, SwitchId>, std::map<Rate, int>> trunks;
    for (SwitchId id = 0; id < switches().count(); ++id) {
      if (!tiers_.contains(box_of(id))) continue;
      for (const Trunk& trunk : switches().trunks(id)) {
        if (box_of(id) < box_of(trunk.to) && tiers_.contains(box_of(trunk.to)))
          trunks[{box_of(id), box_of(trunk.to)}][trunk.rate] += trunk.links;
      }
    }
    for (const auto& [ends, by_rate] : trunks) {
      std::string about;
      for (const auto& [rate, links] : by_rate)
        about += fmt::format("{}{} x {}", about.empty() ? "" : ", ", links, to_bit_string(rate));
      json["trunks"].push_back({{"a", ends.first}, {"b", ends.second}, {"about", about}});
    }
    return json;
  }

  const System& system_;
  const Cluster& cluster_;
  std::vector<Allocation> allocations_;
  bool pooled_ = false;
  std::map<int, std::vector<std::pair<LinkId, SwitchId>>> machines_;  // each port's cable, and its leaf
  std::map<SwitchId, int> tiers_;                                     // leaves are 0
  std::vector<int> heights_;                                          // the same of every switch
};

Json load_to_json(const LinkLoad& load) {
  return {{"name", load.name},
          {"busy", rounded(load.utilisation)},
          {"bytes", load.bytes.count()},
          {"GBps", load.rate.gigabytes()},
          {"capacity_GBps", load.capacity.gigabytes()}};
}

Json timeline_to_json(const Timeline& timeline) {
  Json slices = Json::array();
  for (const Slice& slice : timeline.slices) {
    slices.push_back({slice.rank, slice.channel, slice.lane, rounded(slice.start.us()),
                      rounded(slice.end.us()), slice.bytes.count(), slice.action, name(slice.limit),
                      name(slice.wait), rounded(slice.waited.us())});
  }
  Json messages = Json::array();
  for (const SliceMessage& message : timeline.messages)
    messages.push_back({message.from, message.to, message.transport});
  Json counters = Json::array();
  for (const LinkCounter& counter : timeline.counters) {
    std::vector<double> busy = counter.utilisation;
    std::ranges::transform(busy, busy.begin(), rounded);
    counters.push_back({{"name", counter.name}, {"busy", busy}});
  }
  return {{"slices", slices},     {"messages", messages},        {"interval_us", timeline.interval.us()},
          {"counters", counters}, {"end_us", timeline.end.us()}, {"notes", timeline.notes}};
}

Json record_to_json(const CallRecord& record, const Excerpt& excerpt) {
  Json json{{"loads", Json::object()}, {"busiest", Json::array()}, {"by_level", Json::object()}};
  std::set<Limit> kinds;
  // The busiest come first, and so stand for the parallel links that share their place.
  for (const LinkLoad& load : record.links) {
    const Json place = excerpt.place_of(load);
    if (!place.is_null()) json["loads"].emplace(place.get<std::string>(), load_to_json(load));
    if (const auto level = excerpt.level_of(load))
      json["by_level"].emplace(std::to_string(*level), load_to_json(load));
    if (kinds.insert(load.kind).second) {
      json["busiest"].emplace_back(load_to_json(load))["kind"] = name(load.kind);
    }
  }
  if (record.links_note) json["links_note"] = *record.links_note;
  json["timeline"] = timeline_to_json(record.timeline);
  return json;
}

}  // namespace

Json system_to_json(const System& system, const std::vector<CallResult>& results, const RunOptions& options) {
  std::vector<CallResult> chosen = choose_calls(results);
  if (options.announce) {
    Forecast recording;
    for (const CallResult& result : chosen)
      recording += forecast_calls(system, {&result.call, 1}, options.exact);
    options.announce(recording.times(1.0 / recording.seeds), "collectives");
  }
  find_bottlenecks(system, chosen, options);
  std::vector<CallRecord> records(chosen.size());
  parallel_for(chosen.size(), options.jobs,
               [&](std::size_t i) { records[i] = record_call(system, chosen[i], timeline_limits, options); });
  const Excerpt excerpt(system, records);
  Json json = excerpt.to_json();
  json["calls"] = results_to_json(chosen, system.layout().ranks());
  for (std::size_t i = 0; i < records.size(); ++i)
    json["calls"][i].update(record_to_json(records[i], excerpt));
  return json;
}

}  // namespace collsim::report
