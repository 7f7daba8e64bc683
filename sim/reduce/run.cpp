#include "sim/reduce/run.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>
#include <shared_mutex>

#include "model/base/parallel.hpp"
#include "sim/reduce/in_order.hpp"

namespace collsim::inline reduce {
namespace {

template <class Work>
auto with_room(const SimulationOptions& options, Work work) {
  if (options.progress == nullptr) return work();
  std::shared_mutex& memory = options.progress->memory;
  try {
    const std::shared_lock beside_others(memory);
    return work();
  } catch (const std::bad_alloc&) {
    const std::unique_lock alone(memory);
    return work();
  }
}

Draws draws_of(const System& system, const Call& call, const Choice& choice,
               const SimulationOptions& options) {
  Draws draws(system);
  draws.add(system.split(), call, choice, 1, options);
  return draws;
}

int typical_seed(const Draws& draws, const Call& call, const Choice& choice,
                 const SimulationOptions& options) {
  return draws.typical([&](const System& trial) {
    return predict(trial, call, choice, {.progress = options.progress, .effort = options.effort}).time;
  });
}

/// With the system's seed if that is stated, and otherwise with the typical one.
CallResult run_draw(const System& system, const Call& call, const Choice& choice,
                    const SimulationOptions& options) {
  return with_room(options, [&] {
    const Draws draws = draws_of(system, call, choice, options);
    const int seed = typical_seed(draws, call, choice, options);
    const Predictor predict_with = make_predictor(system, call, choice, options);
    CallResult result{.call = call, .choice = choice, .timing = predict_with(seed), .seed = seed};
    if (!options.spread || !draws.differ()) return result;
    result.seeds = draws.spread({seed, result.time()}, [&](int other) {
      const Timing timing = predict_with(other);
      result.timing->stats += timing.stats;
      return timing.time;
    });
    return result;
  });
}

/// `results` has one for each stated seed.
CallResult take_median(const System& system, std::vector<CallResult> results) {
  if (results.size() == 1) return std::move(results.front());
  std::vector<Time> times;
  Stats stats;
  for (const CallResult& result : results) {
    times.push_back(result.time());
    stats += result.timing->stats;
  }
  const SeedSpread spread = spread_of(system, times);
  CallResult median = std::move(results[spread.median.seed - system.seed()]);
  median.timing->stats = stats;
  median.seeds = spread;
  return median;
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
  return with_room(options, [&] { return predict(system, call, choice, options); });
}

System with_typical_seed(const System& system, const Call& call, const Choice& choice,
                         const SimulationOptions& options) {
  return system.with_seed(typical_seed(draws_of(system, call, choice, options), call, choice, options));
}

SeedSpread spread_of(const System& system, const std::vector<Time>& times) {
  std::vector<SeedSpread::Draw> draws(times.size());
  for (int draw = 0; draw < std::ssize(times); ++draw) draws[draw] = {system.seed() + draw, times[draw]};
  std::ranges::stable_sort(draws, {}, &SeedSpread::Draw::time);
  return {static_cast<int>(draws.size()), draws.front(), draws[draws.size() / 2], draws.back()};
}

CallResult run_call(const System& system, const Call& call, const Choice& choice,
                    const SimulationOptions& options) {
  std::vector<CallResult> results(count_seeds(system));
  for (int draw = 0; draw < std::ssize(results); ++draw)
    results[draw] = run_draw(system.with_seed(system.seed() + draw), call, choice, options);
  return take_median(system, std::move(results));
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
  std::vector<std::vector<CallResult>> drawn(calls.size(), std::vector<CallResult>(seeds));
  std::vector<std::atomic<std::size_t>> timed(calls.size());
  InOrder finished(calls.size(), [&](std::size_t call) {
    if (sequel.ready) sequel.ready(results[call]);
  });
  const auto run_seed = [&](std::size_t call, int draw) {
    // For a closed tuner, this takes simulation.
    const Choice choice = system.plan().choose(calls[call], options.stop());
    drawn[call][draw] = run_draw(system.with_seed(system.seed() + draw), calls[call], choice, options);
    if (++timed[call] < seeds) return;
    results[call] = take_median(system, std::move(drawn[call]));
    if (sequel.complete) sequel.complete(call, results[call]);
    finished.add(call);
  };
  const std::vector<std::size_t> order = starting_order(calls, options.jobs, sequel.ready != nullptr);
  share_work(calls.size() * seeds, options, [&](std::size_t i) {
    const std::size_t call = order[i / seeds];
    try {
      if (finished.awaits(call)) run_seed(call, static_cast<int>(i % seeds));
    } catch (...) {
      if (!sequel.ready) throw;
      finished.fail(call, std::current_exception());
    }
  });
  finished.rethrow_first_failure();
  return results;
}

}  // namespace collsim::inline reduce
