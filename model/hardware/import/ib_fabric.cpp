// Writes a dump out as healthy switches, and lists the links that fall short of those.

#include "model/hardware/import/ib_fabric.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "model/base/hostlist.hpp"
#include "model/base/ranges.hpp"
#include "model/base/unit_text.hpp"
#include "model/hardware/import/ib_rails.hpp"
#include "model/hardware/import/ib_trunks.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline hardware {
namespace {

Value scalar_at(const Location& where, std::string text) {
  return {Value::Kind::scalar, where, std::move(text)};
}

/// A share, so that the fault still holds when the topology is given other rates.
std::string as_percentage(Rate part, Rate whole) { return fmt::format("{:.6g}%", 100 * ratio(part, whole)); }

std::string describe_shortfall(const IbLink& link, Rate healthy) {
  return fmt::format("at {} ({} of {})", link.mode.name(), to_bit_string(link.mode.rate()),
                     to_bit_string(healthy));
}

class IbFabricWriter {
 public:
  IbFabricWriter(const IbDump& dump, const IbHosts& hosts, const Cluster& cluster, Warnings& warnings)
      : dump_(dump), hosts_(hosts), cluster_(cluster), warnings_(warnings), plugged_(dump.switches.size()) {
    for (int type = 0; type < cluster.type_count(); ++type) {
      rails_.push_back(match_rails(hosts, cluster.type(type)));
      port_names_.push_back(name_ports(cluster.type(type)));
    }
  }

  WrittenFabric run(const Value& fabric) && {
    written_.assumed = hosts_.assumed;
    name_rails();
    std::vector<bool> is_leaf(dump_.switches.size());
    for (const auto& host : hosts_.hcas) {
      const bool is_whole = std::ranges::all_of(host, [](const auto& hca) { return hca.has_value(); });
      for (const std::optional<IbHca>& hca : host) {
        if (hca) is_leaf[hca->leaf] = true;
        if (hca && is_whole) whole_host_on_.emplace(hca->leaf, &host);
      }
    }
    for (int node = 0; node < cluster_.nodes(); ++node) plug_in(node);
    write_switches(find_ib_trunks(dump_, is_leaf), fabric.has("speed"));
    if (const Value* changes = fabric.find("switches")) written_.switches.merge(*changes);
    warn_of_odd_links();
    return std::move(written_);
  }

 private:
  using Hcas = std::vector<std::optional<IbHca>>;

  void name_rails() {
    std::vector<std::string>& names = written_.inventory.hca_names;
    for (const std::optional<int>& place : rails_[0].places)
      names.push_back(place ? hosts_.hca_names[*place] : "");
    std::vector<std::string> used = names;
    std::erase(used, "");
    if (used.size() < names.size() && !rails_[0].are_named) {
      throw CannotRun({dump_.path},
                      fmt::format("the dump gives a host {} ({}), and the topology {}; set "
                                  "topology.network.nics_per_node or topology.fabric.hcas",
                                  count_of(static_cast<int>(used.size()), "HCA"), fmt::join(used, ", "),
                                  count_of(static_cast<int>(names.size()), "NIC")));
    }
    if (used.size() == hosts_.hca_names.size()) return;
    std::vector<std::string> others = hosts_.hca_names;
    std::erase_if(others, [&](const std::string& name) { return std::ranges::count(used, name) > 0; });
    written_.assumed.push_back({"fabric.hcas", fmt::format("{}", fmt::join(used, ",")),
                                fmt::format("for the topology's NICs, without {}", fmt::join(others, ", "))});
  }

  /// Where a missing HCA belongs: as on a host that shares a leaf with its own, or else on any host.
  int guess_leaf(const Hcas& host, int place) const {
    for (const std::optional<IbHca>& hca : host) {
      const auto peer = hca ? whole_host_on_.find(hca->leaf) : whole_host_on_.end();
      if (peer != whole_host_on_.end()) return (*peer->second)[place].value().leaf;
    }
    const auto has_it = [&](const Hcas& other) { return other[place].has_value(); };
    return (*std::ranges::find_if(hosts_.hcas, has_it))[place].value().leaf;
  }

