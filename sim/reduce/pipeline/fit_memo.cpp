#include "sim/reduce/pipeline/fit_memo.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace collsim::inline reduce {
namespace {

/// Bytes that are the same only if the values that were added are.
class Description {
 public:
  template <class... Values>
  void add(const Values&... values) {
    (add_one(values), ...);
  }
  std::string bytes() && { return std::move(bytes_); }

 private:
  template <class Plain>
  void add_one(const Plain& value) {
    const auto bytes = std::bit_cast<std::array<char, sizeof(Plain)>>(value);
    bytes_.append(bytes.data(), bytes.size());
  }
  void add_one(const std::string& text) {
    add(text.size());
    bytes_ += text;
  }
  template <class Item>
  void add_one(const std::optional<Item>& item) {
    add(item.has_value(), item.value_or(Item()));
  }
  template <class Item>
  void add_one(const std::vector<Item>& items) {
    add(items.size());
    for (const Item& item : items) add(item);
  }

  void add_one(const Binding& binding) { add(binding.port, binding.cpu, binding.cores); }
  void add_one(const NodeLayout& node) {
    add(node.ranks, node.rings, node.chains, node.heads, node.collnet_chains, node.collnet_heads);
  }
  void add_one(const Layout& layout) {
    add(layout.machine_nodes, layout.machines, layout.tree_pattern, layout.paired_rings);
  }
  void add_one(const SearchResult& search) {
    add(search.pattern, search.bw_intra, search.bw_inter, search.type_intra, search.type_inter,
        search.cross_nic, search.channels);
  }

  /// A plan follows from its GPUs, the settings, and what all the true job's nodes have agreed on.
  void add_one(const Plan& plan) {
    const Settings& settings = plan.settings();
    add(to_string(settings.release.version), settings.given.size(), settings.defaults.size());
    for (const auto& [variable, value] : settings.given) add(variable, value.as_text());
    for (const auto& [variable, text] : settings.defaults) add(variable, text);
    add(plan.layout(), plan.channels(), plan.nvls_channels(), plan.network_kind(), plan.planes(),
        plan.ring_search(), plan.tree_search(), plan.nvls_search());
    for (int rank = 0; rank < plan.layout().ranks_per_machine(); ++rank)
      add(plan.gpu_of(rank), rank > 0 ? plan.hop(Algorithm::ring, 0, 0, rank).transport : Transport::net);
  }

  void add_one(const System& system) {
    const Job& job = system.job();
    add(job.gpus_per_thread, job.iterations, job.cores_per_rank, job.bindings, job.executor,
        job.overlap_requests, job.graph, job.graph_launches, job.buffers,
        system.scenario().workload != nullptr, system.cluster().nodes_per_machine, system.costs(),
        system.communicators());
    for (std::size_t kind = 0; kind < limit_names.size(); ++kind)
      add(system.speed_of(static_cast<Limit>(kind)));
    for (std::size_t index = 0; index < system.communicators(); ++index)
      add(system.communicator(index).plan());
  }

  void add_one(const Problem& problem) {
    const Call& call = problem.call;
    const Choice& choice = problem.choice;
    add(problem.layout, problem.folding.period(), problem.folding.merges_heads());
    add(call.collective, call.size, call.type, call.op, call.root, call.strategy);
    add(choice.algorithm, choice.protocol, choice.shares, choice.channels, choice.chunk, choice.warps,
        choice.registered, choice.nics);
  }

  std::string bytes_;
};

}  // namespace

FitMemo::Entry& FitMemo::entry(const Cluster& cluster, std::string description) {
  const std::scoped_lock lock(listing_);
  const auto found = std::ranges::find_if(shelves_, [&](const Shelf& shelf) {
    return shelf.network == cluster.network && shelf.machine == cluster.machine;
  });
  Shelf& shelf =
      found != shelves_.end() ? *found : shelves_.emplace_back(Shelf{cluster.machine, cluster.network});
  return shelf.entries[std::move(description)];
}

FittedSample FitMemo::find(const System& sample, std::span<const Problem> problems,
                           const SimulationOptions& options, const std::function<FittedSample()>& fit) {
  Description description;
  description.add(sample, options.lone_call, options.exact);
  for (const Problem& problem : problems) description.add(problem);
  Entry& known = entry(sample.cluster(), std::move(description).bytes());
  const std::scoped_lock lock(known.fitting);
  if (!known.fitted) known.fitted = fit();
  return *known.fitted;
}

}  // namespace collsim::inline reduce
