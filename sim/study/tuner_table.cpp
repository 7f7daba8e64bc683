// The format is that of plugins/tuner/example in NCCL 2.30.7.

#include "sim/study/tuner_table.hpp"

#include <fmt/core.h>

#include <deque>
#include <limits>

#include "sim/least_gain.hpp"
#include "sim/parallel.hpp"
#include "sim/study/judge.hpp"

namespace collsim {
namespace {

constexpr Bytes any_size(std::numeric_limits<std::int64_t>::max());
constexpr std::array<std::string_view, 7> algorithms_in_csv{
    "tree", "ring", "collnet_direct", "collnet_chain", "nvls", "nvls_tree", "pat"};

/// A tuner that asks for fewer channels cuts a call as a communicator with only that many would.
std::deque<Trial> narrower_plans(const Scenario& scenario, Environment environment, int channels) {
  std::deque<Trial> trials;
  for (int count = channels / 2; count >= 1; count /= 2) {
    environment["NCCL_MIN_NCHANNELS"] = environment["NCCL_MAX_NCHANNELS"] = std::to_string(count);
    trials.emplace_back(scenario, environment);
  }
  return trials;
}

/// NCCL's own pick stands unless another is clearly faster. Each candidate halves its channels while that
/// helps.
CallResult best_way(const System& system, const std::deque<Trial>& narrower, const CallResult& own,
                    const SimulationOptions& options) {
  const auto time = [](const CallResult& result) { return result.timing.value().time; };
  const auto run = [&](const Choice& choice) { return run_call(system, own.call, choice, options); };
  CallResult best = own;
  for (const auto& [algorithm, protocol, estimate] : system.plan().candidates(own.call)) {
    const bool is_own = algorithm == own.choice.algorithm && protocol == own.choice.protocol;
    CallResult result = is_own ? own : run(system.plan().choose(own.call, algorithm, protocol));
    for (const Trial& trial : narrower) {
      // Fewer channels do not make up for being this far behind.
      if (time(result) > time(best) * 3 / 2) break;
      const Choice choice = trial.plan().choose(own.call, algorithm, protocol);
      if (choice.channels >= result.choice.channels) continue;
      CallResult fewer = run(choice);
      if (time(fewer).scaled(least_gain) >= time(result)) break;
      result = std::move(fewer);
    }
    if (time(result) < time(best)) best = std::move(result);
  }
  return time(best).scaled(least_gain) < time(own) ? best : own;
}

/// A choice at each of the scenario's sizes, and NCCL's own at each power of two that is not near one of
/// them.
std::map<Bytes, Choice> choices_by_size(const Plan& plan, Collective collective,
                                        const std::vector<CallResult>& results) {
  std::map<Bytes, Choice> tuned;
  for (const CallResult& result : results) {
    if (result.call.collective == collective && result.call.size > 0_B)
      tuned[result.call.size] = result.choice;
  }
  std::map<Bytes, Choice> all = tuned;
  for (Bytes size = 8_B; size <= 16_GiB; size = size * 2) {
    const auto near = tuned.upper_bound(size / 2);
    if (near == tuned.end() || near->first >= size * 2) all[size] = plan.choose({collective, size});
  }
  return all;
}

/// Each choice holds until halfway to the next size.
void add_rows(Collective collective, const std::map<Bytes, Choice>& choices, std::vector<TunerRow>& rows) {
  std::optional<Bytes> previous;
  for (const auto& [size, choice] : choices) {
    const Bytes least = previous ? (*previous + size) / 2 + 1_B : 0_B;
    const TunerRow row{collective,       least,           any_size,
                       choice.algorithm, choice.protocol, std::max(1, choice.channels)};
    const auto way = [](const TunerRow& of) { return std::tuple(of.algorithm, of.protocol, of.channels); };
    if (!previous || way(rows.back()) != way(row)) {
      if (previous) rows.back().most = least - 1_B;
      rows.push_back(row);
    }
    previous = size;
  }
}

std::string csv_line(const TunerRow& row, int nodes, int ranks) {
  return fmt::format("{},{},{},{},{},{},{},{}\n", nccl_name(row.collective), row.least.count(),
                     row.most.count(), algorithms_in_csv.at(static_cast<std::size_t>(row.algorithm)),
                     lower_case(name(row.protocol)), row.channels, nodes, ranks);
}

}  // namespace

std::string TunerTable::to_csv() const {
  constexpr int any = -1;
  std::string text =
      "# From `sim tune`, for NCCL's example tuner plugin. The first row that matches and can run is used.\n"
      "# collective,min_bytes,max_bytes,algorithm,protocol,channels,nodes,ranks\n";
  for (const TunerRow& row : rows) text += csv_line(row, nodes, ranks);
  text +=
      "# Any other communicator, type or operator. With no row, the plugin would run it on one channel.\n";
  for (const TunerRow& row : fallbacks) text += csv_line(row, any, any);
  return text;
}

void check_tuner_applies(const Scenario& scenario, Warnings& warnings) {
  const Location flag{"--tuner-table"};
  if (std::ranges::all_of(scenario.calls, is_point_to_point, &Call::collective))
    throw InputError(flag,
                     "a tuner has no say in sends and receives, and the scenario has no other collective");
  if (const Version version = scenario.nccl.release.version; version < Version{2, 27, 5}) {
    warnings.add(flag, fmt::format("the example tuner reads such a table from NCCL 2.27.5 on, and this is {}",
                                   to_string(version)));
  }
}

TunerTable make_tuner_table(const Scenario& scenario, const Environment& environment,
                            std::vector<CallResult> results, const RunOptions& options) {
  const Trial trial(scenario, environment);
  const Plan& plan = trial.plan();
  const std::deque<Trial> narrower = narrower_plans(scenario, environment, plan.channels());
  if (options.progress != nullptr) options.progress->total += static_cast<int>(results.size());
  parallel_for(results.size(), options.jobs, [&](std::size_t i) {
    CallResult& result = results[results.size() - 1 - i];  // the largest are usually last
    result = best_way(trial.system(), narrower, result, options);
    if (options.progress != nullptr) ++options.progress->done;
  });

  TunerTable table{plan.layout().nodes(), plan.layout().ranks()};
  for (const Collective collective : collectives_with_a_choice) {
    add_rows(collective, choices_by_size(plan, collective, results), table.rows);
    table.fallbacks.push_back(
        {collective, 0_B, any_size, Algorithm::ring, Protocol::simple, plan.channels()});
  }
  table.results = std::move(results);
  return table;
}

}  // namespace collsim
