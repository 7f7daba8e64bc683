#include "sim/reduce/bottleneck/bottleneck.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "model/nccl/traffic.hpp"
#include "model/scenario/distance.hpp"
#include "sim/reduce/bottleneck/evidence.hpp"
#include "sim/reduce/bottleneck/speedup.hpp"
#include "sim/reduce/least_gain.hpp"
#include "sim/reduce/screening.hpp"

namespace collsim::inline reduce {
namespace {

/// Savings are shares of the call's time. Two that differ by less than this are the same.
constexpr double noise = 1 - 1 / least_gain;
/// A part that saves less at twice the speed does not limit the call by itself.
constexpr double clear_saving = 0.05;
/// Of savings that are nearly the same, the likelier suspect's stands.
constexpr double tie = 0.005;

/// A loop of more events is worth replacing by a lone call, if that takes as long as the loop's calls do.
constexpr std::int64_t costly_events = 100'000;
constexpr double lone_call_tolerance = 0.1;
/// After more, the trials are timed roughly.
constexpr std::int64_t too_many_events = 400'000;

using Kinds = std::vector<Limit>;

/// Tries the kinds of part that the evidence neither convicts nor clears.
class ReliefSearch {
 public:
  ReliefSearch(const System& system, const CallResult& result, const SimulationOptions& options,
               const Predict& predict)
      : system_(system),
        timing_(result.timing.value()),
        choice_(result.choice),
        predict_(predict),
        has_rough_time_(has_rough_time(system, result.call, result.choice, options)),
        options_{.exact = options.exact,
                 .progress = options.progress,
                 .effort = options.effort,
                 .fits = options.fits},
        baseline_(timing_.time) {}

  /// The kind of part whose `Speedup` saves most, followed by any without which it saves little.
  Kinds run() {
    const Kinds kinds = search();
    // Nobody can speed light up, so a window that does about as much for a long round trip is the limit.
    const bool is_distance = kinds == Kinds{Limit::latency} && spans_distance(system_.scenario());
    return is_distance && saving({Limit::window}) > 0.9 * saving(kinds) ? Kinds{Limit::window} : kinds;
  }

 private:
  Kinds search() {
    Evidence evidence(timing_, choice_);
    const Kinds suspects = evidence.suspects();
    const Limit likeliest = suspects.front();
    if (timing_.time == Time() || is_beyond_doubt(evidence, suspects)) return {likeliest};
    const bool too_costly = timing_.stats.events > too_many_events && has_rough_time_;
    if (timing_.basis != Basis::recurrence && !too_costly) {
      try_lone_call();
    } else {
      go_without_samples();
    }

    // Under half of what its place on the path promised: the path did not show what the call waits for.
    if (2 * saving({likeliest}) < std::max(evidence.most_saving(likeliest), clear_saving))
      evidence.doubt_path();
    Limit best = likeliest;
    for (const Limit kind : suspects) {
      const double to_beat = std::max(saving({best}), 0.0);
      if (evidence.most_saving(kind) > to_beat + noise && saving({kind}) > std::max(to_beat + tie, noise))
        best = kind;
    }
    return with_partners(best);
  }

  static bool is_beyond_doubt(const Evidence& evidence, const Kinds& suspects) {
    const double sure = evidence.least_saving(suspects.front());
    return sure >= clear_saving && std::all_of(suspects.begin() + 1, suspects.end(), [&](Limit other) {
             return evidence.most_saving(other) <= sure + noise;
           });
  }

  /// A trial would need a sample of its own, and the fit hardly changes what it saves.
  void go_without_samples() {
    options_.rough = true;
    options_.effort = 0;
    baseline_ = predict_(system_, options_).time;
  }

  void try_lone_call() {
    const auto is_near = [&](Time time) {
      return std::abs(ratio(time, timing_.time) - 1) < lone_call_tolerance;
    };
    const bool is_loop =
        !system_.scenario().workload && system_.job().iterations > 1 && timing_.stats.calls > 1;
    if (!is_loop || timing_.stats.events < costly_events || !is_near(timing_.last_rank)) return;
    options_.lone_call = true;
    const Time lone = predict_(system_, options_).time;
    options_.lone_call = is_near(lone);
    if (options_.lone_call) baseline_ = lone;
  }

