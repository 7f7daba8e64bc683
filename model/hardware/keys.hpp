#pragma once

#include <array>

#include "model/base/fields.hpp"

// The keys of a topology and of a job.

namespace collsim::inline hardware {

inline constexpr int topology_format = 1;
inline constexpr int most_gpus = 1 << 20;

enum class Cabling { rail, top_of_rack };
inline constexpr std::array<std::string_view, 2> cabling_names{"rail", "top_of_rack"};

KeyType pcie_link();

const KeyType& gpu_keys();
const KeyType& cpu_keys();
const KeyType& nvlink_keys();
const KeyType& port_keys();
/// The items of `devices`. A NIC has the keys of its one port, or else `ports`.
const KeyType& gpu_device_keys();
const KeyType& switch_device_keys();
const KeyType& nic_device_keys(bool lists_ports);
const KeyType& numa_node_keys();
const KeyType& host_keys();
/// Those keys of a topology that describe the inside of a machine.
const KeyType& inside_keys();
const KeyType& node_type_keys();
const KeyType& topology_keys();

/// Those keys of `network` in which the types of node may differ.
const KeyType& nic_keys();
const KeyType& network_keys();
const KeyType& listed_switch_keys();
/// Those keys of `fabric` that do not shape a fat tree.
const KeyType& switch_graph_keys();
const KeyType& site_keys();
const KeyType& fabric_keys();

const KeyType& job_keys();

}  // namespace collsim::inline hardware
