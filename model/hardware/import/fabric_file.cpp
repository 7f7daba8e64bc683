#include "model/hardware/import/fabric_file.hpp"

#include <fmt/core.h>

#include "model/base/file_kinds.hpp"
#include "model/base/text_file.hpp"
#include "model/hardware/fabric.hpp"
#include "model/hardware/import/ib_dump.hpp"
#include "model/hardware/import/ib_fabric.hpp"
#include "model/hardware/import/slurm.hpp"

namespace collsim::inline hardware {

bool looks_like_fabric_file(std::string_view text) {
  return looks_like_ib_dump(text) || looks_like_slurm_topology(text);
}

std::unique_ptr<const FabricFile> read_fabric_file(const Value& fabric, Warnings& warnings) {
  const std::string path = fabric.at("file").as_path();
  const std::string text = read_text_file(path, fabric.at("file").where());
  if (looks_like_ib_dump(text)) return read_ib_fabric(text, fabric, warnings);
  if (looks_like_slurm_topology(text)) return std::make_unique<const SlurmTopology>(text, fabric, warnings);
  require_text(text, path);
  refuse_other_kind(text, path, FileRole::fabric);
  throw InputError(
      {path},
      "no line starts with SwitchName=, BlockName= or '- topology:', so this is not Slurm's "
      "topology.conf or topology.yaml, and none lists a port as ibnetdiscover or iblinkinfo does");
}

std::vector<TopologyAssumption> plug_into(const FabricFile& file, const Value& fabric, Cluster& cluster,
                                          Warnings& warnings) {
  if (cluster.nodes() > std::ssize(file.hosts()))
    throw InputError({fabric.at("file").as_path()},
                     fmt::format("the file lists {} hosts, and the topology has {} nodes",
                                 file.hosts().size(), cluster.nodes()));
  WrittenFabric written = file.write_out(fabric, cluster, warnings);
  written.inventory.hosts.assign(file.hosts().begin(), file.hosts().begin() + cluster.nodes());
  Value keys = fabric;
  keys.erase("file");
  keys.erase("topology");
  keys.put("switches", std::move(written.switches));
  cluster.fabric = std::make_shared<const Fabric>(keys, cluster, warnings, std::move(written.inventory));
  return std::move(written.assumed);
}

}  // namespace collsim::inline hardware
