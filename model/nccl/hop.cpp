// Which transport, NIC and relay a connection gets (transport/p2p.cc, transport/net.cc, graph/search.cc).

#include <algorithm>

#include "model/nccl/communicator.hpp"

namespace collsim::inline nccl {
namespace {

int own_nic(const ViewGpu& gpu, int channel) { return gpu.own_nics[channel % std::ssize(gpu.own_nics)]; }

/// NVSHMEM, on which DeepEP runs, takes the nearest NIC on PCIe, however slow that is.
int nearest_nic(const ViewGpu& gpu, int channel) {
  const PathType nearest =
      std::ranges::min(gpu.nics, {}, [](const NicPath& path) { return path.in.type; }).in.type;
  std::vector<int> near;
  for (int nic = 0; nic < std::ssize(gpu.nics); ++nic) {
    if (gpu.nics[nic].in.type == nearest) near.push_back(nic);
  }
  const NicPath& own = gpu.nics[own_nic(gpu, channel)];
  const bool is_as_nccl =
      nearest < PathType::phb && own.in.type == nearest &&
      std::ranges::all_of(near, [&](int nic) { return gpu.nics[nic].in.rate == own.in.rate; });
  return is_as_nccl ? own_nic(gpu, channel) : near[gpu.index % near.size()];
}

/// The NIC that the search gave this rank's end of a channel, if it gave one.
std::optional<int> searched_nic(const Communicator& comm, Algorithm algorithm, int channel, int rank) {
  const Searches& searches = comm.node_of(rank).searches;
  const int gpu = comm.index_in_view(rank);
  if (comm.nodes == 1 || algorithm == Algorithm::p2p) return std::nullopt;
  if (is_deepep(algorithm)) return nearest_nic(comm.gpu_of(rank), channel);
  if (has_heads(searches.of(algorithm).pattern)) {
    for (const Itinerary& head : searches.of(algorithm).itineraries) {
      if (head.gpus[0] == gpu) return head.entry;
    }
    return std::nullopt;
  }
  const Itinerary& way =
      algorithm == Algorithm::ring
          ? searches.ring.itineraries[comm.layout.searched_ring(channel, comm.layout.node_of(rank))]
          : searches.of(algorithm).itineraries[channel % comm.agreed.of(algorithm).channels];
  const int nic = way.gpus[0] == gpu ? way.entry : way.exit;
  return comm.gpu_of(rank).nics[nic].out.type == PathType::dis ? std::nullopt : std::optional(nic);
}

struct Exit {
  int nic;
  std::optional<int> relay;  // a GPU of the sender's View
};

/// A send stays on the receiver's rail if it can: it takes the NIC of the local GPU with the receiver's
/// index.
Exit p2p_exit(const Communicator& comm, int channel, int from, int to) {
  const View& view = comm.node_of(from).view;
  const ViewGpu& sender = comm.gpu_of(from);
  const int index = comm.gpu_of(to).index;
  const Exit own{own_nic(sender, channel)};
  const auto twin = std::ranges::find_if(
      view.gpus(), [&](const ViewGpu& gpu) { return gpu.host == sender.host && gpu.index == index; });
  if (twin == view.gpus().end()) return own;

  const int nic = own_nic(*twin, channel);
  const int level = comm.settings.uses_pxn() ? comm.settings.p2p_pxn_level : 0;
  const int self = comm.index_in_view(from);
  const std::optional<int> owner = view.owner(nic);
  if (level == 1 && sender.nics[nic].out.type <= PathType::pxn) return {nic, sender.nics[nic].relay};
  if (level == 2 && owner && view.can_relay(*owner, self, nic))
    return {nic, owner == self ? std::nullopt : owner};
  return comm.settings.cross_nic == 0 ? Exit{nic} : own;
}

Exit exit_of(const Communicator& comm, Algorithm algorithm, int channel, int from, int to) {
  if (algorithm == Algorithm::p2p) return p2p_exit(comm, channel, from, to);
  const ViewGpu& sender = comm.gpu_of(from);
  const int nic = searched_nic(comm, algorithm, channel, from).value_or(own_nic(sender, channel));
  return {nic, is_deepep(algorithm) ? std::nullopt : sender.nics[nic].relay};
}

/// The nearest of a rank's NICs that is on these planes. One that it `sends` through may be another GPU's,
/// which it reaches over NVLink.
std::optional<Exit> nic_on(const Communicator& comm, int rank, const std::vector<int>& planes, bool sends,
                           int preferred) {
  const Communicator::Node& node = comm.node_of(rank);
  const ViewGpu& gpu = comm.gpu_of(rank);
  const int self = comm.index_in_view(rank);
  std::optional<std::pair<PathType, Exit>> best;
  for (int turn = 0; turn < node.view.nic_count(); ++turn) {
    const int nic = (preferred + turn) % node.view.nic_count();
    const std::optional<int> owner = node.view.owner(nic);
    const PathType direct = (sends ? gpu.nics[nic].out : gpu.nics[nic].in).type;
    const bool relays = sends && direct >= PathType::pxn && comm.settings.uses_pxn() && owner &&
                        owner != self && node.view.can_relay(*owner, self, nic);
    const PathType type = relays ? PathType::pxn : direct;
    if (node.nics[nic].planes == planes && type != PathType::dis && (!best || type < best->first))
      best = {type, {nic, relays ? owner : std::nullopt}};
  }
  return best ? std::optional(best->second) : std::nullopt;
}

/// No link joins two planes, so the sender moves to the receiver's. If it has no NIC there, the receiver
/// moves.
void keep_to_one_plane(const Communicator& comm, int from, int to, Exit& exit, int& entry) {
  const std::vector<int>& out = comm.node_of(from).nics[exit.nic].planes;
  const std::vector<int>& in = comm.node_of(to).nics[entry].planes;
  if (out == in) return;
  if (const std::optional<Exit> other = nic_on(comm, from, in, true, entry)) {
    exit = *other;
  } else if (const std::optional<Exit> other_entry = nic_on(comm, to, out, false, exit.nic)) {
    entry = other_entry->nic;
  }
}

bool needs_flush(const Communicator& comm, const ViewGpu& gpu, const NicPath& path) {
  // With C2C, data that comes through a PCIe switch and its flag that comes from the CPU take different ways.
  const bool two_ways = gpu.to_cpu.type == PathType::c2c && path.in.type <= PathType::pxb;
  return gpu.compute_capability < 90 || two_ways ||
         comm.settings.force_flush.value_or(comm.settings.release.paths.always_flush);
}

}  // namespace

Hop find_hop(const Communicator& comm, Algorithm algorithm, int channel, int from, int to) {
  const View& view = comm.node_of(from).view;
  const ViewGpu& sender = comm.gpu_of(from);
  const ViewGpu& receiver = comm.gpu_of(to);
  const int machine_start = from - sender.rank;
  const auto rank_of = [&](std::optional<int> gpu) {
    return gpu ? std::optional(machine_start + view.gpus()[*gpu].rank) : std::nullopt;
  };

  if (from != to && to - receiver.rank == machine_start && &view == &comm.node_of(to).view) {
    const PeerPath& path = sender.peers[comm.index_in_view(to)];
    if (path.transport == Transport::shm) return {Transport::shm};
    if (path.transport != Transport::net) {
      const bool ampere_pair = sender.compute_capability == 80 && receiver.compute_capability == 80;
      const bool read = comm.settings.p2p_read.value_or(ampere_pair && path.route.type == PathType::nvl);
      return {path.transport, read && !path.relay && !is_deepep(algorithm), rank_of(path.relay)};
    }
  }

  Exit exit = exit_of(comm, algorithm, channel, from, to);
  int entry = searched_nic(comm, algorithm, channel, to).value_or(own_nic(receiver, channel));
  keep_to_one_plane(comm, from, to, exit, entry);
  const NicPath& out = (exit.relay ? view.gpus()[*exit.relay] : sender).nics[exit.nic];
  const NicPath& in = receiver.nics[entry];
  // A GPU that drives its NIC has GPUDirect at any distance.
  const bool by_gpu = is_deepep(algorithm);
  return {.transport = Transport::net,
          .relay = rank_of(exit.relay),
          .send = {comm.node_of(from).nics[exit.nic].ports, by_gpu || out.gdr_send},
          .receive = {comm.node_of(to).nics[entry].ports, by_gpu || in.gdr_receive},
          .flush = in.gdr_receive && needs_flush(comm, receiver, in)};
}

}  // namespace collsim::inline nccl
