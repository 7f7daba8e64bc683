#include "sim/reduce/run.hpp"

#include <mutex>
#include <numeric>
#include <shared_mutex>

#include "model/base/parallel.hpp"
#include "model/hardware/fabric.hpp"

namespace collsim::inline reduce {
namespace {

/// A prediction that runs out of memory beside others is tried again alone, so that the number of threads
/// does not decide whether there is an answer.
Timing predict_with_room(const System& system, const Call& call, const Choice& choice,
                         const SimulationOptions& options) {
  if (options.progress == nullptr) return predict(system, call, choice, options);
  std::shared_mutex& memory = options.progress->memory;
  try {
    const std::shared_lock beside_others(memory);
    return predict(system, call, choice, options);
  } catch (const std::bad_alloc&) {
    const std::unique_lock alone(memory);
    return predict(system, call, choice, options);
  }
}

/// `timings` has one for each seed.
void take_median(const System& system, std::vector<Timing> timings, CallResult& result) {
  std::vector<Time> times;
  Stats stats;
  for (const Timing& timing : timings) {
    times.push_back(timing.time);
    stats += timing.stats;
  }
  const SeedSpread spread = spread_of(system, times);
  result.timing.emplace(std::move(timings[spread.median.seed - system.seed()])).stats = stats;
  if (spread.count > 1) result.seeds = spread;
}

}  // namespace

void share_work(std::size_t count, const RunOptions& options, const std::function<void(std::size_t)>& work) {
  Progress unwatched;
  Progress& progress = options.progress != nullptr ? *options.progress : unwatched;
  progress.total += static_cast<int>(count);
  parallel_for(count, options.jobs, [&](std::size_t i) {
    progress.throw_if_cancelled();
    work(i);
    ++progress.done;
  });
}

int count_seeds(const System& system) {
  return system.cluster().fabric ? system.cluster().fabric->seeds() : 1;
}

SeedSpread spread_of(const System& system, const std::vector<Time>& times) {
  std::vector<SeedSpread::Draw> draws(times.size());
  for (int draw = 0; draw < std::ssize(times); ++draw) draws[draw] = {system.seed() + draw, times[draw]};
  std::ranges::stable_sort(draws, {}, &SeedSpread::Draw::time);
  return {static_cast<int>(draws.size()), draws.front(), draws[draws.size() / 2], draws.back()};
}

CallResult run_call(const System& system, const Call& call, const Choice& choice,
                    const SimulationOptions& options) {
  std::vector<Timing> timings(count_seeds(system));
  for (int draw = 0; draw < std::ssize(timings); ++draw)
    timings[draw] = predict_with_room(system.with_seed(system.seed() + draw), call, choice, options);
  CallResult result{call, choice};
  take_median(system, std::move(timings), result);
  return result;
}

std::vector<CallResult> run_calls(const System& system, const std::vector<Call>& calls,
                                  const RunOptions& options) {
  std::vector<CallResult> results;
  results.reserve(calls.size());
  const Plan by_estimates = system.plan().judged_by(nullptr);
  for (const Call& call : calls) results.push_back({call, by_estimates.choose(call)});
  if (options.plan_only) return results;

  // The largest go first, so that no thread is left alone with one at the end.
  std::vector<std::size_t> order(calls.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return calls[i].size; });
  const std::size_t seeds = count_seeds(system);
  std::vector<std::vector<Timing>> timings(calls.size(), std::vector<Timing>(seeds));
  share_work(calls.size() * seeds, options, [&](std::size_t i) {
    const std::size_t call = order[i / seeds];
    const auto draw = static_cast<int>(i % seeds);
    const Choice choice = system.plan().choose(calls[call]);  // which for a closed tuner takes simulation
    timings[call][draw] =
        predict_with_room(system.with_seed(system.seed() + draw), calls[call], choice, options);
    if (draw == 0) results[call].choice = choice;
  });
  for (std::size_t i = 0; i < calls.size(); ++i) take_median(system, std::move(timings[i]), results[i]);
  return results;
}

}  // namespace collsim::inline reduce
