// The PCIe tree and the NVLinks that the matrix of `nvidia-smi topo -m` implies.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "model/base/spelling.hpp"
#include "model/hardware/import/importers.hpp"
#include "model/hardware/import/nearest_preset.hpp"
#include "model/hardware/import/nvidia_smi_matrix.hpp"
#include "model/hardware/import/nvlink_health.hpp"

namespace collsim::inline hardware {
namespace {

using Distance = SmiMatrix::Distance;
using Group = std::vector<int>;  // rows of the matrix

/// Those of "0-31,64-95"; none if the text is damaged, or if one thread is all that a job was left.
std::vector<int> threads_in_ranges(const std::string& cpus) {
  std::set<int> threads;
  for (const std::string_view range : split(cpus, ',')) {
    const auto first = parse_count(split(range, '-').front());
    const auto last = parse_count(split(range, '-').back());
    if (!first || !last || *first > *last || *last > 4095) return {};
    for (int thread = *first; thread <= *last && threads.insert(thread).second;) ++thread;
  }
  return threads.size() > 1 ? std::vector(threads.begin(), threads.end()) : std::vector<int>();
}

class TreeBuilder {
 public:
  TreeBuilder(const SmiMatrix& matrix, const std::string& file) : matrix_(matrix), file_(file) {}

  Host run() && {
    Group all(matrix_.rows.size());
    std::iota(all.begin(), all.end(), 0);
    const std::vector<Group> nodes = divide(all, Distance::node);
    const std::vector<int> ids = numa_ids(nodes);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      Cpu cpu{.numa_id = ids[i]};
      // Damage to a list of CPUs tends to lengthen a range, as when "32-63" loses its first digit.
      for (const int row : nodes[i]) {
        const auto threads = static_cast<int>(threads_in_ranges(matrix_.rows[row].cpus).size());
        if (threads > 0 && (cpu.cores == 0 || threads < cpu.cores)) cpu.cores = threads;
      }
      const PartId node = host_.add({.what = cpu, .where = where(nodes[i].front())});
      for (const Group& branch : divide(nodes[i], Distance::pxb)) add_branch(branch, node);
    }
    return std::move(host_);
  }

 private:
  Location where(int row) const { return {file_, matrix_.rows[row].line}; }
  Distance distance(int a, int b) const { return matrix_.rows[a].cells[b].distance; }

  /// Whether two GPUs, whose distance NVLink hides, have the same CPUs as far as the matrix tells.
  bool share_cpus(int a, int b) const {
    const SmiMatrix::Row& one = matrix_.rows[a];
    const SmiMatrix::Row& other = matrix_.rows[b];
    if (a >= matrix_.gpus || b >= matrix_.gpus) return false;
    return one.numa_node && other.numa_node ? one.numa_node == other.numa_node : one.cpus == other.cpus;
  }

  bool can_merge(const Group& a, const Group& b, Distance within, bool by_cpus) const {
    bool near = false;
    for (const int one : a) {
      for (const int other : b) {
        const Distance between = distance(one, other);
        if (between != Distance::unknown && between > within) return false;
        near = near || between <= within || (by_cpus && share_cpus(one, other));
      }
    }
    return near;
  }

  /// The groups of devices that are no further from one another than this.
  std::vector<Group> divide(const Group& devices, Distance within) const {
    std::vector<Group> groups;
    for (const int device : devices) groups.push_back({device});
    // The distances come first: in a container, every GPU may show the same CPUs.
    merge(groups, within, /*by_cpus=*/false);
    if (within == Distance::node) merge(groups, within, /*by_cpus=*/true);
    return groups;
  }

  void merge(std::vector<Group>& groups, Distance within, bool by_cpus) const {
    for (std::size_t i = 0; i < groups.size(); ++i) {
      for (std::size_t j = i + 1; j < groups.size(); ++j) {
        if (!can_merge(groups[i], groups[j], within, by_cpus)) continue;
        for (const int device : groups[j]) groups[i].push_back(device);
        std::ranges::sort(groups[i]);
        groups.erase(groups.begin() + static_cast<std::ptrdiff_t>(j));
        j = i;  // The larger group may now reach one that it passed.
      }
    }
  }

  /// Those that the matrix states, and the lowest free ones for the rest.
  std::vector<int> numa_ids(const std::vector<Group>& nodes) const {
    std::vector<std::optional<int>> stated;
    std::set<int> taken;
    for (const Group& node : nodes) {
      const std::optional<int> id = matrix_.rows[node.front()].numa_node;
      stated.push_back(id && taken.insert(*id).second ? id : std::nullopt);
    }
    std::vector<int> ids;
    int next = 0;
    for (const std::optional<int> id : stated) {
      while (taken.contains(next)) ++next;
      ids.push_back(id ? *id : next++);
    }
    return ids;
  }

  PartId add_switch(const Group& below, PartId parent) {
    return host_.add({PcieSwitch{}, parent, unknown_pcie, where(below.front())});
  }

  /// PIX is one switch, and PXB a switch of switches.
  void add_branch(const Group& branch, PartId node) {
    if (branch.size() == 1) return add_device(branch.front(), node);
    const std::vector<Group> groups = divide(branch, Distance::pix);
    const PartId top = add_switch(branch, node);
    for (const Group& group : groups) {
      const PartId parent = groups.size() > 1 ? add_switch(group, top) : top;
      for (const int row : group) add_device(row, parent);
    }
  }

  void add_device(int row, PartId parent) {
    if (row < matrix_.gpus) {
      host_.add({Gpu{.index = row, .rank = row}, parent, unknown_pcie, where(row)});
      return;
    }
    const PartId card = host_.add({Nic{}, parent, unknown_pcie, where(row)});
    host_.add({Port{.index = row - matrix_.gpus},
               card,
               {LinkKind::port, Rate()},
               where(row),
               matrix_.rows[row].name});
  }