  /// Adds whatever the call then waits for until it is clearly shorter, and drops what that did not take.
  Kinds with_partners(Limit first) {
    Kinds kinds{first};
    while (saving(kinds) < clear_saving) {
      const Kinds next = Evidence(faster(kinds), choice_).suspects();
      const auto partner =
          std::ranges::find_if(next, [&](Limit kind) { return std::ranges::count(kinds, kind) == 0; });
      if (partner == next.end()) return {first};
      kinds.push_back(*partner);
    }
    for (const Limit kind : Kinds(kinds.begin(), kinds.end() - 1)) {
      if (kinds.size() == 2 || (kind == first && saving({first}) > noise)) continue;
      Kinds fewer = kinds;
      std::erase(fewer, kind);
      if (saving(fewer) >= clear_saving) kinds = fewer;
    }
    return kinds;
  }

  const Timing& faster(const Kinds& kinds) {
    const auto known = trials_.find(kinds);
    if (known != trials_.end()) return known->second;
    return trials_.emplace(kinds, predict_(Speedup(system_, kinds).system(), options_)).first->second;
  }
  double saving(const Kinds& kinds) { return 1 - ratio(faster(kinds).time, baseline_); }

  const System& system_;
  const Timing& timing_;
  const Choice& choice_;
  const Predict& predict_;
  bool has_rough_time_;
  SimulationOptions options_;  // of the trials
  Time baseline_;              // with those options
  std::map<Kinds, Timing> trials_;
};

/// The part that stands for a kind that a `Speedup` speeds up.
Bottleneck busiest_of(Limit kind, const CallResult& result) {
  const Timing& timing = result.timing.value();
  const auto utilisation = [&](Limit of) { return timing.busiest[of].value_or(Load{}).utilisation; };
  // SMs and credits have no names of their own.
  const std::string where = result.call.collective == Collective::alltoallv
                                ? fmt::format(", hot rank {}", result.call.traffic->hottest().rank)
                                : "";
  if (kind == Limit::window) return {kind, "credits for buffer slots" + where};
  if (kind == Limit::channel && utilisation(kind) <= timing.sm_utilisation) {
    if (timing.stats.transfers == 0) return {kind, "a copy within the GPU"};
    const int sms = result.choice.channels;
    return {kind, fmt::format("copy rate of {} SM{}{}", sms, sms == 1 ? "" : "s", where)};
  }
  if (kind == Limit::tcp_flow && utilisation(Limit::window) > utilisation(kind)) kind = Limit::window;
  if (const std::optional<Load>& busiest = timing.busiest[kind]) return {kind, busiest->name};
  const Algorithm algorithm = result.choice.algorithm;
  if (kind == Limit::launch)
    return {kind, algorithm == Algorithm::deepep_low_latency ? "the kernel's fixed time" : "kernel launch"};
  if (is_deepep(algorithm)) return {Limit::latency, "the way of the last token"};
  return {Limit::latency, fmt::format("{} hops", name(result.choice.protocol))};
}

}  // namespace

void find_bottleneck(const System& system, CallResult& result, const SimulationOptions& options,
                     const Predict& predict) {
  if (!result.timing || result.timing->bottleneck) return;
  const Kinds kinds = ReliefSearch(system, result, options, predict).run();
  Bottleneck bottleneck = busiest_of(kinds.front(), result);
  if (bottleneck.kind == Limit::latency && result.timing->busiest[Limit::fabric] &&
      spans_distance(system.scenario()))
    bottleneck.name += " over the distance";
  for (std::size_t i = 1; i < kinds.size(); ++i) {
    const Bottleneck partner = busiest_of(kinds[i], result);
    bottleneck.name +=
        fmt::format("{} {}: {}", i == 1 ? ", together with" : " and", name(partner.kind), partner.name);
  }
  bottleneck.relief = kinds;
  result.timing->bottleneck = std::move(bottleneck);
}

void find_bottleneck(const System& system, CallResult& result, const SimulationOptions& options) {
  find_bottleneck(as_timed(system, result), result, options,
                  [&](const System& faster, const SimulationOptions& how) {
                    return predict_with_room(faster, result.call, result.choice, how);
                  });
}

void find_bottlenecks(const System& system, std::span<CallResult> results, const RunOptions& options) {
  share_work(results.size(), options, [&](std::size_t i) {
    find_bottleneck(system, results[results.size() - 1 - i], options);  // The largest are usually last.
  });
}

Forecast with_bottlenecks(const Forecast& timing) {
  constexpr double usual_trials = 0.5;  // Most calls need none, and a few need several.
  Forecast all = timing.times(1 + usual_trials / timing.seeds);
  all.longest *= 1 + usual_trials;  // One thread runs a call's trials, with one seed.
  return all;
}

Time time_if_relieved(const System& system, const CallResult& result, const SimulationOptions& options) {
  const Speedup faster(as_timed(system, result), bottleneck_of(result).relief);
  return predict(faster.system(), result.call, result.choice, options).time;
}

}  // namespace collsim::inline reduce
