#include "sim/reduce/fastest.hpp"

#include <map>
#include <mutex>
#include <stop_token>

#include "sim/reduce/run.hpp"

namespace collsim::inline reduce {
namespace {

/// NCCL's estimates are often off by a factor of two, so only a far worse one rules a candidate out.
constexpr double hopeless_estimate = 4;

Candidate simulate_candidates(const System& system, const Call& call, const std::stop_token& stop) {
  Progress progress;
  const std::stop_callback pass_on(stop, [&] { progress.cancel(); });
  const SimulationOptions options{.progress = &progress};
  std::optional<std::pair<Time, Candidate>> best;
  for (const Candidate& candidate : contenders(system.plan(), call)) {
    const Choice choice = system.plan().choose(call, candidate.algorithm, candidate.protocol);
    const Time time = predict(with_typical_seed(system, call, choice, options), call, choice, options).time;
    if (!best || time < best->first) best = {time, candidate};
  }
  return best ? best->second : system.plan().by_estimate(call).at(0);
}

class Verdicts {
 public:
  explicit Verdicts(System system) : system_(std::move(system)) {}

  Candidate on(const Call& call, const std::stop_token& stop) {
    Verdict& verdict = entry(call);
    const std::lock_guard lock(verdict.judging);
    if (!verdict.pick) verdict.pick = simulate_candidates(system_, call, stop);
    return *verdict.pick;
  }

 private:
  struct Verdict {
    std::mutex judging;
    std::optional<Candidate> pick;
  };

  Verdict& entry(const Call& call) {
    const std::lock_guard lock(listing_);
    return verdicts_[{call.collective, call.size, call.type, call.op, call.root}];
  }

  System system_;
  std::mutex listing_;
  std::map<std::tuple<Collective, Bytes, DataType, ReduceOp, int>, Verdict> verdicts_;
};

}  // namespace

std::vector<Candidate> contenders(const Plan& plan, const Call& call) {
  std::vector<Candidate> found = plan.by_estimate(call);
  if (plan.tuner() != Chooser::closed_tuner || call.strategy != Strategy::nccl || found.size() < 2) return {};
  const double bound = hopeless_estimate * found.front().estimate.us();
  std::erase_if(found, [&](const Candidate& candidate) { return candidate.estimate.us() > bound; });
  return found;
}

Plan::Judge fastest_on(System system) {
  return [verdicts = std::make_shared<Verdicts>(std::move(system))](
             const Call& call, const std::stop_token& stop) { return verdicts->on(call, stop); };
}

}  // namespace collsim::inline reduce
