#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/base/version.hpp"
#include "model/hardware/blueprint.hpp"

namespace collsim::inline hardware {

/// Something that an imported file does not say.
struct TopologyAssumption {
  std::string key;    // of a topology, which overrides it
  std::string value;  // as that key takes it
  std::string reason;
  /// A rate typical of a part that the file does name. It is listed, but worth no warning.
  bool minor = false;

  bool operator==(const TopologyAssumption&) const = default;
};

/// As a file describes them; empty where it does not.
struct FileCounts {
  std::optional<int> gpus;
  std::optional<int> nics;
  std::optional<int> numa_nodes;
  std::optional<int> nvlinks_per_gpu;
};

/// What a file that collsim did not write says of a machine, gaps and all.
struct Sketch {
  enum class Origin { dump, log, other };

  Location where;
  Origin origin = Origin::other;
  /// With no hosts if the file has no tree. A gap is a zero: a GPU's compute capability, a PCIe link's
  /// generation, a port's rate, and a NUMA node's memory rate or cores.
  Blueprint blueprint;
  bool states_nvlinks = false;
  bool states_gdr = false;  // of each port of the tree
  FileCounts counts;

  // These fill the gaps before the nearest preset does. Any that is a guess is also under `assumed`.
  std::string gpu;           // a product's or a model's name
  std::string cpu;           // a model's name
  std::string platform;      // a cloud's instance type, or its network plugin
  std::optional<int> cores;  // the physical ones of a NUMA node
  std::optional<NetworkKind> network;
  std::optional<bool> gdr;
  // And these stand in for a tree.
  int gpus = 8;
  std::optional<bool> nvswitch;
  std::vector<Part> ports;
  std::optional<Version> plugin_version;  // of the network plugin

  Value keys;  // of a topology: `nodes`, `nodes_per_domain`, `p2p` or `fabric`
  std::vector<TopologyAssumption> assumed;
  Warnings warnings;
  /// Why the machine can be shown but not simulated, if so.
  std::string obstacle;

  void set_key(const std::string& key, std::string text) {
    keys.put(key, {Value::Kind::scalar, {where.file, 0, key}, std::move(text)});
  }
  void withdraw(std::string_view key) {
    std::erase_if(assumed, [&](const TopologyAssumption& one) { return one.key == key; });
  }
  void guess_gpu(const std::string& model, std::string reason) {
    gpu = model;
    withdraw("gpu");
    assumed.push_back({"gpu", model, std::move(reason)});
  }
  void guess_network(NetworkKind kind, std::string reason);
};

/// A PCIe link that a file does not describe.
inline constexpr Wire unknown_pcie{LinkKind::pcie, Rate(), 16, 0};

/// The GPU that most machines have whose GPUs have so many NVLinks.
std::string usual_gpu(int nvlinks);
/// A topology's `nvlink`, as one would write it.
std::string nvlink_key(const std::vector<NvLinks>& wiring);

struct TopologySource;

struct CompletedSketch {
  Blueprint blueprint;  // before the source's changes to the network
  Value costs;          // of the preset
  /// Without those that the source overrides.
  std::vector<TopologyAssumption> assumed;
};

/// Fills the gaps of a source's sketch from the source's keys, and what is left from the nearest preset.
CompletedSketch complete_sketch(const TopologySource& source, Warnings& warnings);

}  // namespace collsim::inline hardware
