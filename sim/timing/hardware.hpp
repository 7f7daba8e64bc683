#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/hardware/fabric.hpp"
#include "sim/engine/shared_link.hpp"
#include "sim/timing/cores.hpp"
#include "sim/timing/folding.hpp"
#include "sim/timing/system.hpp"
#include "sim/timing/timing.hpp"

namespace collsim::inline timing {

class FabricLinks;
class LinkMeters;

/// A device of one of the cluster's machines.
struct Place {
  int machine;
  DeviceId device;
};

/// What a proxy loses where its node's ranks have fewer cores than spinning threads.
struct Crowding {
  double slowdown = 1;  // of its work
  Time wait;            // for its turn, before it notices anything
};

/// The resources of a cluster during one simulation, and the routes over them.
class Hardware {
 public:
  Hardware(const System& system, EventLoop& loop);
  ~Hardware();

  /// From now on, ranks and routes are those of another communicator on the same resources.
  Hardware& turn_to(const System& communicator, Folding folding);

  /// From now on, the links that routes cross are listed there.
  void measure_with(LinkMeters& meters) { meters_ = &meters; }

  EventLoop& loop() const { return loop_; }
  const System& system() const { return system_; }
  const Folding& folding() const { return folding_; }
  const Device& device(Place place) const { return machine_at(place.machine).devices[place.device]; }
  Place gpu_of(int rank) const;
  Place cpu_of(Place place) const {
    return {place.machine, system_.graph(place.machine).cpu_of(place.device)};
  }
  Place nvswitch_of(Place gpu) const;
  Endpoint endpoint_of(Place port) const { return system_.endpoint_of(port.machine, port.device); }
  const GpuCosts& gpu_costs(int rank) const;

  // Each of these adds legs to a route. `load` is the bytes that they carry for each byte of payload, and
  // `efficiency` the share of a link's rate that those bytes get.

  void cross_nvlink(Route& route, Place from, Place to, double load, double efficiency);
  /// Over PCIe, C2C and the links between CPUs. A CPU at either end stands for its memory.
  void cross_host(Route& route, Place from, Place to, double load);
  /// The same for a GPU's own loads and stores, which go in smaller packets than a device's DMA.
  void access_from_gpu(Route& route, Place from, Place to, Protocol protocol);
  void use_memory(Route& route, Place cpu, double load);
  /// Out of or into a NIC's port.
  void cross_port(Route& route, Place port, bool outward, double load, double efficiency, Time per_message);
  /// Between the switches from one port to another, as ECMP hashes `flow`. Returns its detour.
  Time cross_fabric(Route& route, Place from, Place to, double load, double efficiency, std::uint64_t flow);
  void cross_fabric_link(Route& route, const FabricLink& link, Rate rate, double load, double efficiency);

  /// A promise that there will be no more routes, which spares the simulation some work.
  void close_to_new_routes();
  /// Where a link or a memory lies on a machine, which is the same on all of its type. None if it is
  /// elsewhere.
  std::optional<int> place_of(const SharedLink& link, int machine);
  SharedLink& link_at(int machine, int place);

  /// Whether any route so far crosses the link with these ends, or any of these links.
  bool crosses(int machine, const Link& link) const;
  bool crosses(const FabricDamage& links) const;

  Resource& proxy_of(int rank);
  /// The cores that a rank's proxy runs on: those that the launcher gave it, or all of its GPU's NUMA node.
  Cores& cores_of_rank(int rank);
  Crowding crowding_of(int rank) const;
  Cores& cores_of_cpu(Place cpu);
  /// The cores that a channel's entry in `job.bindings` sets aside on a machine.
  Cores& cores_of_binding(int machine, int channel);
  /// A resource that only a transport knows of.
  Resource& add(Limit kind, std::string name);

  /// The most used resource of each kind, with its share of the time until `end` or the last work's end.
  ByLimit<std::optional<Load>> busiest(Time end) const;

 private:
  struct MachineResources {
    std::deque<SharedLink> links;  // by link and direction
    std::map<DeviceId, SharedLink> memories;
    std::vector<bool> crossed;  // by link
  };

  /// What a kind of traffic makes of the way through a host, beside a device's DMA.
  struct HostTraffic {
    double efficiency = 1;       // everywhere
    double on_pcie = 1;          // and besides
    double between_sockets = 1;  // likewise
    double forwarding = 1;       // likewise, from one root port to another
    double requests = 0;         // bytes that go the other way over PCIe, for each of its own
  };

  /// Each communicator has its own thread for a rank: its group, and the job's rank.
  using Proxy = std::pair<int, int>;

  Proxy proxy_key(int rank) const { return {system_.group(), system_.job_rank(folding_.stand_in(rank))}; }
  const Machine& machine_at(int machine) const { return system_.cluster().machine_at(machine); }
  /// The machine whose resources another uses. Ranks on one shared GPU all use the first.
  int index_of(int machine) const { return system_.cluster().loopback ? 0 : folding_.wrap_machine(machine); }
  /// Made on first use, so that machines that are not simulated cost nothing.
  MachineResources& resources_of(int machine);
  SharedLink& link_of(int machine, Crossing crossing);
  SharedLink& memory_of(Place cpu);
  void cross_link(Route& route, int machine, Crossing crossing, double load, double efficiency,
                  Time per_message = {});
  void cross_host(Route& route, Place from, Place to, double load, const HostTraffic& traffic);
  /// Null unless a fault binds the rank's proxy.
  const SharedCores* shared_cores_of(int rank) const;
  Cores& cores(const std::string& owner, int count);
  std::string describe(int machine, DeviceId device) const;
  std::string describe(int machine, Crossing crossing) const;

  System system_;
  EventLoop& loop_;
  Folding folding_;
  LinkMeters* meters_ = nullptr;
  std::map<int, MachineResources> machines_;
  std::map<Proxy, Resource> proxies_;
  std::map<std::string, Cores> cores_;   // by name
  std::map<Proxy, Cores*> proxy_cores_;  // once it spins
  std::unique_ptr<FabricLinks> fabric_;
  std::deque<Resource> others_;
  std::vector<std::string> other_names_;
};

}  // namespace collsim::inline timing
