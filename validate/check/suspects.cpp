#include "validate/check/suspects.hpp"

#include <algorithm>

#include "model/hardware/import/nearest_preset.hpp"
#include "model/hardware/tree.hpp"

namespace collsim::check {
namespace suspects {

constexpr Suspect gdr_off{
    1, 28, "GPUDirect off",
    "run with NCCL_DEBUG=INFO and `grep 'via NET'`: each line should end in GDRDMA. If not, look for the "
    "module with `lsmod | grep peermem`, and at NCCL_NET_GDR_LEVEL"};
constexpr Suspect tcp{
    2, 24, "TCP in place of RDMA",
    "run with NCCL_DEBUG=INFO and `grep 'Using network'`: Socket is TCP. Then see that `ibv_devinfo` (on "
    "EFA, `fi_info -p efa`) works inside the job's container, and look at NCCL_IB_DISABLE and NCCL_NET"};
constexpr Suspect nics_unused{
    3, 14, "NICs unused",
    "run with NCCL_DEBUG=INFO and `grep 'NET/.* Using'`: every node should list all its NICs. Compare "
    "with `ibstat`, and look at NCCL_IB_HCA and NCCL_SOCKET_IFNAME"};
constexpr Suspect slow_link{
    4, 18, "one slow link",
    "`sim accept` writes the runs that find its node. There run `ibstat`, `nvidia-smi nvlink "
    "-s` and `sudo lspci -vv | grep LnkSta:`"};
constexpr Suspect p2p_off{
    5, 12, "peer-to-peer off",
    "`nvidia-smi topo -p2p r` should print OK for each pair, and NCCL_DEBUG=INFO should show `via P2P`, "
    "not `via SHM`. Look at NCCL_P2P_DISABLE and NCCL_P2P_LEVEL"};
constexpr Suspect nvls_off{
    6, 8, "NVLS off",
    "run with NCCL_DEBUG=INFO and `grep -i nvls`: it should count some nvls channels. Look at "
    "NCCL_NVLS_ENABLE, NCCL_ALGO and `systemctl status nvidia-fabricmanager`"};
constexpr Suspect few_channels{
    7, 1, "too few channels",
    "run with NCCL_DEBUG=INFO and `grep 'coll channels'`, and compare with `sim run --plan-only`. Look "
    "for NCCL_MAX_NCHANNELS and NCCL_MAX_CTAS in `env` and /etc/nccl.conf"};
constexpr Suspect oversubscription{
    8, 8, "oversubscription",
    "run on two nodes of one leaf switch, then on two of different leaves; `ibnetdiscover` or `scontrol "
    "show topology` tells which. If only the second is slow, try NCCL_IB_QPS_PER_CONNECTION=4 against "
    "collisions"};
constexpr Suspect untuned_sockets{
    9, 30, "untuned sockets",
    "compare `iperf3 -P 1` with `iperf3 -P 8` between two nodes, read `sysctl net.ipv4.tcp_rmem`, and run "
    "`sim tune` for NCCL_SOCKET_NTHREADS and NCCL_NSOCKS_PERTHREAD"};
constexpr Suspect nvlinks_lost{
    10, 4, "NVLinks lost",
    "`nvidia-smi nvlink -s` should show every link of that GPU as active. Look for Xid errors in `dmesg`, "
    "and at `systemctl status nvidia-fabricmanager`"};

constexpr Suspect acs{
    11, 40, "ACS or IOMMU",
    "`sudo lspci -vvv | grep ACSCtl` should show SrcValid- on the PCIe switches, and /proc/cmdline iommu=pt "
    "or "
    "no IOMMU. A virtual machine needs ACS, so there the NICs need ATS and NCCL the host's NCCL_TOPO_FILE. "
    "`ib_write_bw -b` with and without --use_cuda shows the loss"};
constexpr Suspect shared_memory{
    12, 16, "shared memory in place of peer-to-peer",
    "if `nvidia-smi topo -p2p r` prints OK, or NCCL_DEBUG=INFO shows `isAllCudaP2p 1`, run with "
    "NCCL_P2P_LEVEL=SYS: hops should turn from `via SHM` to `via P2P`. If not, measure the copies to and "
    "from the host with `nvbandwidth`"};
constexpr Suspect nic_down{13, 8, "a NIC down",
                           "`ibstat` should show every port as Active and LinkUp, on every node"};
constexpr Suspect slow_nics{
    14, 14, "NICs slower than expected",
    "read the Rate in `ibstat`, or the Speed in `ethtool`. If the cluster is built so, give --set "
    "topology.network.speed=RATE"};
constexpr Suspect narrow_pcie{
    15, 6, "a narrow PCIe link",
    "`sudo lspci -vv | grep -E 'LnkCap:|LnkSta:'` marks a link that came up narrower or slower as "
    "downgraded; look at the NICs and the switches above them"};
constexpr Suspect wrong_nic{
    16, 8, "the wrong NIC",
    "run with NCCL_DEBUG=INFO and `grep 'NET/.* Using'`: it should list no management or storage NIC. "
    "`nvidia-smi topo -m` shows those beside the GPUs as PIX or PXB; name them in NCCL_IB_HCA"};
constexpr Suspect cpu_binding{
    17, 10, "ranks bound to too few cores",
    "run `grep Cpus_allowed_list /proc/self/status` through the same launcher. Give mpirun `--bind-to none`, "
    "or srun `--cpu-bind=none` and more --cpus-per-task, and look at the container's limit on CPUs"};
constexpr Suspect collisions{
    18, 8, "too few queue pairs",
    "run with NCCL_IB_QPS_PER_CONNECTION=4, which gives ECMP more flows to spread, and compare the counters "
    "of the leaves' uplinks"};
constexpr Suspect small_mtu{
    19, 3, "a small MTU",
    "`ibv_devinfo | grep active_mtu` should show 4096, which on RoCE takes an MTU of 4200 or more in `ip "
    "link`. For TCP, `ping -M do -s 8972` between two nodes shows whether jumbo frames pass"};

}  // namespace suspects

Experiment with_failures(const Experiment& healthy, const Edits& edits) {
  Value faults(Value::Kind::list, {});
  if (const Value* own = healthy.document().find("faults")) {
    for (const Value& fault : own->items()) faults.append(fault);
  }
  Edits all = edits;
  for (Edit& edit : all) {
    if (edit.key != "faults") continue;
    faults.append(edit.value);
    edit.value = faults;
  }
  return healthy.with(all);
}

std::vector<Severity> innocent_changes(const System& system, Algorithm expected, bool network_assumed) {
  std::vector<Severity> changes;
  if (expected != Algorithm::p2p && !system.plan().settings().given.contains("NCCL_ALGO")) {
    for (const Algorithm forced : {Algorithm::ring, Algorithm::tree, Algorithm::nvls}) {
      const Edit edit = set_variable("NCCL_ALGO", name(forced));
      if (forced != expected) changes.push_back({"--set " + set_argument(edit), {edit}});
    }
  }
  if (!network_assumed) return changes;
  const Machine& machine = system.cluster().machine;
  const std::string& gpu = machine.devices[machine.all<Gpu>().front()].as<Gpu>().model;
  const std::optional<Value> usual = nearest_preset({.gpu = gpu}, {});
  if (!usual) return changes;
  for (const NetworkKind kind : {NetworkKind::efa, NetworkKind::tcpx, NetworkKind::tcpxo}) {
    const std::string preset =
        nearest_preset({.gpu = gpu, .network = kind}, {}).value().at("preset").as_text();
    if (preset != usual->at("preset").as_text())
      changes.push_back({"--topology " + preset, {{"topology.preset", preset}}});
  }
  return changes;
}

PortSummary ports_of(const System& system) {
  const Cluster& cluster = system.cluster();
  const Machine& machine = cluster.machine_at(system.plan().machine_of(0));
  const PciTree tree(machine);
  PortSummary ports;
  for (const DeviceId port : machine.all<Port>()) {
    if (cluster.node_in_machine(port) != 0) continue;
    ++ports.count;
    ports.speed = std::max(ports.speed, tree.uplink(port)->rate);
    ports.gdr = ports.gdr || machine.devices[port].as<Port>().gdr;
  }
  return ports;
}

}  // namespace collsim::check
