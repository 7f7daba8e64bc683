#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/experiment/experiment.hpp"
#include "sim/reduce/least_gain.hpp"
#include "sim/study/explain/routes.hpp"
#include "sim/timing/record/record.hpp"

namespace collsim::inline study {

/// An algorithm and protocol that NCCL may use, as NCCL rates it and as it runs here.
struct Rival {
  Candidate candidate;
  int channels = 0;
  std::optional<Time> time;  // none if it was not predicted in full
  std::optional<int> seed;   // of ECMP, for that time
  std::string why_not;       // if it cannot run
};

/// NCCL's pick for one size, among its rivals.
struct Contest {
  CallResult pick;
  std::vector<Rival> rivals;  // by NCCL's estimate, so the pick is first; none for sends and receives

  /// The fastest rival, if it is clearly faster than the pick.
  const Rival* winner() const;
  /// How much longer the pick takes than that, as a share.
  double loss() const;
};

enum class TimeUse { launch, latency, transfer, waiting };
inline constexpr std::array<std::string_view, 4> time_use_names{"launch", "latency", "transfer", "waiting"};
TimeUse use_of(Limit limit);

/// What the busiest GPU, node or link really moves one way, over links of one kind.
struct WireRate {
  Limit kind;
  std::string_view per;  // "GPU", "node", "domain" or "link"
  int links = 0;         // that carry anything
  int fitted_ports = 0;  // for NICs
  Rate rate;
  Rate capacity;
};

/// Where bandwidth levels off.
struct Knee {
  Rate peak;  // busbw
  Bytes peak_size;
  Bytes size;     // the smallest that reaches 90% of it
  Bytes largest;  // that was tried
};

/// Something to do differently, and what comes of it.
struct Remedy {
  enum class Kind { setting, job, hardware, repair };
  static constexpr std::array<std::string_view, 4> kind_names{"setting", "job", "hardware", "repair"};

  Kind kind;
  std::string topic;  // of the changes that share one, only the best is kept
  std::string description;
  Edits set;
  CallResult result;                 // of a step, only the time and its range
  double gain = 1;                   // the time before over the time after
  std::vector<std::string> caveats;  // the warnings that it adds
  std::string harm;                  // to another of the job's calls, if it is held back
};

struct Explanation {
  Experiment experiment;
  Contest call;
  Time relieved;               // the call's time with its bottleneck twice as fast
  std::vector<Contest> sizes;  // of the call's collective, ascending
  bool rivals_at_all_sizes = true;
  Routes routes;
  CallRecord record;
  std::vector<WireRate> wire;
  std::optional<Knee> knee;     // none on one GPU, or for an expert layer
  std::vector<Remedy> changes;  // the best of each topic, gains first
  /// Settings that would gain more than those, and slow other calls.
  std::vector<Remedy> held_back;
  /// The topics of hardware that no key of this topology can change.
  std::vector<std::string> not_tried;
};

struct StepExplanation {
  Experiment experiment;
  TrainingStepTimes step;
  Time without_communication;   // if each call ended as soon as its last rank came
  std::vector<Remedy> changes;  // the best of each topic, gains first
  std::vector<std::string> not_tried;
};

struct ExplainOptions : RunOptions {
  Value size;             // to explain in depth; null for the largest
  bool timeline = false;  // the record keeps each slice
};

/// Of the scenario's first collective, or of its workload. Throws InputError for start-up.
std::variant<Explanation, StepExplanation> explain(const Value& document, const ExplainOptions& options,
                                                   Warnings& warnings);

}  // namespace collsim::inline study