  const SmiMatrix& matrix_;
  const std::string& file_;
  Host host_;
};

/// The matrix shows a switch as it would a mesh, but no GPU has the links for such a mesh. Two GPUs are shown
/// with the links of the one that has fewer, so a GPU's own are the most in its row.
std::optional<std::vector<NvLinks>> as_nvswitch(const std::vector<NvLinks>& pairs) {
  constexpr int most_on_a_gpu = 18;
  std::map<int, int> own;
  std::map<int, int> as_a_mesh;
  for (const NvLinks& pair : pairs) {
    for (const int rank : {pair.rank, pair.peer.value()}) {
      own[rank] = std::max(own[rank], pair.count);
      as_a_mesh[rank] += pair.count;
    }
  }
  const auto is_too_many = [](const auto& entry) { return entry.second > most_on_a_gpu; };
  if (pairs.size() != own.size() * (own.size() - 1) / 2 || std::ranges::none_of(as_a_mesh, is_too_many))
    return std::nullopt;
  std::vector<NvLinks> wiring;
  wiring.reserve(own.size());
  for (const auto& [rank, count] : own) wiring.push_back({rank, {}, count});
  return wiring;
}

void read_matrix_nvlinks(const SmiMatrix& matrix, Sketch& sketch) {
  std::vector<NvLinks>& wiring = sketch.blueprint.nvlinks;
  for (int rank = 0; rank < matrix.gpus; ++rank) {
    for (int peer = rank + 1; peer < matrix.gpus; ++peer) {
      if (const int count = matrix.rows[rank].cells[peer].nvlinks) wiring.push_back({rank, peer, count});
    }
  }
  sketch.states_nvlinks = !wiring.empty() || (matrix.shows_nvlink && matrix.gpus > 1);
  if (!sketch.states_nvlinks) return;
  if (auto to_switch = as_nvswitch(wiring)) {
    wiring = std::move(*to_switch);
  } else if (matrix.gpus == 2 && sketch.blueprint.nvlinks_of(0) >= 6) {
    sketch.assumed.push_back({"nvlink", nvlink_key(wiring), "though two GPUs on an NVSwitch look the same"});
  }
  std::set<int> totals;
  for (int rank = 0; rank < matrix.gpus; ++rank) totals.insert(sketch.blueprint.nvlinks_of(rank));
  if (totals.size() == 1) sketch.counts.nvlinks_per_gpu = *totals.begin();
}

void guess_network(const SmiMatrix& matrix, Sketch& sketch) {
  std::map<NetworkKind, int> votes;
  for (const SmiMatrix::Row& row : std::span(matrix.rows).subspan(matrix.gpus))
    ++votes[rdma_kind_of(row.name).value_or(NetworkKind::infiniband)];
  if (votes.empty()) return;
  const auto most = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
  sketch.guess_network(most->first, "from the NICs' names, in which RoCE often looks like InfiniBand");
}

void guess_gpu(int nvlinks, Sketch& sketch) {
  const std::string usual = usual_gpu(nvlinks);
  const std::string_view alike = usual == "h100"   ? "b200, b300, h200 and h20 look"
                                 : usual == "h800" ? "a800 looks"
                                 : usual == "a100" ? "h100 with NVLink bridges looks"
                                 : usual == "v100" ? "a40 and other cards with NVLink bridges look"
                                                   : "t4 and every other card with no NVLink look";
  sketch.guess_gpu(usual,
                   fmt::format("which is a guess: the matrix names no GPU, and {} the same. Name the one "
                               "that 'nvidia-smi -L' shows, as in --set topology.gpu={}",
                               alike, alike.substr(0, alike.find_first_of(", "))));
}

}  // namespace

std::optional<Sketch> read_nvidia_smi_matrix(std::span<const LogLine> lines, const std::string& file) {
  Sketch sketch{.where = {file}};
  const std::optional<SmiMatrix> matrix = parse_smi_matrix(lines, file, sketch.warnings);
  if (!matrix) return std::nullopt;
  sketch.blueprint.hosts.push_back(TreeBuilder(*matrix, file).run());
  read_matrix_nvlinks(*matrix, sketch);
  guess_network(*matrix, sketch);

  const int nics = static_cast<int>(matrix->rows.size()) - matrix->gpus;
  std::set<int> numa_nodes;
  for (int rank = 0; rank < matrix->gpus; ++rank) {
    if (const auto id = matrix->rows[rank].numa_node) numa_nodes.insert(*id);
  }
  sketch.counts.gpus = sketch.gpus = matrix->gpus;
  sketch.cores = count_physical_cores(threads_in_ranges(matrix->rows.front().cpus));
  if (matrix->has_header || nics == 0 || matrix->rows.back().line > matrix->rows.front().line)
    sketch.counts.nics = nics;
  if (matrix->has_header && !numa_nodes.empty())
    sketch.counts.numa_nodes = static_cast<int>(numa_nodes.size());
  if (!sketch.counts.nics)
    sketch.warnings.add(
        {file}, fmt::format("there is no header; the {} columns after the GPUs' are taken as NICs", nics));

  if (const GpuModel* model = recognise_gpu(matrix->product)) {
    sketch.guess_gpu(std::string(model->name), "from " + quote(matrix->product) + " beside the matrix");
  } else {
    guess_gpu(nvlinks_when_healthy(sketch.blueprint), sketch);
  }
  return sketch;
}

}  // namespace collsim::inline hardware
