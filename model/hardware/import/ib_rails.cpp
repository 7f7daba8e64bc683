#include "model/hardware/import/ib_rails.hpp"

#include <algorithm>
#include <functional>

#include "model/hardware/fabric.hpp"
#include "model/hardware/tree.hpp"

namespace collsim::inline hardware {

std::vector<std::string> name_ports(const Cluster& type) {
  const std::vector<int> rails = find_rails(type);
  const std::size_t prefix = type.nodes_per_machine > 1 ? host_prefix(0).size() : 0;
  std::vector<std::string> names(port_rates(type).size());
  for (const DeviceId port : type.machine.all<Port>()) {
    if (type.node_in_machine(port) == 0) names[rails[port]] = type.machine.devices[port].name.substr(prefix);
  }
  return names;
}

IbRails match_rails(const IbHosts& hosts, const Cluster& type) {
  const std::vector<std::string>& hcas = hosts.hca_names;
  std::vector<std::vector<IbLink>> links(hcas.size());
  for (const auto& host : hosts.hcas) {
    for (std::size_t place = 0; place < hcas.size(); ++place) {
      if (const std::optional<IbHca>& hca = host[place]) links[place].push_back(*hca);
    }
  }
  std::vector<Rate> rates;
  rates.reserve(links.size());
  for (const std::vector<IbLink>& peers : links) rates.push_back(usual_ib_rate(peers));

  IbRails rails;
  const std::vector<std::string> ports = name_ports(type);
  for (const std::string& port : ports) {
    const auto place = static_cast<int>(std::ranges::find(hcas, port) - hcas.begin());
    rails.places.push_back(place < std::ssize(hcas) ? std::optional(place) : std::nullopt);
  }
  const auto named = std::ssize(ports) - std::ranges::count(rails.places, std::optional<int>());
  rails.are_named = named > 0 && named == std::min(std::ssize(ports), std::ssize(hcas));
  if (!rails.are_named) {
    const Rate fastest = std::ranges::max(rates);
    const bool takes_all = hosts.are_hcas_stated || hcas.size() == ports.size();
    rails.places.clear();
    for (int place = 0; place < std::ssize(hcas); ++place) {
      if (takes_all || rates[place] == fastest) rails.places.emplace_back(place);
    }
    rails.places.resize(ports.size());
  }

  std::vector<IbLink> all;
  for (const std::optional<int>& place : rails.places) {
    if (place) all.insert(all.end(), links[*place].begin(), links[*place].end());
  }
  rails.usual = usual_ib_rate(all);
  // A rail is its own measure only if the topology says that its port is unlike the others.
  const std::vector<Rate> own = port_rates(type);
  const bool are_alike = std::ranges::adjacent_find(own, std::not_equal_to()) == own.end();
  for (const std::optional<int>& place : rails.places)
    rails.healthy.push_back(place && !are_alike ? rates[*place] : rails.usual);
  return rails;
}

}  // namespace collsim::inline hardware