  void plug_in(int node) {
    const int type = cluster_.type_of(node / cluster_.nodes_per_machine);
    const IbRails& rails = rails_[type];
    const Hcas& host = hosts_.hcas[node];
    for (int rail = 0; rail < std::ssize(rails.places); ++rail) {
      const std::optional<int> place = rails.places[rail];
      if (!place) continue;
      const std::optional<IbHca>& hca = host[*place];
      const int leaf = hca ? hca->leaf : guess_leaf(host, *place);
      plugged_[leaf][rail].push_back(node);
      if (hca && !falls_short(*hca, rails.healthy[rail])) continue;
      FabricDefect defect{.port = Endpoint{node, rail},
                          .host = hosts_.names[node],
                          .hca = hca ? hca->name : hosts_.hca_names[*place],
                          .switches = {dump_.switches[leaf]},
                          .rate = hca ? hca->mode.rate() : Rate(),
                          .healthy = rails.healthy[rail]};
      defect.sentence = fmt::format("{} of {} {}", defect.hca, defect.host,
                                    hca ? describe_shortfall(*hca, defect.healthy) : "down");
      const Location where{dump_.path, hca ? hca->line : 0, defect.host + " " + defect.hca};
      defect.fault = Value(Value::Kind::map, where);
      defect.fault.put("node", scalar_at(where, std::to_string(node)));
      defect.fault.put("nic", scalar_at(where, port_names_[type][rail]));
      defect.fault.put(hca ? "speed" : "down",
                       scalar_at(where, hca ? as_percentage(defect.rate, defect.healthy) : "true"));
      written_.inventory.defects.push_back(std::move(defect));
    }
  }

  /// Also notes a link that is unlike its peers in a way which no fault describes.
  bool falls_short(const IbLink& link, Rate healthy) {
    const Rate rate = link.mode.rate();
    if (rate != Rate() && rate < healthy) return true;
    if (rate == Rate()) {
      unrated_.push_back(link.line);
    } else if (link.best() > healthy) {
      (rate > healthy ? faster_ : held_back_).push_back(link.line);
    }
    return false;
  }

  /// A fault hits the first links of a trunk, so each slower group is taken from the one before it.
  void list_slow_links(int upper, const IbTrunk& trunk, Rate healthy) {
    std::vector<IbLink> slow;
    for (const IbLink& link : trunk.links) {
      if (falls_short(link, healthy)) slow.push_back(link);
    }
    Rate before = healthy;
    for (auto first = slow.begin(); first != slow.end();) {
      const Rate rate = first->mode.rate();
      const auto past =
          std::find_if(first, slow.end(), [&](const IbLink& link) { return link.mode.rate() != rate; });
      FabricDefect defect{.switches = {dump_.switches[trunk.to], dump_.switches[upper]},
                          .links = static_cast<int>(past - first),
                          .rate = rate,
                          .healthy = healthy};
      defect.sentence = fmt::format("{} between {} {}", count_of(defect.links, "link"),
                                    fmt::join(defect.switches, " and "), describe_shortfall(*first, healthy));
      const Location where{dump_.path, first->line};
      defect.fault = Value(Value::Kind::map, where);
      Value& ends = defect.fault.put("link", Value(Value::Kind::list, where));
      for (const std::string& name : defect.switches) ends.append(scalar_at(where, name));
      defect.fault.put("count", scalar_at(where, std::to_string(slow.end() - first)));
      defect.fault.put("speed", scalar_at(where, as_percentage(rate, before)));
      written_.inventory.defects.push_back(std::move(defect));
      before = rate;
      first = past;
    }
  }

  static std::string as_ranges(const std::vector<int>& numbers) {
    IndexRanges ranges;
    for (const int number : numbers) {
      if (ranges.empty() || ranges.back().last + 1 != number) ranges.push_back({number, number});
      ranges.back().last = number;
    }
    return to_string(ranges);
  }

  static void write_nodes(const std::map<int, std::vector<int>>& by_rail, Value& keys) {
    const Location where = keys.where();
    const std::vector<int>& first = by_rail.begin()->second;
    if (std::ranges::all_of(by_rail, [&](const auto& rail) { return rail.second == first; })) {
      std::vector<int> rails;
      rails.reserve(by_rail.size());
      for (const auto& [rail, nodes] : by_rail) rails.push_back(rail);
      keys.put("nodes", scalar_at(where, as_ranges(first)));
      keys.put("rails", scalar_at(where, as_ranges(rails)));
      return;
    }
    Value& map = keys.put("nodes_by_rail", Value(Value::Kind::map, where));
    for (const auto& [rail, nodes] : by_rail)
      map.put(std::to_string(rail), scalar_at(where, as_ranges(nodes)));
  }

