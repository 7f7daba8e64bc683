#pragma once

#include <optional>

#include "sim/reduce/screening.hpp"
#include "sim/study/communicators.hpp"
#include "sim/study/setup.hpp"

namespace collsim::inline study {

/// What a job does besides the scenario's calls. A variable applies to all of it.
enum class OtherCalls {
  none,
  in_node,  // any call inside a node or an NVLink domain
  similar,  // those, and the scenario's collectives and sizes on other communicators between nodes
  any,
};
inline constexpr std::array<std::string_view, 4> other_calls_names{"none", "in-node", "similar", "any"};
inline constexpr OtherCalls usual_other_calls = OtherCalls::similar;
constexpr std::string_view name(OtherCalls value) {
  return other_calls_names[static_cast<std::size_t>(value)];
}

/// Advice may make no call take longer than this many times what it took.
double tolerated_slowdown(const Scenario& scenario);

/// What a setting does to a call that it was not chosen for.
struct Harm {
  std::string where;  // of the group
  Call call;
  std::optional<double> slowdown;  // none if the call could no longer run

  /// "makes all_reduce of 1GiB inside a node take 1.83 times as long".
  std::string describe() const;
};

/// Times the calls that a job is likely to make, to find settings that slow them. It remembers each time, and
/// tries first the calls that have suffered before, so most harmful settings cost a simulation or two.
class Bystanders {
 public:
  /// Every 16th power of two, or every one.
  enum class Sizes { few, all };

  /// Times are held against those under `before`. The scenario must outlive this.
  Bystanders(const Scenario& scenario, Setup before, const RunOptions& options);

  const Setup& before() const { return before_; }

  /// Some call that is slowed by more than is tolerated, if there is one. Once a call has been returned, it
  /// counts among the few.
  std::optional<Harm> find_harm(const Setup& setup, OtherCalls others, Sizes sizes);
  /// The worst among the few sizes.
  std::optional<Harm> worst_harm(const Setup& setup, OtherCalls others);

  /// The calls that are timed at few sizes on a communicator of so many ranks.
  static std::vector<Call> few_calls(int ranks);

 private:
  using Times = std::map<Way, ScreenedTime>;

  struct Group {
    RankGroup ranks;
    OtherCalls counts_from;
    std::vector<Call> few;
    std::vector<Call> all;
    std::vector<Call> harmed;
    std::optional<Experiment> before;
    /// By the variables whose effect a Way does not show.
    std::map<Environment, Times> times;
  };

  std::optional<Experiment> plan(const Group& group, const Setup& setup) const;
  void screen(const Experiment& trial, const std::vector<Call>& calls,
              const std::vector<std::optional<Choice>>& choices, Times& times) const;
  std::optional<Harm> worst_of(Group& group, const std::optional<Experiment>& trial, const Setup& setup,
                               const std::vector<Call>& calls);

  const Scenario& scenario_;
  Setup before_;
  RunOptions options_;
  double tolerated_;
  std::vector<Group> groups_;
};

/// The work of timing one setting on all ranks, which cost most, at few sizes.
Forecast forecast_other_calls(const System& system);

}  // namespace collsim::inline study
