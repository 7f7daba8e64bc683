#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/hardware/fabric_inventory.hpp"
#include "model/hardware/import/sketch.hpp"

namespace collsim::inline hardware {

struct WrittenFabric {
  Value switches;  // as a fabric's key of that name takes them
  FabricInventory inventory;
  std::vector<TopologyAssumption> assumed;
};

/// What a file says of a key under `network`.
struct ShownNicKey {
  std::string key;
  std::string value;
  bool agrees;  // with the cluster
};

/// A file that describes the switches between named hosts.
class FabricFile {
 public:
  virtual ~FabricFile() = default;

  /// A host's place here is its node's number. Empty if the file describes no fabric after all.
  virtual const std::vector<std::string>& hosts() const = 0;
  virtual std::vector<ShownNicKey> shown_nics(const Cluster&) const { return {}; }
  /// For as many hosts as the cluster has nodes, and with the changes under the fabric's own `switches`.
  virtual WrittenFabric write_out(const Value& fabric, const Cluster& cluster, Warnings& warnings) const = 0;
};

bool looks_like_fabric_file(std::string_view text);
/// Reads the `file` of a topology's `fabric`, in whichever format its content shows.
std::unique_ptr<const FabricFile> read_fabric_file(const Value& fabric, Warnings& warnings);
/// Gives a cluster that is otherwise complete its fabric, and returns what that assumes.
std::vector<TopologyAssumption> plug_into(const FabricFile& file, const Value& fabric, Cluster& cluster,
                                          Warnings& warnings);

}  // namespace collsim::inline hardware
