#include "sim/reduce/bottleneck/bottleneck.hpp"

#include <fmt/core.h>

#include "model/base/parallel.hpp"
#include "model/nccl/traffic.hpp"
#include "sim/reduce/bottleneck/relief.hpp"
#include "sim/reduce/bottleneck/speedup.hpp"

namespace collsim::inline reduce {
namespace {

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
  if (kind == Limit::launch) return {kind, "kernel launch"};
  return {Limit::latency, fmt::format("{} hops", name(result.choice.protocol))};
}

/// With the seed whose time the result has.
System as_timed(const System& system, const CallResult& result) {
  return result.seeds ? system.with_seed(result.seeds->median.seed) : system;
}

}  // namespace

void find_bottleneck(const System& system, CallResult& result, const SimulationOptions& options,
                     const Predict& predict) {
  if (!result.timing || result.timing->bottleneck) return;
  const std::vector<Limit> kinds = find_relief(system, result, options, predict);
  Bottleneck bottleneck = busiest_of(kinds.front(), result);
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
                    return predict(faster, result.call, result.choice, how);
                  });
}

void find_bottlenecks(const System& system, std::span<CallResult> results, const RunOptions& options) {
  if (options.progress != nullptr) options.progress->total += static_cast<int>(results.size());
  parallel_for(results.size(), options.jobs, [&](std::size_t i) {
    find_bottleneck(system, results[results.size() - 1 - i], options);  // The largest are usually last.
    if (options.progress != nullptr) ++options.progress->done;
  });
}

Time time_if_relieved(const System& system, const CallResult& result, const SimulationOptions& options) {
  const Speedup faster(as_timed(system, result), bottleneck_of(result).relief);
  return predict(faster.system(), result.call, result.choice, options).time;
}

}  // namespace collsim::inline reduce
