// The format is that of plugins/tuner/example in NCCL 2.30.7.

#include "sim/study/tuner_table.hpp"

#include <fmt/core.h>

#include <limits>

#include "model/base/spelling.hpp"
#include "sim/reduce/least_gain.hpp"
#include "sim/study/usual_picks.hpp"

namespace collsim::inline study {
namespace {

constexpr std::array<std::string_view, 7> algorithms_in_csv{
    "tree", "ring", "collnet_direct", "collnet_chain", "nvls", "nvls_tree", "pat"};

/// Finds a better way than the usual one to run a call.
class RuleFinder {
 public:
  RuleFinder(const Scenario& scenario, const Environment& environment, const Environment& before,
             const SimulationOptions& options)
      : scenario_(scenario),
        environment_(environment),
        usual_(scenario, environment),
        before_(scenario, before),
        options_(options) {}

  const Plan& plan() const { return usual_.plan(); }

  /// None unless it is clearly faster. It holds over as much of `least` to `most` as it does not slow.
  std::optional<TunerRule> find(const CallResult& usual, Bytes least, Bytes most) const {
    std::optional<TunerRule> rule = fastest(usual);
    if (!rule) return rule;
    const Experiment trial = with_rule(*rule);
    rule->least = farthest(trial, usual.call, least);
    rule->most = farthest(trial, usual.call, most);
    return rule;
  }

 private:
  Experiment with_rule(const TunerRule& rule) const {
    return {scenario_, environment_, std::make_shared<TunerRules>(TunerRules{.rules = {rule}})};
  }

  /// Each candidate halves its channels while that helps.
  std::optional<TunerRule> fastest(const CallResult& usual) const {
    const Call& call = usual.call;
    std::optional<TunerRule> best;
    Time to_beat = usual.time().scaled(1 / least_gain);
    for (const auto& [algorithm, protocol, estimate] : plan().candidates(call, options_.stop())) {
      TunerRule rule{.collective = call.collective,
                     .most = Bytes(std::numeric_limits<std::int64_t>::max()),
                     .algorithm = algorithm,
                     .protocol = protocol,
                     .nodes = plan().layout().nodes(),
                     .ranks = plan().layout().ranks()};
      CallResult result = with_rule(rule).predict_call(call, options_);
      // Fewer channels do not make up for being far behind.
      while (result.choice.channels > 1 && result.time() <= to_beat * 3 / 2) {
        TunerRule narrower = rule;
        narrower.channels = result.choice.channels / 2;
        CallResult fewer = with_rule(narrower).predict_call(call, options_);
        if (fewer.time().scaled(least_gain) >= result.time()) break;
        rule = narrower;
        result = std::move(fewer);
      }
      if (result.time() >= to_beat) continue;
      to_beat = result.time();
      best = rule;
    }
    return best;
  }

  /// The bound, or a size nearer to the call's if the trial is too slow there.
  Bytes farthest(const Experiment& trial, const Call& call, Bytes bound) const {
    const Bytes grain =
        has_blocks(call.collective) ? 16_B * plan().layout().ranks() : element_size(call.type);
    for (int tries = 0; tries < 3; ++tries, bound = (bound + call.size) / 2) {
      Call edge = call;
      edge.size = bound < call.size ? round_up(bound, grain) : round_down(bound, grain);
      const Time taken = trial.predict_call(edge, options_).time();
      if (taken <= usual_.predict_call(edge, options_).time() ||
          taken <= before_.predict_call(edge, options_).time().scaled(least_gain))
        return bound;
    }
    return call.size;
  }

