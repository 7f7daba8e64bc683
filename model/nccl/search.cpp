// The order in which NCCL loosens its terms until channels fit (graph/search.cc).

#include "model/nccl/search.hpp"

#include <algorithm>
#include <numeric>

#include "model/nccl/channel_packer.hpp"
#include "model/nccl/search_limits.hpp"

namespace collsim::inline nccl {
namespace {

using Goal = ChannelPacker::Goal;
using Outcome = ChannelPacker::Outcome;

constexpr int steps_per_attempt = 1 << 14;
constexpr int steps_with_same_channels = 1 << 8;
constexpr int most_nvls_heads = 32;

class Search {
 public:
  Search(const Machine& machine, const View& view, const std::vector<NetDevice>& nics,
         const Settings& settings, bool networked)
      : view_(view),
        settings_(settings),
        rules_(settings.release.search),
        networked_(networked),
        on_amd_(machine.devices[view.gpus()[0].cpu].as<Cpu>().vendor == CpuVendor::amd),
        limits_(search_limits(view, nics, rules_, networked)),
        packer_(machine, view, nics, rules_, networked) {}

  int compute_capability() const { return limits_.compute_capability; }

  /// No channels if nothing fits.
  SearchResult run(Pattern pattern, int least_channels, int most_channels) {
    goal_ = {{.pattern = pattern}, least_channels, most_channels};
    best_ = {goal_.terms};
    total_steps_ = rules_.total_steps;
    loosen_rate();
    if (best_.channels == 0) return best_;
    split_fast_channels();
    raise_rate();
    if (best_.cross_nic == 2) best_.cross_nic = rules_.paired_cross_nic;
    return best_;
  }

 private:
  // Each loosen_ function tries its own term from strict to loose, and the cheaper terms within each try. It
  // returns true when the whole search is over.

  bool loosen_rate() {
    const int gpus = view_.gpu_count();
    // A chain has one hop fewer than a ring, so the same links hold more of them.
    const Rate room =
        limits_.gpu_total * (goal_.terms.pattern == Pattern::ring || gpus == 1 ? 1 : gpus / (gpus - 1.0));
    for (const Rate rate : limits_.rates) {
      const bool too_fast = rate > limits_.fastest_path || rate * goal_.least_channels > room;
      if (too_fast && rate != limits_.rates.back()) continue;
      if (!worth_going_down_to(rate)) break;
      goal_.terms.bw_intra = goal_.terms.bw_inter = rate;
      tried_.clear();
      if (loosen_cross_nic()) return true;
    }
    return false;
  }

  /// NCCL goes down to about half the best rate. We stop sooner if no such rate could carry more.
  bool worth_going_down_to(Rate highest) const {
    if (best_.channels == 0) return true;
    return std::ranges::any_of(limits_.rates, [&](Rate rate) {
      if (rate > highest || ratio(rate, best_.bw_inter) <= 0.49) return false;
      return best_.pattern == Pattern::nvls || rate * channel_bound(rate) > best_.bw_intra * best_.channels;
    });
  }

  /// No search finds more channels than this.
  int channel_bound(Rate rate) const {
    const auto fitting = [&](const std::vector<Rate>& links) {
      int count = 0;
      for (const Rate link : links) count += LinkBudget::megabytes(link) / LinkBudget::megabytes(rate);
      return count;
    };
    return networked_ ? std::min({goal_.most_channels, fitting(limits_.ports), fitting(limits_.host_links)})
                      : goal_.most_channels;
  }

  bool loosen_cross_nic() {
    const auto can_cross = [&] {
      return best_.pattern == Pattern::ring || best_.pattern == Pattern::balanced_tree;
    };
    const int wish = networked_ && view_.nic_count() > 1 && can_cross() ? settings_.cross_nic : 0;
    goal_.terms.cross_nic = wish == 1 ? 1 : 0;
    if (loosen_inter_type()) return true;
    if (wish != 2 || !can_cross()) return false;
    goal_.terms.cross_nic = 2;
    return loosen_inter_type();
  }

