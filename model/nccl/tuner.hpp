#pragma once

#include <optional>
#include <span>
#include <string>

#include "model/nccl/settings.hpp"
#include "model/nccl/tuner_regions.hpp"

namespace collsim::inline nccl {

struct Communicator;

/// Null if it is not among them.
const Candidate* find_candidate(std::span<const Candidate> among, Algorithm algorithm, Protocol protocol);

/// The tuner plugin that NCCL asks before each call of one communicator.
class Tuner {
 public:
  /// What it tells NCCL.
  struct Advice {
    const Candidate* pick = nullptr;  // null leaves that to NCCL
    int channels = 0;                 // and so does 0
  };

  /// `settings` have their plugin.
  Tuner(const Settings& settings, int nodes, int ranks, Warnings& warnings);

  /// Chooser::nccl if no tuner has a say in a communicator of this shape.
  Chooser kind() const { return kind_; }
  /// The table's path, the plugin's name or the library's.
  const std::string& name() const { return name_; }
  /// A closed tuner's advice is not known, so it has none here.
  Advice advise(const Communicator& comm, const Call& call, std::span<const Candidate> allowed) const;

 private:
  void load_vendors(const Settings& settings, int nodes, int ranks);

  Chooser kind_ = Chooser::nccl;
  std::string name_;
  std::vector<TunerRegion> regions_;
};

/// From `nccl.tuner`, or else from NCCL_TUNER_PLUGIN and NCCL_TUNER_CONFIG_FILE.
StatedTuner read_stated_tuner(const Value& tuner, const Settings& settings, Warnings& warnings);

}  // namespace collsim::inline nccl
