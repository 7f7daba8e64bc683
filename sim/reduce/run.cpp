#include "sim/reduce/run.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>
#include <shared_mutex>

#include "model/base/parallel.hpp"
#include "model/hardware/fabric.hpp"
#include "sim/reduce/in_order.hpp"

namespace collsim::inline reduce {
namespace {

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

/// The largest calls start first, so that no thread is left alone with one at the end. If someone waits for
/// the first results, only half of the threads start so, and the others go in order.
std::vector<std::size_t> starting_order(const std::vector<Call>& calls, int jobs, bool awaited) {
  std::vector<std::size_t> order(calls.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return calls[i].size; });
  if (awaited) std::sort(order.begin() + std::min<std::ptrdiff_t>(jobs / 2, std::ssize(order)), order.end());
  return order;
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
                                  const RunOptions& options, const Sequel& sequel) {
  std::vector<CallResult> results;
  results.reserve(calls.size());
  const Plan by_estimates = system.plan().judged_by(nullptr);
  for (const Call& call : calls) results.push_back({call, by_estimates.choose(call)});
  if (options.plan_only) {
    if (sequel.ready) std::ranges::for_each(results, sequel.ready);
    return results;
  }

  const std::size_t seeds = count_seeds(system);
  std::vector<std::vector<Timing>> timings(calls.size(), std::vector<Timing>(seeds));
  std::vector<std::atomic<std::size_t>> timed(calls.size());
  InOrder finished(calls.size(), [&](std::size_t call) {
    if (sequel.ready) sequel.ready(results[call]);
  });
  const auto run_draw = [&](std::size_t call, int draw) {
    // For a closed tuner, this takes simulation.
    const Choice choice = system.plan().choose(calls[call], options.stop());
    timings[call][draw] =
        predict_with_room(system.with_seed(system.seed() + draw), calls[call], choice, options);
    if (++timed[call] < seeds) return;
    results[call].choice = choice;
    take_median(system, std::move(timings[call]), results[call]);
    if (sequel.complete) sequel.complete(call, results[call]);
    finished.add(call);
  };
  const std::vector<std::size_t> order = starting_order(calls, options.jobs, sequel.ready != nullptr);
  share_work(calls.size() * seeds, options, [&](std::size_t i) {
    const std::size_t call = order[i / seeds];
    try {
      if (finished.awaits(call)) run_draw(call, static_cast<int>(i % seeds));
    } catch (...) {
      if (!sequel.ready) throw;
      finished.fail(call, std::current_exception());
    }
  });
  finished.rethrow_first_failure();
  return results;
}

}  // namespace collsim::inline reduce
