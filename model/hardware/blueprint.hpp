#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/hardware/cluster.hpp"

namespace collsim::inline hardware {

/// A link whose two ends follow from where it is stated.
struct Wire {
  LinkKind kind = LinkKind::internal;
  Rate rate = 5000_GBps;  // NCCL's figure for a link with no limit
  int lanes = 1;
  int generation = 0;

  static Wire pcie(int generation, int lanes);
};

using PartId = int;  // an index into Host::parts

/// A device in its place in a host's PCI tree.
struct Part {
  decltype(Device::part) what;
  std::optional<PartId> parent;  // none for a NUMA node, and for a part that was taken out
  Wire uplink;                   // to the parent; for a NUMA node, to each other one
  Location where;
  std::string name;  // empty for the default
  std::optional<Rate> c2c;

  template <class Kind>
  bool is() const {
    return std::holds_alternative<Kind>(what);
  }
  template <class Kind>
  Kind& as() {
    return std::get<Kind>(what);
  }
  template <class Kind>
  const Kind& as() const {
    return std::get<Kind>(what);
  }
};

struct Host {
  std::vector<Part> parts;
  std::vector<std::pair<PartId, PartId>> side_links;  // between PCIe switches

  PartId add(Part part);
  /// Parents before their children, without parts that were taken out and switches that lead nowhere.
  std::vector<PartId> tree_order() const;
  PartId numa_node_of(PartId part) const;

  template <class Kind>
  std::vector<PartId> all() const {
    std::vector<PartId> ids = tree_order();
    std::erase_if(ids, [&](PartId id) { return !parts[id].is<Kind>(); });
    return ids;
  }
};

/// The NVLinks between two GPUs, which are named by rank.
struct NvLinks {
  int rank;
  std::optional<int> peer;  // none for the NVSwitch
  int count;
};

/// A machine as every file format is read into it: easy to alter, and not yet checked.
struct Blueprint {
  static constexpr int most_hosts = 144;

  std::vector<Host> hosts;
  std::vector<NvLinks> nvlinks;
  std::optional<Rate> nvlink_rate;  // of one link, if not that of the GPUs' generation
  Network network;
  bool geforce = false;

  /// Of every host, in the order of its tree.
  template <class Kind>
  std::vector<Part*> parts() {
    std::vector<Part*> found;
    for (Host& host : hosts) {
      for (const PartId id : host.all<Kind>()) found.push_back(&host.parts[id]);
    }
    return found;
  }
  /// In rank order.
  std::vector<Gpu> gpus() const;
  int nvlinks_of(int rank) const;
  /// Makes the one host into an NVLink domain of so many.
  void repeat_host(int copies);
};

/// Reads a topology's hardware keys. NICs take from `network` whatever they do not state themselves.
Blueprint read_yaml_hardware(const Value& topology, const Value& network, Warnings& warnings);
/// Checks names and numbers, and lays out devices and links in an order that depends on the hardware alone.
Machine assemble(const Blueprint& blueprint);

}  // namespace collsim::inline hardware
