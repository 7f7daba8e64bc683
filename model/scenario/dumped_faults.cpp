#include "model/scenario/dumped_faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/scenario/keys.hpp"

namespace collsim::inline scenario {

std::vector<Fault> read_all_faults(const Value& document, const Scenario& scenario) {
  std::vector<Fault> all;
  if (const Value* own = document.find("faults")) {
    if (std::ssize(own->items()) > most_faults)
      own->fail(fmt::format("this list is past the limit of {} faults; one entry can name many nodes",
                            most_faults));
    all = read_faults(*own, scenario);
  }
  const Fabric* fabric = scenario.cluster.fabric.get();
  if (fabric == nullptr || !fabric->defects_are_faults() || fabric->defects().empty()) return all;
  const std::set<int> nodes(scenario.job.nodes.begin(), scenario.job.nodes.end());
  for (const FabricDefect& defect : fabric->defects()) {
    if (defect.port && !nodes.empty() && !nodes.contains(defect.port->node)) continue;
    if (std::ssize(all) == most_faults) {
      throw InputError(
          {defect.fault.where().file},
          fmt::format("the dump's defects are past the limit of {} faults; `sim topo` lists them, "
                      "and 'topology.fabric.defects: false' takes them as mended",
                      most_faults));
    }
    Fault fault = std::move(read_faults(defect.fault, scenario).front());
    fault.index = static_cast<int>(all.size());
    fault.name = defect.sentence;
    all.push_back(std::move(fault));
  }
  return all;
}

const FabricDefect* defect_behind(const Fault& fault, const Scenario& scenario) {
  if (!scenario.cluster.fabric) return nullptr;
  const std::vector<FabricDefect>& defects = scenario.cluster.fabric->defects();
  const auto found = std::ranges::find_if(defects, [&](const FabricDefect& defect) {
    const Location& where = defect.fault.where();
    return where.line == fault.where.line && where.key == fault.where.key && where.file == fault.where.file;
  });
  return found != defects.end() ? &*found : nullptr;
}

}  // namespace collsim::inline scenario
