// A run goes wrong by chance, or if a faulty part that it depends on shows in it. Parts are blamed one at a
// time, each for what those before it leave unexplained, for as long as their odds are good.

#include "validate/check/fleet/blame.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <queue>
#include <set>

namespace collsim::check {
namespace {

/// Logarithms of odds.
constexpr double least_odds = 1;
constexpr double tie = 1.5;

/// In what share of a test's runs a fault shows, and how often faults are like that. Model-labelled
/// judgements.
struct Visibility {
  double share;
  double prior;
};
constexpr std::array of_a_part{Visibility{0, 0.5}, Visibility{0.3, 0.02}, Visibility{0.7, 0.04},
                               Visibility{0.97, 0.44}};
constexpr std::array of_chance{Visibility{0, 0.4}, Visibility{0.03, 0.2}, Visibility{0.1, 0.2},
                               Visibility{0.25, 0.2}};

bool is_tangible(const Part& part) { return part.type != Part::Type::job && part.type != Part::Type::chance; }

class Blamer {
 public:
  explicit Blamer(const Fleet& fleet)
      : fleet_(fleet),
        parts_(list_parts(fleet)),
        parts_of_run_(fleet.runs.size()),
        // One fleet in a hundred has a bad run with no cause.
        risks_(fleet.runs.size(), 0.01 / static_cast<double>(fleet.runs.size())) {
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      for (const std::size_t run : parts_[part].runs) parts_of_run_[run].push_back(part);
    }
  }

  /// Blame on one part only lowers the odds of others, so most need no second look.
  std::vector<Blame> assign() && {
    std::priority_queue<std::pair<double, std::size_t>> queue;
    for (std::size_t part = 0; part < parts_.size(); ++part) queue.emplace(weigh(parts_[part]).odds, part);
    std::vector<Blame> found;
    while (!queue.empty() && queue.top().first >= least_odds) {
      const auto [before, part] = queue.top();
      queue.pop();
      const Case now = weigh(parts_[part]);
      if (now.odds < before) {
        queue.emplace(now.odds, part);
      } else if (!now.explained.empty()) {
        found.push_back(blame(part, now));
      }
    }
    leave_to_chance_what_remains(found);
    return found;
  }

 private:
  /// Chance may have been blamed first, for runs that parts turned out to explain.
  void leave_to_chance_what_remains(std::vector<Blame>& blames) const {
    constexpr std::size_t least_scatter = 3;  // runs
    const auto is_chance = [](const Blame& blame) { return blame.parts.front().type == Part::Type::chance; };
    std::set<std::size_t> explained;
    for (const Blame& blame : blames) {
      if (!is_chance(blame)) explained.insert(blame.runs.begin(), blame.runs.end());
    }
    for (Blame& blame : blames) {
      if (is_chance(blame))
        std::erase_if(blame.runs, [&](std::size_t run) {
          return explained.contains(run) || !fleet_.observations[run].is_bad();
        });
    }
    std::erase_if(blames,
                  [&](const Blame& blame) { return is_chance(blame) && blame.runs.size() < least_scatter; });
  }

  struct Case {
    double odds;
    std::map<std::size_t, double> shares;  // by test: of the part's runs in which its fault would show
    std::vector<std::size_t> explained;
  };

  double log_likelihood(std::size_t run, double risk) const {
    return std::log(1 - risk + risk * std::exp(fleet_.observations[run].weight));
  }
  double risk_with(std::size_t run, double share) const { return risks_[run] + (1 - risks_[run]) * share; }

  Case weigh(const Part& part) const {
    const auto& visibilities = part.type == Part::Type::chance ? of_chance : of_a_part;
    std::map<std::size_t, std::array<double, of_a_part.size()>> by_test;
    for (const std::size_t run : part.runs) {
      auto& gains = by_test[fleet_.observations[run].test];
      for (std::size_t i = 0; i < gains.size(); ++i)
        gains[i] +=
            log_likelihood(run, risk_with(run, visibilities[i].share)) - log_likelihood(run, risks_[run]);
    }
    Case found{part.prior};
    for (const auto& [test, gains] : by_test) {
      const double most = std::ranges::max(gains);
      double sum = 0;
      double share = 0;
      for (std::size_t i = 0; i < gains.size(); ++i) {
        const double posterior = visibilities[i].prior * std::exp(gains[i] - most);
        sum += posterior;
        share += posterior * visibilities[i].share;
      }
      found.odds += most + std::log(sum);
      found.shares[test] = share / sum;
    }
    for (const std::size_t run : part.runs) {
      const Observation& observation = fleet_.observations[run];
      if (observation.weight > 0 && found.shares[observation.test] > risks_[run])
        found.explained.push_back(run);
    }
    return found;
  }

  Blame blame(std::size_t first, const Case& leading) {
    const auto weight_of = [&](std::size_t run) { return fleet_.observations[run].weight; };
    const std::size_t clearest = std::ranges::max(leading.explained, {}, weight_of);
    Blame found{{parts_[first]}, leading.explained};
    std::vector<std::size_t> close;
    for (const std::size_t other : parts_of_run_[clearest]) {
      if (other != first && is_tangible(parts_[first]) && is_tangible(parts_[other]) &&
          weigh(parts_[other]).odds >= leading.odds - tie)
        close.push_back(other);
    }
    for (const std::size_t run : parts_[first].runs)
      risks_[run] = risk_with(run, leading.shares.at(fleet_.observations[run].test));
    // One that still has a case of its own is another fault, and no rival.
    for (const std::size_t other : close) {
      if (weigh(parts_[other]).odds < least_odds) found.parts.push_back(parts_[other]);
    }
    return found;
  }

  const Fleet& fleet_;
  std::vector<Part> parts_;
  std::vector<std::vector<std::size_t>> parts_of_run_;
  std::vector<double> risks_;  // by run: the chance that it goes wrong, with the faults found so far
};

}  // namespace

std::vector<Blame> assign_blame(const Fleet& fleet) { return Blamer(fleet).assign(); }

}  // namespace collsim::check