  bool loosen_inter_type() {
    const PathType worst =
        networked_ && limits_.compute_capability < 90 ? PathType::sys : *limits_.inter_types.rbegin();
    PathType& type = goal_.terms.type_inter;
    for (type = *limits_.inter_types.begin(); !loosen_intra_type(); type = next_type(type)) {
      if (type >= worst || (best_.channels > 0 && type >= std::max(best_.type_inter, PathType::pxn)))
        return false;
    }
    return true;
  }

  bool loosen_intra_type() {
    const PathType worst = networked_ ? goal_.terms.type_inter : *limits_.intra_types.rbegin();
    PathType& type = goal_.terms.type_intra;
    for (type = *limits_.intra_types.begin(); !loosen_pattern(); type = next_type(type)) {
      if (type >= worst || (best_.channels > 0 && type >= best_.type_intra)) return false;
    }
    return true;
  }

  bool loosen_pattern() {
    goal_.terms.pattern = best_.pattern;
    if (loosen_sameness()) return true;
    if (goal_.terms.pattern != Pattern::balanced_tree || limits_.compute_capability < 90 ||
        !rules_.tries_plain_tree) {
      return false;
    }
    goal_.terms.pattern = Pattern::plain_tree;
    return loosen_sameness();
  }

  bool loosen_sameness() {
    Outcome outcome{};
    for (const bool same : {true, false}) {
      if (same ? has_heads(goal_.terms.pattern) : on_amd_ && goal_.terms.type_intra == PathType::sys)
        continue;
      goal_.terms.same_channels = same;
      total_steps_ -= allowance();
      outcome = attempt_once();
      if (outcome.complete || (best_.channels > 0 && best_.bw_inter * best_.channels >= limits_.gpu_total))
        return true;
    }
    total_steps_ += outcome.steps_left;
    return total_steps_ < 0 && best_.channels > 0;
  }

  /// A looser type that admits no new path would repeat an earlier attempt step for step, so it is only
  /// charged.
  Outcome attempt_once() {
    SearchTerms effective = goal_.terms;
    effective.type_intra = *std::prev(limits_.intra_types.upper_bound(effective.type_intra));
    if (effective.type_inter < PathType::phb) {
      effective.type_inter = *std::prev(limits_.inter_types.upper_bound(effective.type_inter));
    }
    const auto earlier = std::ranges::find(tried_, effective, &Attempt::terms);
    if (earlier != tried_.end()) return earlier->outcome;
    tried_.push_back({effective, packer_.pack(goal_, allowance(), best_)});
    return tried_.back().outcome;
  }

  int allowance() const { return goal_.terms.same_channels ? steps_with_same_channels : steps_per_attempt; }

  PathType next_type(PathType type) const {
    const auto next = static_cast<PathType>(static_cast<int>(type) + 1);
    const bool exists = settings_.release.paths.has_p2c || (next != PathType::c2c && next != PathType::p2c);
    return exists ? next : next_type(next);
  }

  /// One block cannot keep a fast channel busy, so NCCL makes two of half the rate.
  void split_fast_channels() {
    if (best_.pattern == Pattern::nvls || best_.bw_intra < 25_GBps) return;
    const std::optional<int> most = rules_.most_slow_channels_split;
    if (most && limits_.compute_capability > 80 && best_.bw_intra < 50_GBps && best_.channels > *most) return;
    const int doubled = std::min(2 * best_.channels, goal_.most_channels);
    if (doubled == best_.channels) return;
    for (int channel = 0; best_.channels < doubled; ++channel, ++best_.channels) {
      best_.itineraries.push_back(best_.itineraries[channel]);
    }
    best_.bw_intra = best_.bw_intra / 2;
    best_.bw_inter = best_.bw_inter / 2;
  }

