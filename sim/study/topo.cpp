#include "sim/study/topo.hpp"

#include "model/scenario/keys.hpp"

namespace collsim::inline study {

ShownTopology inspect_topology(const Value& given, const TopoOptions& options, Warnings& warnings) {
  Edits of_topology;
  Edits of_prices;
  for (Edit edit : options.set) {
    if (!sets_a_price(edit) && !edit.key.starts_with("topology.")) edit.key.insert(0, "topology.");
    (sets_a_price(edit) ? of_prices : of_topology).push_back(std::move(edit));
  }
  const bool is_scenario = given.is_map() && given.has("topology");
  Value document(Value::Kind::map, {.files = given.where().files});
  document.put("topology", is_scenario ? given.at("topology") : given);
  const Value changed = edited(document, of_topology).at("topology");
  TopologySource source = options.detected ? load_topology_source(*options.detected, "detected", changed)
                                           : load_topology_source(changed);
  const Value scenario = edited(is_scenario ? given : source.scenario, of_prices);
  check_keys(scenario, scenario_keys());
  ShownTopology shown{inspect_cluster(std::move(source), changed.where(), warnings)};
  shown.bill = make_bill(shown.cluster, scenario, warnings);
  if (shown.obstacle.empty()) return shown;
  if (options.must_be_simulable) throw InputError(shown.obstacle);
  warnings.add(shown.obstacle + ". Their PCIe tree is shown, without xGMI");
  return shown;
}

}  // namespace collsim::inline study
