#include <algorithm>

#include "sim/reduce/exchange/exchange.hpp"
#include "sim/reduce/exchange/sampler.hpp"
#include "sim/reduce/exchange/teams.hpp"
#include "sim/reduce/exchange/windows.hpp"

namespace collsim::inline reduce {
namespace {

using namespace std::chrono_literals;
using FabricLoad = ExchangeScope::FabricLoad;

// What each way of simulating may take.
constexpr Seconds budget_by_ranks = 2s;
constexpr Seconds budget_in_teams = 400ms;
constexpr Seconds budget_of_one_machine = 60ms;
/// Faults are simulated rank by rank unless even the smallest sample takes longer.
constexpr Seconds limit_for_faults = 8s;

/// The batches on each channel from which an irregular job's time grows steadily.
constexpr int batches_to_settle = 6;
/// No link is full of messages this small, so teams and batches time them well.
constexpr Bytes tiny_message = 8_KiB;

bool has_tiny_messages(const Problem& problem) {
  return problem.call.block(problem.layout.ranks()) <= tiny_message;
}

/// From so many chunks a message, the order in which proxies take first chunks no longer shows.
bool has_long_messages(const Problem& problem) {
  return problem.choice.shares.front() >= problem.choice.network_chunk * buffer_slots;
}

class ExchangeChoice {
 public:
  ExchangeChoice(const System& system, const Problem& whole)
      : system_(system), whole_(whole), sampler_(system, whole) {}

  Exchange priced() const {
    Exchange exchange = choose();
    const auto add = [&](const ExchangeSample& sample) {
      exchange.work += sampler_.work_of(sample);
      exchange.events += sampler_.events_of(sample);
    };
    std::ranges::for_each(exchange.samples, add);
    std::ranges::for_each(exchange.by_ranks, add);
    if (exchange.unhindered) add(*exchange.unhindered);
    return exchange;
  }

 private:
  Exchange choose() const {
    // Ranks with few peers run calls ahead of each other, and their loop takes long to settle.
    if (!ties_all_ranks(whole_)) return {{{.calls = std::max(count_iterations(system_), 2)}}};

    const bool even = whole_.call.collective == Collective::alltoall;
    const bool on_time = system_.job().late_starts.empty();
    // A team would wait for its late member, where the other ranks get ahead.
    const bool teams_will_do = sampler_.has_teams() && has_tiny_messages(whole_) && on_time;
    const int calls = sampler_.calls_within(teams_will_do ? budget_in_teams / 4 : budget_by_ranks, {});
    const bool damaged = is_damaged(system_, {0, whole_.layout.machines});
    const bool spread = even && shares_links_evenly(system_);
    // While a rank is late the others get ahead, which in a small job is much of a call.
    if (spread && !damaged && (calls == 1 || on_time) && machines_are_alike(system_))
      return {{one_machine(FabricLoad::of_all)}};

    Exchange exchange;
    exchange.samples = calls > 1 ? std::vector<ExchangeSample>{{.calls = calls}} : in_teams();
    const bool has_teams = exchange.samples.front().scope.in_teams;
    if (has_teams && damaged && !has_tiny_messages(whole_))
      exchange.by_ranks = near_faults(exchange.samples.front().scope.window.has_value());
    // The job without its faults has this time too.
    if (has_teams ? even && has_windows(system_) : spread && damaged && on_time)
      exchange.unhindered = one_machine(spread ? FabricLoad::of_all : FabricLoad::none);
    return exchange;
  }

  ExchangeSample one_machine(FabricLoad fabric) const {
    MachineWindow sound{0, 1};
    // If these are all damaged, it does not matter which is taken.
    for (int next = 1; next < whole_.layout.machines && is_damaged(system_, sound); next *= 2)
      sound.first = next;
    ExchangeSample sample = sampler_.fit(
        {has_long_messages(whole_) && !is_damaged(system_, sound), sound, fabric}, budget_of_one_machine, 2);
    sample.calls = 1;  // It is in step with itself.
    return sample;
  }

  /// Of at least so many ranks.
  std::vector<MachineWindow> windows_of(int ranks) const {
    constexpr std::int64_t fewest_machines = 4;
    // The few flows of PAT are only as fast as the one that meets most others, wherever that is.
    if (whole_.choice.algorithm == Algorithm::pat ? !shares_links_evenly(system_)
                                                  : whole_.call.traffic != nullptr)
      return {};
    const auto each = static_cast<std::int64_t>(system_.communicators()) * whole_.layout.ranks_per_machine();
    return find_windows(system_, static_cast<int>(std::max(ceil_div(ranks, each), fewest_machines)));
  }

