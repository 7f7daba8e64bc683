#include "sim/timing/startup.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "sim/engine/resource.hpp"
#include "sim/timing/fabric_links.hpp"

namespace collsim::inline timing {
namespace {

int ranks_on_a_host(const System& system) {
  return std::min(system.job().gpus_per_node, system.layout().ranks_per_machine());
}

/// NCCL's TCP sockets between the ranks, which exist before any other transport does.
class Bootstrap {
 public:
  Bootstrap(const System& system, bool exact)
      : system_(system),
        costs_(system.costs().startup),
        rules_(system.plan().settings().release.startup),
        ranks_(system.layout().ranks()),
        per_host_(system.cluster().loopback ? ranks_ : ranks_on_a_host(system)),
        exact_(exact) {}

  /// Every rank checks in with a root, which tells it its successor. Then addresses go round the ring.
  Time form_ring(int roots) const {
    std::vector<Time> checked_in(ranks_);
    for (std::int64_t root = 0; root < roots; ++root)
      check_in(static_cast<int>(root * ranks_ / roots), static_cast<int>((root + 1) * ranks_ / roots),
               checked_in);
    std::vector<Time> connected(ranks_);
    for (int rank = 0; rank < ranks_; ++rank) {
      const int next = (rank + 1) % ranks_;
      // The root's word, then TCP's handshake with the successor.
      connected[rank] =
          std::max(checked_in[rank], checked_in[next]) + latency(0, rank) + 2 * latency(rank, next);
    }
    return all_gather(connected, costs_.address_record);
  }

  Time all_gather(Bytes record) const { return all_gather(std::vector<Time>(ranks_), record); }

 private:
  Time latency(int from, int to) const {
    if (from / per_host_ == to / per_host_) return costs_.local_latency;
    return costs_.latency +
           cable_latency(system_.cluster(), system_.plan().machine_of(from), system_.plan().machine_of(to));
  }

  /// The ranks from `first` to before `end` have their root on the first of them.
  void check_in(int first, int end, std::vector<Time>& served) const {
    const Time stagger = end - first > rules_.unstaggered_ranks ? rules_.stagger : Time();
    std::vector<std::pair<Time, int>> arrivals;
    for (int rank = first; rank < end; ++rank)
      arrivals.emplace_back(stagger * (rank - first) + 3 * latency(rank, first), rank);  // handshake and data
    std::ranges::sort(arrivals);
    Resource root(Limit::socket_thread);
    for (const auto& [arrival, rank] : arrivals) served[rank] = root.reserve(arrival, costs_.root_contact);
  }

  /// When the last rank has every record. Where records go both ways, each way is a pipeline of its own.
  Time all_gather(const std::vector<Time>& starts, Bytes record) const {
    const int ways = rules_.gathers_both_ways ? 2 : 1;
    const int steps = ways == 2 ? ranks_ / 2 : ranks_ - 1;
    const Time work = costs_.message + record * ways / costs_.rate;
    Time end;
    for (int way = 0; way < ways; ++way) {
      const auto rank_at = [&](int place) { return way == 0 ? place % ranks_ : ranks_ - 1 - place % ranks_; };
      std::vector<Time> ready(ranks_);
      std::vector<Time> hops(ranks_);  // to the next place
      for (int place = 0; place < ranks_; ++place) {
        ready[place] = starts[rank_at(place)];
        hops[place] = latency(rank_at(place), rank_at(place + 1));
      }
      end = std::max(
          end, exact_ ? every_message(ready, hops, steps, work) : longest_chain(ready, hops, steps, work));
    }
    return end;
  }

  /// In each step a rank passes on its newest record, and waits for the next from the rank before it.
  static Time every_message(std::vector<Time> ready, const std::vector<Time>& hops, int steps, Time work) {
    for (int step = 0; step < steps; ++step) {
      Time arriving = ready.back() + hops.back();
      for (std::size_t place = 0; place < ready.size(); ++place) {
        const Time leaving = ready[place] + hops[place];
        ready[place] = std::max(ready[place], arriving) + work;
        arriving = leaving;
      }
    }
    return std::ranges::max(ready);
  }

