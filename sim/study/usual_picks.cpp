#include "sim/study/usual_picks.hpp"

#include <limits>
#include <set>

#include "sim/study/communicators.hpp"

namespace collsim::inline study {
namespace {

constexpr Bytes any_size(std::numeric_limits<std::int64_t>::max());
constexpr Bytes largest_pick = 64_GiB;

/// The plugin passes over a rule that a call cannot use, so a less widely usable one is backed by a second.
enum class Reach { some_calls, every_call, every_path };

template <class Pair>
Reach reach_of(const Pair& pair) {
  if (pair.algorithm != Algorithm::ring && pair.algorithm != Algorithm::tree) return Reach::some_calls;
  return pair.protocol == Protocol::ll128 ? Reach::every_call : Reach::every_path;
}

auto action_of(const TunerRule& rule) { return std::tie(rule.algorithm, rule.protocol, rule.channels); }

Scenario without_tuner(Scenario scenario) {
  scenario.nccl.tuner = {.off = true};
  return scenario;
}

/// Reads the picks off one communicator.
class PickReader {
 public:
  PickReader(const Scenario& scenario, const Environment& environment, std::stop_token stop)
      : trial_(scenario, environment), stop_(std::move(stop)) {
    if (plan().tuner() != Chooser::nccl) untuned_.emplace(without_tuner(scenario), environment);
  }

  const Plan& plan() const { return trial_.plan(); }

  /// Empty conditions match any communicator, which may not have the same paths.
  void add_rules(std::optional<int> nodes, std::optional<int> ranks, std::vector<TunerRule>& rules) const {
    for (const Collective collective : collectives_with_a_choice) {
      for (const Reach reach : {Reach::some_calls, Reach::every_call, Reach::every_path}) {
        if (reach == Reach::every_path && ranks) continue;
        const Span span{{.collective = collective, .nodes = nodes, .ranks = ranks}, reach, rules};
        cover(span, 0_B, 64_B * plan().layout().ranks());
        Bytes least = 64_B * plan().layout().ranks() + 1_B;
        for (; least < largest_pick; least = least * 2 - 1_B) cover(span, least, (least - 1_B) * 2);
        emit(span, least, any_size, pick(span, least));
      }
    }
  }

 private:
  struct Span {
    TunerRule conditions;
    Reach reach;
    std::vector<TunerRule>& rules;
  };

  /// The best pair of that reach. None if a rule of less reach already has it.
  std::optional<TunerRule> pick(const Span& span, Bytes size) const {
    const Call call{span.conditions.collective, std::max(size, 16_B * plan().layout().ranks())};
    const std::vector<Candidate> candidates = plan().candidates(call, stop_);
    const auto best_from = [&](int reach) {
      return std::ranges::find_if(candidates, [&](const Candidate& candidate) {
        return static_cast<int>(reach_of(candidate)) >= reach;
      });
    };
    const auto reach = static_cast<int>(span.reach);
    const auto best = best_from(reach);
    if (best == candidates.end() || (reach > 0 && best == best_from(reach - 1))) return std::nullopt;
    TunerRule rule = span.conditions;
    rule.algorithm = best->algorithm;
    rule.protocol = best->protocol;
    if (untuned_ && rule.ranks) {
      const int channels = plan().choose(call, rule.algorithm, rule.protocol).channels;
      if (channels != untuned_->plan().choose(call, rule.algorithm, rule.protocol).channels)
        rule.channels = channels;
    }
    return rule;
  }

  /// Finds to the byte where the pick changes. Each pick of a closed tuner takes simulations, so that of the
  /// largest size stands for all.
  void cover(const Span& span, Bytes least, Bytes most) const {
    const std::optional<TunerRule> last = pick(span, most);
    if (plan().tuner() == Chooser::closed_tuner) return emit(span, least, most, last);
    const std::optional<TunerRule> first = pick(span, least);
    if (first && last ? action_of(*first) == action_of(*last) : !first && !last)
      return emit(span, least, most, last);
    const Bytes middle = (least + most) / 2;
    cover(span, least, middle);
    cover(span, middle + 1_B, most);
  }

  static void emit(const Span& span, Bytes least, Bytes most, std::optional<TunerRule> rule) {
    if (!rule) return;
    rule->least = least;
    rule->most = most;
    add_rule(span.rules, *rule);
  }

  Experiment trial_;
  std::stop_token stop_;
  std::optional<Experiment> untuned_;  // to tell a tuner's channels from NCCL's
};

}  // namespace

void add_rule(std::vector<TunerRule>& rules, const TunerRule& rule) {
  const auto all_but_sizes = [](const TunerRule& of) {
    return std::tuple_cat(action_of(of), std::tie(of.collective, of.nodes, of.ranks));
  };
  if (!rules.empty() && all_but_sizes(rules.back()) == all_but_sizes(rule) &&
      rules.back().most == rule.least - 1_B) {
    rules.back().most = rule.most;
  } else {
    rules.push_back(rule);
  }
}

std::vector<TunerRule> usual_picks(const Scenario& scenario, const Environment& environment,
                                   const std::stop_token& stop) {
  const PickReader whole(scenario, environment, stop);
  std::vector<RankGroup> groups = likely_groups(scenario);
  if (whole.plan().tuner() != Chooser::closed_tuner)
    std::ranges::copy(rarer_groups(scenario), std::back_inserter(groups));

  std::vector<TunerRule> rules;
  std::vector<TunerRule> of_any_node;
  std::set<std::pair<int, int>> shapes;
  for (const RankGroup& group : groups) {
    std::optional<PickReader> part;
    const PickReader& reader =
        group.members.empty() ? whole : part.emplace(for_group(scenario, group), environment, stop);
    const Layout& layout = reader.plan().layout();
    if (!shapes.emplace(layout.nodes(), layout.ranks()).second) continue;
    reader.add_rules(layout.nodes(), layout.ranks(), rules);
    if (group.in_node && layout.nodes() == 1 && whole.plan().layout().nodes() > 1) {
      of_any_node.clear();  // The largest group comes last.
      reader.add_rules(1, std::nullopt, of_any_node);
    }
  }
  rules.insert(rules.end(), of_any_node.begin(), of_any_node.end());
  whole.add_rules(std::nullopt, std::nullopt, rules);
  return rules;
}

Forecast forecast_usual_picks(const System& system) {
  if (system.plan().tuner() != Chooser::closed_tuner) return {};
  std::vector<Call> calls;
  for (const Collective collective : collectives_with_a_choice) {
    for (Bytes size = 64_B * system.layout().ranks(); size <= largest_pick; size = size * 2)
      calls.push_back({collective, size});
  }
  Forecast forecast = forecast_calls(system, calls, /*exact=*/false);  // The smaller groups add little.
  forecast.longest = forecast.total;                                   // One thread does it all.
  return forecast;
}

}  // namespace collsim::inline study
