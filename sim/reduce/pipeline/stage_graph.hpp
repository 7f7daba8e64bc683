#pragma once

#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/reduce/fabric_flows.hpp"
#include "sim/reduce/pipeline/fit.hpp"
#include "sim/reduce/pipeline/machine_kind.hpp"
#include "sim/reduce/pipeline/neighbours.hpp"

namespace collsim::inline reduce {

/// A call's stages on all machines and the handovers between them, in flat arrays.
class StageGraph {
 public:
  struct Stage {
    const StageCost* cost;
    int kernel;  // of a lane: its rank, counted over all communicators. Otherwise negative
    int first_input;
    Time lead;  // the part of a step that comes before or after its bytes
    Time step;  // the first
    Time all;   // from the start of the first step to the end of the last, if the inputs keep up
    Limit limit = Limit::latency;     // of a step's bytes
    Limit paced_by = Limit::latency;  // and of all steps
  };
  struct Input : Handover {
    int from;
  };
  /// A stage's work on a link or a thread that it shares.
  struct Share {
    int stage;
    Time all;
  };
  struct SharedPart {
    int first_share;
    int shares;
    Limit kind;
    bool is_thread;
  };
  /// A link between switches, with the whole call's work.
  struct FabricTotal {
    Time all;
    double bytes = 0;
    int flows = 0;
  };

  /// The participants must outlive it.
  StageGraph(std::span<const Participant> participants, bool list_links);

  /// Sends the flows over the fabric as this draw of ECMP has them. `time_stages` must follow.
  void route(int seed);
  void time_stages(const Fit& fit);
  std::vector<FabricFlow> fabric_flows() const;

  bool is_ring() const { return outline_.pipeline == Pipeline::ring; }
  int slices() const { return outline_.slices; }
  std::int64_t steps_a_round() const { return static_cast<std::int64_t>(outline_.steps_a_round); }
  const std::vector<Stage>& stages() const { return stages_; }
  std::span<const Input> inputs(int stage) const {
    const int end =
        stage + 1 < std::ssize(stages_) ? stages_[stage + 1].first_input : static_cast<int>(inputs_.size());
    return {inputs_.data() + stages_[stage].first_input, inputs_.data() + end};
  }

  /// Calls `visit(shares, part)` for each link or thread that may hold stages up.
  template <class Visit>
  void for_each_shared_part(Visit visit) const {
    for (const SharedPart& part : shared_parts_)
      visit(std::span(shares_).subspan(part.first_share, part.shares), part);
  }

  Time work_of(const Share& share, const SharedPart& part) const {
    return part.is_thread ? share.all.scaled(fit_.stretch) : share.all;
  }
  /// By a part that has so much work. One that has more than a typical machine's busiest has a queue to draw
  /// on.
  Time time_lost(Time work) const {
    return std::min(lost_, std::max(lost_ - (work - typical_->longest.at), Time()));
  }

  const std::deque<MachineKind>& kinds() const { return kinds_; }
  const MachineKind& typical() const { return *typical_; }
  /// By communicator and rank.
  const std::vector<std::vector<Time>>& launch_costs() const { return launch_costs_; }
  const std::vector<Time>& kernel_gaps() const { return kernel_gaps_; }
  const std::unordered_map<LinkNumber, FabricTotal>& fabric() const { return fabric_; }

 private:
  /// A connection from one machine to another.
  struct Crossing {
    int stage;
    int input;  // the one by which it is received
    int participant;
    int from;  // machines, as the cluster counts them
    int to;
    const MachineStages::Arrival* arrival;
    Time detour;
    Bounds on_fabric;  // of its first message
  };

  /// A machine of a communicator.
  struct Placed {
    const MachineStages* stages = nullptr;
    int first_stage = 0;
    int first_crossing = 0;
  };
  /// A machine of the cluster.
  struct Host {
    std::vector<MachineKind::Member> members;
    const MachineKind* kind = nullptr;
  };

  std::vector<Host> find_kinds(const std::vector<std::vector<Neighbours>>& neighbours, bool list_links);
  void add_communicator(int participant, std::vector<Placed>& machines,
                        const std::vector<Neighbours>& neighbours);
  void add_contentions(const Host& host, const std::vector<std::vector<Placed>>& placed);
  /// Calls `visit(from, to, hash)`, which returns whether the flow leaves its leaf. It may skip those that
  /// do not.
  template <class Visit>
  void for_each_flow_of(const Crossing& crossing, Visit visit) const;
  void set_detour(Crossing& crossing, Time detour);

  std::span<const Participant> participants_;
  Outline outline_;
  std::deque<MachineKind> kinds_;
  const MachineKind* typical_ = nullptr;  // the median machine, by its busiest part
  std::vector<Stage> stages_;
  std::vector<Input> inputs_;
  std::vector<Crossing> crossings_;
  std::vector<Share> shares_;
  std::vector<SharedPart> shared_parts_;  // those in machines, and then the fabric's
  std::size_t parts_in_machines_ = 0;
  std::size_t shares_in_machines_ = 0;
  Fit fit_;
  Time lost_;
  std::vector<std::vector<Time>> launch_costs_;
  std::vector<Time> kernel_gaps_;
  std::unordered_map<LinkNumber, FabricTotal> fabric_;
};

}  // namespace collsim::inline reduce