  /// A hop never takes less than staying put, so the last to arrive is a record that never had to wait.
  static Time longest_chain(const std::vector<Time>& ready, const std::vector<Time>& hops, int steps,
                            Time work) {
    Time travel = std::accumulate(hops.begin(), hops.begin() + steps, Time());
    Time end;
    for (std::size_t place = 0; place < ready.size(); ++place) {
      end = std::max(end, ready[place] + travel);
      travel += hops[(place + steps) % hops.size()] - hops[place];
    }
    return end + work * steps;
  }

  const System& system_;
  const StartupCosts& costs_;
  const StartupRules& rules_;
  int ranks_;
  int per_host_;
  bool exact_;
};

/// What a rank connects at once: an algorithm's graph on every channel, or peers for sends and receives.
enum class Graph { ring, tree, nvls_tree, pat, neighbours, all_peers };

std::optional<Graph> graph_of(const CallResult& result) {
  if (result.choice.shares.empty()) return std::nullopt;
  switch (result.choice.algorithm) {
    case Algorithm::ring: return Graph::ring;
    case Algorithm::nvls:
    case Algorithm::symmetric:
    case Algorithm::symmetric_multicast: return std::nullopt;
    case Algorithm::nvls_tree: return Graph::nvls_tree;
    case Algorithm::pat:
    case Algorithm::bruck: return Graph::pat;
    case Algorithm::ring_alltoall: return Graph::neighbours;
    default: break;
  }
  if (!is_point_to_point(result.call.collective)) return Graph::tree;
  return has_blocks(result.call.collective) ? Graph::all_peers : Graph::neighbours;
}

/// A rank sets its ends of connections up one after another, and ranks do so side by side.
class Connector {
 public:
  explicit Connector(const System& system)
      : plan_(system.plan()), layout_(system.layout()), costs_(system.costs().startup) {}

  /// The slowest rank's time. The first few nodes hold every kind of place in the trees.
  Time connect(Graph graph) const {
    constexpr int sampled_nodes = 4;
    if (layout_.ranks() == 1) return {};
    std::vector<int> ranks;
    for (int node = 0; node < std::min(layout_.nodes(), sampled_nodes); ++node) {
      for (const int rank : layout_.ranks_of(node)) ranks.push_back(rank);
    }
    if (graph == Graph::ring) return connect_rings(ranks);
    Time slowest;
    for (const int rank : ranks) slowest = std::max(slowest, connect(graph, rank));
    return slowest;
  }

 private:
  Time one_end(int rank, int peer) const {
    return layout_.node_of(rank) == layout_.node_of(peer) ? costs_.connect_local : costs_.connect_network;
  }

  Time both_ways(int rank, const TreeLinks& links) const {
    Time time = links.parent ? one_end(rank, *links.parent) : Time();
    for (const int child : links.children) time += one_end(rank, child);
    return 2 * time;
  }

  Time connect_rings(const std::vector<int>& ranks) const {
    std::vector<Time> times(std::ranges::max(ranks) + 1);
    for (int channel = 0; channel < plan_.channels(); ++channel) {
      const std::vector<int> ring = layout_.ring(channel);
      for (std::size_t i = 0; i < ring.size(); ++i) {
        const int next = ring[(i + 1) % ring.size()];
        for (const int end : {ring[i], next}) {
          if (end < std::ssize(times)) times[end] += one_end(ring[i], next);
        }
      }
    }
    return std::ranges::max(times);
  }

