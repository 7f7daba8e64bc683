#include "sim/study/topo.hpp"

namespace collsim::inline study {

Inspection inspect_topology(const Value& topology, const TopoOptions& options, Warnings& warnings) {
  Edits edits = options.set;
  for (Edit& edit : edits) {
    if (!edit.key.starts_with("topology.")) edit.key.insert(0, "topology.");
  }
  Value document(Value::Kind::map, {.files = topology.where().files});
  document.put("topology", topology);
  const Value changed = edited(document, edits).at("topology");
  Inspection inspection =
      inspect_cluster(options.detected ? load_topology_source(*options.detected, "detected", changed)
                                       : load_topology_source(changed),
                      changed.where(), warnings);
  if (inspection.obstacle.empty()) return inspection;
  if (options.must_be_simulable) throw InputError(inspection.obstacle);
  warnings.add(inspection.obstacle + ". Their PCIe tree is shown, without xGMI");
  return inspection;
}

}  // namespace collsim::inline study