  /// Keeps the channel count, and tries higher rates: both for a ring, else the side that has room to spare.
  void raise_rate() {
    SearchTerms& terms = goal_.terms;
    terms = best_;
    goal_.least_channels = best_.channels;
    if (terms.pattern == Pattern::nvls) goal_.most_channels = best_.channels;
    const auto side = terms.pattern == Pattern::nvls ? &SearchTerms::bw_inter : &SearchTerms::bw_intra;
    const Rate start = best_.bw_inter;
    for (auto rate = limits_.rates.rbegin(); rate != limits_.rates.rend(); ++rate) {
      if (*rate <= start) continue;
      if (terms.pattern == Pattern::ring) {
        terms.bw_inter = *rate;
      } else if (terms.*side != best_.*side || terms.*side >= start * 2) {
        return;
      }
      terms.*side = *rate;
      const Outcome outcome = packer_.pack(goal_, allowance(), best_);
      if (outcome.steps_left == 0 && !outcome.complete) return;
    }
  }

  struct Attempt {
    SearchTerms terms;
    Outcome outcome;
  };

  const View& view_;
  const Settings& settings_;
  const SearchRules& rules_;
  bool networked_;
  bool on_amd_;
  SearchLimits limits_;
  ChannelPacker packer_;
  Goal goal_{};
  SearchResult best_;
  int total_steps_ = 0;
  std::vector<Attempt> tried_;
};

/// Where nothing fits, NCCL takes the GPUs in index order and rates that at next to nothing.
SearchResult or_index_order(SearchResult result, const View& view) {
  if (result.channels > 0) return result;
  const auto nic_of = [](const ViewGpu& gpu) { return gpu.own_nics.empty() ? 0 : gpu.own_nics[0]; };
  const int leaving =
      result.pattern == Pattern::ring ? view.gpu_count() - 1 : std::min(1, view.gpu_count() - 1);
  Itinerary itinerary{std::vector<int>(view.gpu_count()), nic_of(view.gpus()[0]),
                      nic_of(view.gpus()[leaving])};
  std::iota(itinerary.gpus.begin(), itinerary.gpus.end(), 0);
  constexpr Rate rate = Rate::from_gigabytes(0.1);
  return {{result.pattern, rate, rate, PathType::sys, PathType::sys}, 1, 0, {itinerary}};
}

}  // namespace

Searches search_node(const Machine& machine, const View& view, const std::vector<NetDevice>& nics,
                     const Settings& settings, bool networked) {
  const Release& release = settings.release;
  const int gpus = view.gpu_count();
  const Pattern tree = gpus == 1 ? Pattern::plain_tree : Pattern::balanced_tree;
  if (gpus == 1 && !networked) return {or_index_order({}, view), or_index_order({{tree}}, view)};

  Search search(machine, view, nics, settings, networked);
  Searches found;
  // Two NVLink islands are joined by a ring each way.
  const int least_rings = view.islands(PathType::nvl).size() == 2 ? 2 : 1;
  found.ring = or_index_order(search.run(Pattern::ring, least_rings, release.work.most_channels / 2), view);
  found.tree = or_index_order(search.run(tree, found.ring.channels, found.ring.channels), view);

  if (settings.nvls_enable && release.tuning.nvls != NvlsRule::absent && view.has_nvswitch() &&
      search.compute_capability() >= 90 && gpus >= release.tuning.nvls_least_gpus) {
    const int heads = std::min(gpus, most_nvls_heads);
    SearchResult nvls = search.run(Pattern::nvls, networked ? 1 : heads, heads);
    if (nvls.channels > 0) found.nvls = std::move(nvls);
  }
  if (settings.collnet_enable && networked && gpus <= most_collnet_gpus) {
    found.collnet_chain =
        or_index_order(search.run(Pattern::plain_tree, found.ring.channels, found.ring.channels), view);
    SearchResult direct = view.has_nvswitch() ? search.run(Pattern::collnet_direct, 1, gpus) : SearchResult();
    if (direct.channels > 0) found.collnet_direct = std::move(direct);
  }
  return found;
}

const SearchResult& Searches::of(Algorithm algorithm) const {
  switch (algorithm) {
    case Algorithm::ring: return ring;
    case Algorithm::nvls:
    case Algorithm::nvls_tree: return nvls.value();
    case Algorithm::collnet_chain: return collnet_chain.value();
    case Algorithm::collnet_direct: return collnet_direct.value();
    default: return tree;
  }
}

}  // namespace collsim::inline nccl
