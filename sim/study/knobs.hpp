#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/nccl/plugin.hpp"
#include "sim/study/setup.hpp"

namespace collsim::inline study {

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
    Environment sets;         // the knob's other variables are left unset
    std::int64_t amount = 0;  // options that are amounts are in ascending order
  };

  Kind kind;
  /// Of two, the first is a floor and the second a ceiling.
  std::vector<std::string> variables;
  std::vector<Option> options;
  std::size_t start = 0;  // the option nearest to NCCL's default
  /// The amount that a plan really uses. Empty for a list of algorithms or protocols.
  std::function<std::int64_t(const Plan&)> in_force;
  std::size_t written = 0;  // the option that leaves the scenario as it is
};

/// An option of each knob.
using Position = std::vector<std::size_t>;

/// The scenario's variables, and those that its vendor has every job export.
Environment with_vendors_profile(Environment written, const Plan& plan);

/// The settings that matter for a scenario's transport and collectives, and the rules that keep them safe.
class SearchSpace {
 public:
  /// `written` is the scenario's own environment. `by_table` leaves algorithm and protocol to a tuner plugin.
  SearchSpace(const Scenario& scenario, const Environment& written, int max_channels, bool by_table);

  const std::vector<Knob>& knobs() const { return knobs_; }
  Environment environment(const Position& position) const;
  Position defaults() const;
  Position as_written() const;
  /// How many of the searched variables are set. The two bounds on channels count as one.
  static int changes(const Environment& environment);

  /// The variables that no search changes.
  static Environment unsearched(Environment environment);

  /// Why an environment must not be proposed: NCCL would alter a value, or there is a hazard.
  std::optional<std::string> objection(const Experiment& trial, const Environment& environment) const;
  /// That NCCL would run some collective unsafely, or not at all.
  std::optional<std::string> hazard(const Experiment& trial, const Environment& environment) const;
  /// What the user should know of a proposal.
  std::vector<std::string> notes(const Environment& environment) const;

 private:
  void add_amounts(Knob knob, std::set<std::int64_t> amounts, const Plan& usual,
                   std::optional<std::int64_t> most = std::nullopt);
  void add_channel_knobs(const Plan& usual, int max_channels);
  void add_socket_knobs(const Plan& usual);
  void add_size_knobs(const Plan& usual, bool is_far);
  void add_choice_knobs(const Plan& usual);
  void add_written_options(const Plan& plan);
  /// Null unless the network's plugin has a value for it.
  const PluginVariable* vendors(std::string_view variable) const;
  /// Whether the vendor has every job export it.
  bool is_required(std::string_view variable) const;

  std::vector<Call> calls_;  // one of each collective
  Environment written_;
  bool lists_per_collective_;
  std::optional<NetworkKind> network_;  // empty on one node
  bool ll128_is_safe_ = false;
  std::shared_ptr<const Plugin> plugin_;
  Environment fixed_;
  std::vector<Knob> knobs_;
};

}  // namespace collsim::inline study
