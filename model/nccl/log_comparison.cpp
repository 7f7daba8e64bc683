// Sets a plan beside the one that NCCL logged.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/base/unit_text.hpp"
#include "model/hardware/wording.hpp"
#include "model/nccl/logged_tuning.hpp"
#include "model/nccl/plan.hpp"
#include "model/nccl/settings_file.hpp"
#include "model/nccl/tuner.hpp"

namespace collsim::inline nccl {
namespace {

class Comparison {
 public:
  Comparison(const Plan& plan, const SettingsFile& file, Warnings& warnings)
      : plan_(plan), log_(file.log.value()), where_{file.path}, warnings_(warnings) {}

  void run() {
    const Layout& layout = plan_.layout();
    if (log_.ranks.value_or(layout.ranks()) != layout.ranks() ||
        log_.nodes.value_or(layout.nodes()) != layout.nodes()) {
      warnings_.add(
          where_, fmt::format("the log is of another number of ranks or nodes ({} ranks), so its plan is not "
                              "compared with this one",
                              log_.ranks.value()));
      return;
    }
    if (log_.plan.channels) compare("the channels", *log_.plan.channels, plan_.channels());
    if (layout.nodes() > 1) compare_network();
    for (const LoggedSearch& search : log_.plan.searches) compare_search(search);
    compare_choices();
    compare_latencies();
  }

 private:
  template <class Text>
  void compare(std::string_view what, const Text& logged, const Text& ours) {
    if (logged != ours)
      warnings_.add(where_, fmt::format("NCCL's plan differs in {}: the log has {}, and this run {}", what,
                                        logged, ours));
  }

  void compare_network() {
    if (log_.network) compare("the network", name_of(*log_.network), name_of(plan_.network_kind()));
    if (log_.hops.net == 0) return;
    bool gdr = false;
    const std::vector<int> ring = plan_.layout().ring(0);
    for (std::size_t i = 0; i < ring.size() && !gdr; ++i) {
      const Hop hop = plan_.hop(Algorithm::ring, 0, ring[i], ring[(i + 1) % ring.size()]);
      gdr = hop.transport == Transport::net && (hop.send.gdr || hop.receive.gdr);
    }
    const auto state = [](bool on) { return std::string_view(on ? "it on" : "it off"); };
    compare("GPUDirect RDMA", state(log_.hops.net_gdr > 0), state(gdr));
  }

  void compare_search(const LoggedSearch& logged) {
    constexpr int ring = static_cast<int>(Pattern::ring);
    if (logged.pattern > ring) return;
    const SearchResult& ours = logged.pattern == ring ? plan_.ring_search() : plan_.tree_search();
    const bool between_nodes = plan_.layout().nodes() > 1;
    const auto text = [&](int channels, Rate intra, Rate inter, std::string_view inside,
                          std::string_view outside) {
      return between_nodes ? fmt::format("{} x {:g}/{:g} GB/s over {}/{}", channels, intra.gigabytes(),
                                         inter.gigabytes(), inside, outside)
                           : fmt::format("{} x {:g} GB/s over {}", channels, intra.gigabytes(), inside);
    };
    compare(logged.pattern == ring ? "the rings found" : "the trees found",
            text(logged.channels, logged.bw_intra, logged.bw_inter, logged.type_intra, logged.type_inter),
            text(ours.channels, ours.bw_intra, ours.bw_inter, name(ours.type_intra), name(ours.type_inter)));
  }

  static std::string label(Algorithm algorithm, Protocol protocol) {
    return fmt::format("{} {}", name(algorithm), name(protocol));
  }

  /// Names the largest call that differs. Releases disagree on the size that they log for a call of blocks.
  void compare_choices() {
    std::vector<LoggedChoice> choices = tuning_.choices;
    std::erase_if(choices, [](const LoggedChoice& choice) {
      return !choice.collective || *choice.collective > Collective::reduce ||
             has_blocks(*choice.collective) || choice.size > 1024_GiB;
    });
    std::ranges::stable_sort(choices, {}, &LoggedChoice::size);
    int differing = 0;
    std::string what;
    std::pair<std::string, std::string> picks;
    for (const LoggedChoice& logged : choices) {
      const Call call{.collective = logged.collective.value(), .size = logged.size};
      if (plan_.tuner() == Chooser::closed_tuner || plan_.candidates(call).empty()) continue;
      const Choice ours = plan_.choose(call);
      if (ours.algorithm == logged.algorithm && ours.protocol == logged.protocol) continue;
      what = fmt::format("{} of {} logged calls, as in {} of {}", ++differing, choices.size(),
                         name(call.collective), to_string(call.size));
      picks = {label(logged.algorithm, logged.protocol), label(ours.algorithm, ours.protocol)};
    }
    compare(what, picks.first, picks.second);
  }

  /// NCCL's estimate for the smallest call is the latency in its table. Names the first that differs.
  void compare_latencies() {
    const Call call{.collective = Collective::all_reduce, .size = 4_B};
    const std::vector<Candidate> candidates = plan_.by_estimate(call);
    for (const LoggedEstimate& logged : tuning_.estimates) {
      const Candidate* ours = find_candidate(candidates, logged.algorithm, logged.protocol);
      if (logged.collective != call.collective || ours == nullptr) continue;
      if (std::abs(ours->estimate.us() - logged.latency.us()) < 0.1 + 0.02 * logged.latency.us()) continue;
      return compare("its estimate of all_reduce's latency with " + label(logged.algorithm, logged.protocol),
                     fmt::format("{:.1f} us", logged.latency.us()),
                     fmt::format("{:.1f} us", ours->estimate.us()));
    }
  }

  const Plan& plan_;
  const DebugLog& log_;
  LoggedTuning tuning_ = read_logged_tuning(log_.plan);
  Location where_;
  Warnings& warnings_;
};

}  // namespace

void compare_with_log(const Plan& plan, Warnings& warnings) {
  const SettingsFile* file = plan.settings().file.get();
  if (file != nullptr && file->log) Comparison(plan, *file, warnings).run();
}

}  // namespace collsim::inline nccl