  void write_switches(const std::vector<IbTieredSwitch>& switches, bool speed_is_stated) {
    const Location where{dump_.path};
    written_.switches = Value(Value::Kind::map, where);
    std::vector<std::string> unused;
    for (int id = 0; id < std::ssize(switches); ++id) {
      const IbTieredSwitch& one = switches[id];
      if (!one.tier) {
        unused.push_back(dump_.switches[id]);
        continue;
      }
      Value& keys = written_.switches.put(dump_.switches[id], Value(Value::Kind::map, where));
      if (!plugged_[id].empty()) write_nodes(plugged_[id], keys);
      if (one.below.empty()) continue;
      if (!speed_is_stated && one.healthy != Rate())
        keys.put("speed", scalar_at(where, to_bit_string(one.healthy)));
      Value& below = keys.put("switches", Value(Value::Kind::map, where));
      for (const IbTrunk& trunk : one.below) {
        below.put(dump_.switches[trunk.to], scalar_at(where, std::to_string(trunk.links.size())));
        list_slow_links(id, trunk, one.healthy);
      }
    }
    warn_of_thin_leaves(switches);
    std::vector<std::string> parts;
    if (!unused.empty())
      parts.push_back(to_hostlist(unused) + ", which no path between compute hosts crosses");
    if (dump_.idle_ports > 0) parts.push_back(count_of(dump_.idle_ports, "port") + " with no active link");
    if (parts.empty()) return;
    written_.assumed.push_back({"fabric.switches",
                                fmt::format("{} of the dump", written_.switches.entries().size()),
                                fmt::format("without {}", fmt::join(parts, "; ")), true});
  }

  /// A dump does not show where a link that is down would lead, so that can be no fault.
  void warn_of_thin_leaves(const std::vector<IbTieredSwitch>& switches) {
    std::map<int, std::size_t> uplinks;
    for (const IbTieredSwitch& one : switches) {
      for (const IbTrunk& trunk : one.below) {
        if (one.tier == 1 && switches[trunk.to].tier == 0) uplinks[trunk.to] += trunk.links.size();
      }
    }
    if (uplinks.empty()) return;
    std::map<std::size_t, int> leaves_with;
    for (const auto& [leaf, links] : uplinks) ++leaves_with[links];
    const auto standing = [](const auto& entry) { return std::pair(entry.second, entry.first); };
    const std::size_t usual = std::ranges::max_element(leaves_with, {}, standing)->first;
    std::vector<std::string> thin;
    for (const auto& [leaf, links] : uplinks) {
      if (links < usual) thin.push_back(fmt::format("{} has {}", quote(dump_.switches[leaf]), links));
    }
    if (thin.empty()) return;
    warnings_.add({dump_.path},
                  fmt::format("most leaves have {} links up, but {}; they are simulated so, with no fault",
                              usual, fmt::join(thin, ", ")));
  }

  void warn_of_odd_links() {
    const auto warn = [&](const std::vector<int>& lines, std::string_view oddity) {
      if (lines.empty()) return;
      warnings_.add({dump_.path, std::ranges::min(lines)},
                    fmt::format("the usual rate is taken for {} {}, from this line on",
                                count_of(static_cast<int>(lines.size()), "link"), oddity));
    };
    warn(unrated_, "whose width or speed the tool could not name");
    warn(faster_, "with a higher one");
    warn(held_back_, "that the tool says could be faster");
  }

  const IbDump& dump_;
  const IbHosts& hosts_;
  const Cluster& cluster_;
  Warnings& warnings_;
  std::vector<IbRails> rails_;                            // by type
  std::vector<std::vector<std::string>> port_names_;      // by type and rail
  std::vector<std::map<int, std::vector<int>>> plugged_;  // the nodes, by switch and rail
  std::map<int, const Hcas*> whole_host_on_;              // by leaf
  std::vector<int> unrated_, faster_, held_back_;         // the lines of such links
  WrittenFabric written_;
};

class IbFabric final : public FabricFile {
 public:
  IbFabric(IbDump dump, const Value& fabric)
      : dump_(std::move(dump)), hosts_(find_compute_hosts(dump_, fabric)) {}

  const std::vector<std::string>& hosts() const override { return hosts_.names; }

  std::vector<ShownNicKey> shown_nics(const Cluster& cluster) const override {
    const IbRails rails = match_rails(hosts_, cluster);
    const auto unmatched = std::ranges::count(rails.places, std::optional<int>());
    std::vector<ShownNicKey> shown{{"kind", "infiniband", cluster.network.kind == NetworkKind::infiniband},
                                   {"nics_per_node", std::to_string(std::ssize(rails.places) - unmatched),
                                    unmatched == 0 || rails.are_named}};
    if (rails.usual != Rate())
      shown.push_back(
          {"speed", to_bit_string(rails.usual), std::ranges::count(port_rates(cluster), rails.usual) > 0});
    return shown;
  }

  WrittenFabric write_out(const Value& fabric, const Cluster& cluster, Warnings& warnings) const override {
    return IbFabricWriter(dump_, hosts_, cluster, warnings).run(fabric);
  }

 private:
  IbDump dump_;
  IbHosts hosts_;
};

}  // namespace

std::unique_ptr<const FabricFile> read_ib_fabric(std::string_view text, const Value& fabric,
                                                 Warnings& warnings) {
  if (const Value* name = fabric.find("topology"))
    name->fail("only Slurm's topology.yaml has topologies to choose among");
  return std::make_unique<const IbFabric>(read_ib_dump(text, fabric.at("file").as_path(), warnings), fabric);
}

}  // namespace collsim::inline hardware