  const Scenario& scenario_;
  const Environment& environment_;
  Experiment usual_;
  Experiment before_;
  const SimulationOptions& options_;
};

/// A rule reaches halfway to the next size, which is taken to be at most twice or half as large.
std::vector<TunerRule> tuned_rules(const RuleFinder& finder, std::vector<CallResult> results,
                                   const RunOptions& options) {
  std::erase_if(results, [](const CallResult& result) {
    return is_point_to_point(result.call.collective) || result.call.size == 0_B;
  });
  const auto place = [](const CallResult& result) {
    return std::pair(result.call.collective, result.call.size);
  };
  std::ranges::sort(results, {}, place);
  const auto is_same = [&](const CallResult& a, const CallResult& b) { return place(a) == place(b); };
  results.erase(std::unique(results.begin(), results.end(), is_same), results.end());

  std::vector<std::optional<TunerRule>> found(results.size());
  share_work(results.size(), options, [&](std::size_t from_last) {
    const std::size_t i = results.size() - 1 - from_last;
    const Call& call = results[i].call;
    const auto is_alike = [&](std::size_t other) {
      return other < results.size() && results[other].call.collective == call.collective;
    };
    const Bytes below = std::max(call.size / 2, is_alike(i - 1) ? results[i - 1].call.size : 0_B);
    const Bytes above = is_alike(i + 1) ? std::min(call.size * 2, results[i + 1].call.size) : call.size * 2;
    found[i] = finder.find(results[i], (below + call.size) / 2 + 1_B, (call.size + above) / 2);
  });
  std::vector<TunerRule> rules;
  for (const std::optional<TunerRule>& rule : found) {
    if (rule) add_rule(rules, *rule);
  }
  return rules;
}

std::string csv_rows(const std::vector<TunerRule>& rules) {
  constexpr int any = -1;
  std::string text;
  for (const TunerRule& rule : rules) {
    text += fmt::format("{},{},{},{},{},{},{},{}\n", nccl_name(rule.collective), rule.least.count(),
                        rule.most.count(), algorithms_in_csv.at(static_cast<std::size_t>(rule.algorithm)),
                        lower_case(name(rule.protocol)), rule.channels, rule.nodes.value_or(any),
                        rule.ranks.value_or(any));
  }
  return text;
}

std::vector<std::string> notes_on_plugin(const Plan& plan) {
  std::vector<std::string> notes{
      "The table needs the example tuner plugin of NCCL 2.30.3 or later, which also loads into NCCL 2.28 and "
      "2.29. "
      "The copies in 2.27.5 to 2.29.7 crash on any table."};
  if (plan.tuner() == Chooser::table) {
    notes.push_back(fmt::format("It takes the place of the table {}.", plan.tuner_name()));
  } else if (plan.tuner() == Chooser::closed_tuner) {
    notes.push_back(
        fmt::format("NCCL loads one tuner, so this replaces that of {}, whose real picks are not known.",
                    plan.tuner_name()));
  } else if (!plan.tuner_name().empty()) {
    notes.push_back(fmt::format(
        "NCCL loads one tuner, so this replaces that of {}. The table repeats its picks for this job only.",
        plan.tuner_name()));
  }
  return notes;
}

}  // namespace

void check_tuner_applies(const Scenario& scenario, Warnings& warnings) {
  const Location flag{"--tuner-table"};
  if (std::ranges::all_of(scenario.calls, is_point_to_point, &Call::collective))
    throw InputError(flag,
                     "a tuner has no say in sends and receives, and the scenario has no other collective");
  const Version version = scenario.nccl.release.version;
  if (version < Version{2, 19, 0})
    throw InputError(flag,
                     fmt::format("tuner plugins came with NCCL 2.19, and this is {}", to_string(version)));
  if (version < Version{2, 28, 0}) {
    warnings.add(flag,
                 fmt::format("NCCL {} cannot load the example tuner that works; upgrade to 2.28, or the "
                             "table needs a plugin of your own",
                             to_string(version)));
  }
}

TunerTable make_tuner_table(const Scenario& scenario, const Environment& environment,
                            const std::vector<CallResult>& results, Bystanders& bystanders, OtherCalls others,
                            const RunOptions& options) {
  const RuleFinder finder(scenario, environment, bystanders.before().environment, options);
  const std::vector<TunerRule> tuned = tuned_rules(finder, results, options);
  TunerTable table{
      .csv =
          "# The first row that matches and can run is used. With 0 channels, NCCL's count stays.\n"
          "# collective,min_bytes,max_bytes,algorithm,protocol,channels,nodes,ranks\n" +
          csv_rows(tuned) +
          "# The rest repeat what is picked without a table: a call with no row would get one channel.\n" +
          csv_rows(usual_picks(scenario, environment, options.stop())),
      .notes = notes_on_plugin(finder.plan())};

  if (tuned.empty())
    table.notes.emplace_back("No row of the table gains 2%, so the job is as well off without it.");

  Warnings misread;
  const Setup setup{environment,
                    std::make_shared<TunerRules>(read_tuner_rules(table.csv, "--tuner-table", misread))};
  if (!misread.messages().empty()) throw std::logic_error(misread.messages().front());
  if (const auto harm = bystanders.find_harm(setup, others, Bystanders::Sizes::all)) {
    throw InputError(
        {"--tuner-table"},
        fmt::format("the table {}; leave it out, or say with --other-calls that the job makes no such call",
                    harm->describe()));
  }
  table.results = run_calls(Experiment(scenario, environment, setup.table).system(), scenario.calls, options);
  return table;
}

}  // namespace collsim::inline study