  std::vector<ExchangeSample> in_teams() const {
    constexpr int fewest_ranks = 256;
    std::vector<MachineWindow> windows;
    if (sampler_.work_of(ExchangeScope{true}) > budget_in_teams) windows = windows_of(fewest_ranks);
    if (windows.empty()) return {sampler_.fit({true}, budget_in_teams, batches_to_settle)};
    // The more links a window has, the nearer is the worst luck among them to the job's.
    while (is_hashed(system_) &&
           2 * sampler_.work_of(ExchangeScope{true, windows.front()}) <= budget_in_teams) {
      std::vector<MachineWindow> wider = find_windows(system_, 2 * windows.front().count);
      if (wider.empty()) break;
      windows = std::move(wider);
    }
    std::vector<ExchangeSample> samples;
    samples.reserve(windows.size());
    for (const MachineWindow& window : windows)
      samples.push_back(sampler_.fit({true, window}, budget_in_teams, batches_to_settle));
    return samples;
  }

  /// `sound_are_known` if other samples stand for the parts of the job that have no fault.
  std::vector<ExchangeSample> near_faults(bool sound_are_known) const {
    constexpr int fewest_ranks = 64;
    const std::vector<MachineWindow> windows = windows_of(fewest_ranks);
    std::vector<ExchangeSample> samples;
    if (windows.empty()) samples.push_back(sampler_.fit({}, budget_by_ranks, batches_to_settle));
    for (const MachineWindow& window : windows) {
      if (!sound_are_known || is_damaged(system_, window))
        samples.push_back(sampler_.fit({false, window}, budget_by_ranks / windows.size(), batches_to_settle));
    }
    const auto is_too_large = [&](const ExchangeSample& sample) {
      return sampler_.work_of(sample) > limit_for_faults;
    };
    return std::ranges::any_of(samples, is_too_large) ? std::vector<ExchangeSample>() : samples;
  }

  const System& system_;
  const Problem& whole_;
  Sampler sampler_;
};

/// The event engine keeps an exchange for longer the less exact its batches are.
bool is_for_events(const System& system, const Problem& whole, double steps, double effort) {
  constexpr double patient = 10;
  constexpr double very_patient = 25;
  // Batches know nothing of threads that crowd each other off their cores.
  if (system.plan().sockets()) return steps <= very_patient * effort;
  if (whole.choice.algorithm == Algorithm::pat) {
    // In phases of several slices, ranks fall out of step slice by slice.
    const bool long_phases = whole.call.size / whole.choice.channels > whole.choice.chunk * 4;
    return steps <= (long_phases ? very_patient : 1) * effort;
  }
  // `steps` counts the calls that a loop takes to settle, but one of uneven traffic seldom does.
  constexpr int calls_to_settle = 3;
  const int settling = std::min(count_iterations(system), calls_to_settle);
  const int calls =
      whole.call.traffic && is_between_all_pairs(whole.call) ? count_iterations(system) : settling;
  if (steps * calls / settling > patient * effort) return false;
  if (!is_between_all_pairs(whole.call)) return true;

  // Whether the machines are alike must not decide, or a fault might seem to help. So this counts them all.
  constexpr double steps_to_wire = 30;
  const double steps_a_chunk = 2.0 * calls;  // at both ends
  const double messages = count_messages(whole) * static_cast<double>(system.communicators());
  if (messages * steps_to_wire <= effort * static_cast<double>(whole.choice.shares.size())) return true;
  const auto chunks = static_cast<double>(ceil_div(whole.choice.shares.front(), whole.choice.network_chunk));
  return !has_tiny_messages(whole) && messages * (steps_to_wire + steps_a_chunk * chunks) <= patient * effort;
}

}  // namespace

bool is_exchange(const System& system, const Problem& problem) {
  const Algorithm algorithm = problem.choice.algorithm;
  return (algorithm == Algorithm::p2p || algorithm == Algorithm::pat) &&
         problem.call.collective != Collective::transfer && problem.layout.ranks() > 1 &&
         !problem.choice.shares.empty() && system.job().executor == Executor::nccl &&
         !system.cluster().loopback;
}

std::optional<Exchange> choose_exchange(const System& system, const Problem& whole, double steps,
                                        double effort) {
  if (!is_exchange(system, whole) || is_for_events(system, whole, steps, effort)) return std::nullopt;
  return ExchangeChoice(system, whole).priced();
}

}  // namespace collsim::inline reduce
