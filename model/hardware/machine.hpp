#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/base/units.hpp"

namespace collsim::inline hardware {

using DeviceId = int;  // an index into Machine::devices
using LinkId = int;    // an index into Machine::links

/// The few cores to which a launcher has bound all the ranks of a node.
struct SharedCores {
  int count;
  std::optional<Time> turn;  // how long a thread keeps one; if empty, it yields as soon as it is idle

  bool operator==(const SharedCores&) const = default;
};

struct Gpu {
  std::string model;       // "h100"; empty if the source gives only the compute capability
  int compute_capability;  // 90 is Hopper
  int index;               // the device number on its host (NCCL's `dev`)
  int rank;                // its place when a job takes the machine's GPUs in order
  bool gdr = true;
  std::optional<SharedCores> shared_cores;  // that its rank runs on, through a fault

  bool operator==(const Gpu&) const = default;
};

enum class CpuVendor { intel, amd, arm, power, zhaoxin };

/// One NUMA node: a socket or a part of one.
struct Cpu {
  CpuVendor vendor;
  int family = 0;
  int model = 0;
  int numa_id = 0;
  int cores = 0;       // hardware threads
  Rate memory;         // reads and writes together
  int per_socket = 1;  // so many NUMA nodes with consecutive ids share a socket

  bool operator==(const Cpu&) const = default;
};

struct PcieSwitch {
  bool operator==(const PcieSwitch&) const = default;
};

/// All the switch chips of an NVLink domain, as one non-blocking device.
struct NvSwitch {
  bool operator==(const NvSwitch&) const = default;
};

/// A network card. Its ports share its PCIe link.
struct Nic {
  bool operator==(const Nic&) const = default;
};

/// One port of a card: NCCL's `net`. The link to its card is the network cable's rate.
struct Port {
  int index;         // the device number on its host (NCCL's `dev`)
  int number = 1;    // which port of the card
  std::string guid;  // ports with the same host, guid and number are one piece of hardware; empty if unique
  Time stated_latency;  // what the network plugin tells NCCL; it steers choices only
  bool gdr = true;
  bool up = true;

  bool operator==(const Port&) const = default;
};

struct Device {
  std::string name;  // unique in the machine: "gpu3", "cpu0", "mlx5_0"
  int host = 0;      // which operating system it belongs to; NVLink domains span several
  std::variant<Gpu, Cpu, PcieSwitch, NvSwitch, Nic, Port> part;

  template <class Part>
  bool is() const {
    return std::holds_alternative<Part>(part);
  }
  template <class Part>
  const Part& as() const {
    return std::get<Part>(part);
  }

  bool operator==(const Device&) const = default;
};

enum class LinkKind {
  nvlink,    // GPU to GPU or to the NVSwitch
  pcie,      // a device to its parent: a switch, or a root port of a CPU
  c2c,       // GPU to its CPU
  cpu_link,  // between two NUMA nodes of one host; every pair has one
  port,      // a port to its card
  internal,  // unlimited: a virtual NIC to its CPU, or a side link between PCIe switches
};

/// ACS sends whatever passes between the devices below a root port up to that port and back.
struct Redirection {
  std::optional<double>
      forwarding;  // the share of the link's rate that the CPU forwards, if not its usual one

  bool operator==(const Redirection&) const = default;
};

/// A full-duplex link. For every kind with a parent, `a` is the child and `b` the parent.
struct Link {
  LinkKind kind;
  DeviceId a;
  DeviceId b;
  Rate rate;           // nominal, each way, all lanes together: 450 GB/s for 18 NVLink 4, 63 for PCIe 5 x16
  int lanes = 1;       // NVLinks, or the PCIe width
  int generation = 0;  // of PCIe
  double health = 1;   // the share of the rate that a fault leaves, unknown to NCCL
  std::optional<Redirection> acs;  // of a link to a root port, and as unknown to NCCL

  Rate delivered() const { return rate * health; }

  bool operator==(const Link&) const = default;
};

/// A link taken in one direction.
struct Crossing {
  LinkId link;
  bool forward;  // from `a` to `b`

  bool operator==(const Crossing&) const = default;
};

/// The hardware that NCCL can see at once: one host, or all the hosts of an NVLink domain.
/// Devices are in PCI-tree order, as NCCL's XML lists them.
struct Machine {
  std::vector<Device> devices;
  std::vector<Link> links;

  template <class Part>
  std::vector<DeviceId> all() const {
    std::vector<DeviceId> ids;
    for (DeviceId id = 0; id < std::ssize(devices); ++id) {
      if (devices[id].is<Part>()) ids.push_back(id);
    }
    return ids;
  }

  bool operator==(const Machine&) const = default;
};

}  // namespace collsim::inline hardware