  Time connect(Graph graph, int rank) const {
    const int node = layout_.node_of(rank);
    const int ranks = layout_.ranks();
    Time time;
    if (graph == Graph::tree) {
      for (int channel = 0; channel < plan_.channels(); ++channel)
        time += both_ways(rank, layout_.tree(channel, rank));
    } else if (graph == Graph::nvls_tree) {
      const std::vector<int> heads = layout_.heads(node);
      const auto head = static_cast<int>(std::ranges::find(heads, rank) - heads.begin());
      for (int channel = 0; channel < plan_.nvls_channels() && head < std::ssize(heads); ++channel)
        time += both_ways(rank, layout_.head_tree(channel, node, head));
    } else if (graph == Graph::pat) {
      for (int distance = 1; distance < ranks; distance *= 2)
        time += 2 * one_end(rank, (rank + distance) % ranks) * plan_.channels();
    } else if (graph == Graph::neighbours) {
      time = (one_end(rank, (rank + 1) % ranks) + one_end(rank, (rank + ranks - 1) % ranks)) *
             layout_.p2p_channels_per_peer;
    } else {
      const std::int64_t local = std::ssize(layout_.ranks_of(node));
      time = 2 * (costs_.connect_local * (local - 1) + costs_.connect_network * (ranks - local)) *
             layout_.p2p_channels_per_peer;
    }
    return time;
  }

  const Plan& plan_;
  const Layout& layout_;
  const StartupCosts& costs_;
};

/// The graphs that NCCL connects inside ncclCommInitRank when it does not wait for their first use.
std::set<Graph> eager_graphs(const Plan& plan) {
  std::set<Graph> graphs{Graph::ring, Graph::tree};
  if (plan.nvls_channels() > 0 && plan.settings().release.tuning.has_nvls_tree)
    graphs.insert(Graph::nvls_tree);
  if (plan.settings().release.tuning.pat_share && plan.layout().nodes() == plan.layout().ranks())
    graphs.insert(Graph::pat);
  return graphs;
}

}  // namespace

Time StartupTimes::total() const { return std::accumulate(phases.begin(), phases.end(), Time()); }

StartupTimes estimate_startup(const System& system, const Startup& startup,
                              const std::vector<CallResult>& calls, bool exact, Warnings& warnings) {
  warnings.add(
      "start-up time is an estimate: its costs come from logs of at most 16 ranks or are guesses, real hosts "
      "differ several times over, and every process is taken to start at the same instant");
  if (system.scenario().faults)
    warnings.add(
        "faults change start-up time only where they change what NCCL connects; a late rank is not counted");
  const Plan& plan = system.plan();
  const StartupCosts& costs = system.costs().startup;
  const StartupRules& rules = plan.settings().release.startup;
  const std::int64_t gpus = ranks_on_a_host(system);
  const std::int64_t nics = std::ranges::count_if(system.cluster().machine.devices, [](const Device& device) {
    return device.host == 0 && device.is<Port>();
  });
  const Bootstrap bootstrap(system, exact);

  StartupTimes times;
  times[Phase::unique_id] = costs.unique_id;
  times[Phase::kernels] = costs.load_kernels;
  times[Phase::alloc] = costs.allocate + costs.open_nic * nics;
  times[Phase::bootstrap] = bootstrap.form_ring(startup.roots);
  times[Phase::allgathers] =
      bootstrap.all_gather(costs.peer_record) + bootstrap.all_gather(costs.graph_record);
  // The ranks of a host take turns at its drivers.
  times[Phase::topo] =
      (costs.probe_gpu * (rules.probes_own_gpu_only ? 1 : gpus) + costs.probe_nic * nics) * gpus;
  times[Phase::graphs] = costs.search * (plan.nvls_search() ? 3 : 2);

  const Connector connector(system);
  std::set<Graph> connected =
      rules.connects_at_first_use && startup.runtime_connect ? std::set<Graph>() : eager_graphs(plan);
  times[Phase::connections] =
      costs.start_proxy + (plan.nvls_channels() > 0 ? costs.join_multicast * gpus : Time());
  for (const Graph graph : connected) times[Phase::connections] += connector.connect(graph);
  for (const CallResult& call : calls) {
    const std::optional<Graph> graph = graph_of(call);
    if (graph && connected.insert(*graph).second) times[Phase::first_use] += connector.connect(*graph);
  }
  return times;
}

}  // namespace collsim::inline timing
