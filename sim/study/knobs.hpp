#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/study/trial.hpp"

namespace collsim {

/// One thing that `sim tune` may change, with the values worth trying.
struct Knob {
  enum class Kind {
    channels,
    nvls_channels,
    peer_channels,
    threads,
    sockets,
    buffer,
    chunk,
    algorithm,
    protocol
  };
  struct Option {
    std::string text;         // empty leaves the variables unset
    std::int64_t amount = 0;  // options that are amounts are in ascending order
  };

  Kind kind;
  std::vector<std::string> variables;  // each gets the option's text
  std::vector<Option> options;
  std::size_t start = 0;  // the option nearest to NCCL's default
  /// The amount that a plan really uses. Empty for a list of algorithms or protocols.
  std::function<std::int64_t(const Plan&)> in_force;
};

/// An option of each knob.
using Position = std::vector<std::size_t>;

/// The settings that matter for a scenario's transport and collectives, and the rules that keep them safe.
class SearchSpace {
 public:
  /// `written` is the scenario's own environment. `by_table` leaves algorithm and protocol to a tuner plugin.
  SearchSpace(const Scenario& scenario, const Environment& written, int max_channels, bool by_table);

  const std::vector<Knob>& knobs() const { return knobs_; }
  Environment environment(const Position& position) const;
  Position defaults() const;
  /// The options that have a plan's amounts, and the defaults where there is none.
  Position nearest(const Plan& plan) const;
  /// How many of the searched variables are set. The two bounds on channels count as one.
  static int changes(const Environment& environment);

  /// Why an environment must not be proposed: NCCL would alter a value, or run some collective unsafely or
  /// not at all.
  std::optional<std::string> objection(const Trial& trial, const Environment& environment) const;
  /// What the user should know of a proposal.
  std::vector<std::string> notes(const Environment& environment) const;

 private:
  void add_amounts(Knob knob, std::set<std::int64_t> amounts, const Plan& usual,
                   std::optional<std::int64_t> most = std::nullopt);
  void add_channel_knobs(const Plan& usual, int max_channels);
  void add_socket_knobs(const Plan& usual);
  void add_size_knobs(const Plan& usual);
  void add_choice_knobs(const Plan& usual);
  bool may_change(const std::string& variable) const;

  std::vector<Call> calls_;  // one of each collective
  bool by_table_;
  bool lists_per_collective_;
  std::optional<NetworkKind> network_;  // empty on one node
  bool ll128_is_safe_ = false;
  Environment fixed_;
  std::vector<Knob> knobs_;
};

}  // namespace collsim
