#include "sim/reduce/exchange/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/nccl/traffic.hpp"
#include "sim/reduce/exchange/teams.hpp"
#include "sim/reduce/exchange/windows.hpp"

namespace collsim::inline reduce {
namespace {

bool lists_pairs(const Call& call) { return call.traffic && call.traffic->pairs() != nullptr; }

}  // namespace

double count_messages(const Problem& problem) {
  constexpr std::int64_t most_rounds = 1 + 2 + 4;  // that it takes to see their trend
  const double ranks = problem.layout.ranks();
  const auto parts = static_cast<double>(problem.choice.shares.size());
  if (problem.choice.algorithm == Algorithm::pat)
    return ranks * parts * (std::log2(ranks) + 1) *
           static_cast<double>(std::clamp<std::int64_t>(problem.rounds(), 1, most_rounds));
  if (lists_pairs(problem.call)) return static_cast<double>(problem.call.traffic->pairs()->size()) * parts;
  return ranks * parts * (is_between_all_pairs(problem.call) ? ranks : 1);
}

Sampler::Sampler(const System& system, const Problem& whole)
    : system_(system), whole_(whole), order_(whole.layout), team_(Teams::size_for(whole, order_)) {}

double Sampler::messages_in(const ExchangeScope& scope) const {
  return count_messages(whole_) * static_cast<double>(system_.communicators()) *
         (scope.window ? 1.0 * scope.window->count / whole_.layout.machines : 1);
}

double Sampler::bundles_in(const ExchangeScope& scope) const {
  return messages_in(scope) / (scope.in_teams ? team_ * std::min(team_, p2p_rounds_per_batch) : 1);
}

double Sampler::length_of(const ExchangeSample& sample) const {
  const double share =
      sample.peers ? 1.0 * (sample.peers->fewer + sample.peers->more) / sample.peers->all : 1;
  return share * std::min(sample.calls, count_iterations(system_));
}

Seconds Sampler::work_of(const ExchangeScope& scope) const {
  using namespace std::chrono_literals;
  const Seconds of_bundles = Seconds(3.5us) * bundles_in(scope);
  if (!scope.in_teams || !has_teams()) return of_bundles;
  const Seconds in_bundle = (is_hashed(system_) ? 350ns : 100ns) + (whole_.call.traffic ? 150ns : 0ns);
  return of_bundles + in_bundle * messages_in(scope);
}

Seconds Sampler::work_of(const ExchangeSample& sample) const {
  return work_of(sample.scope) * length_of(sample);
}

double Sampler::events_of(const ExchangeSample& sample) const {
  constexpr double events_a_bundle = 5;
  return events_a_bundle * bundles_in(sample.scope) * length_of(sample);
}

int Sampler::calls_within(Seconds budget, const ExchangeScope& scope) const {
  const double iterations = count_iterations(system_);
  const double affordable = budget / work_of(scope);
  if (affordable < std::min(iterations, 2.0)) return 1;
  // A third call shows less than the second, and gets only what a smaller budget allows.
  return static_cast<int>(std::max(std::min(affordable / 2, iterations), 2.0));
}

ExchangeSample Sampler::fit(ExchangeScope scope, Seconds budget, int fewest_batches) const {
  scope.in_teams = scope.in_teams && has_teams();
  const bool has_fault = is_damaged(system_, scope.window.value_or(MachineWindow{0, whole_.layout.machines}));
  const bool is_late_outside = scope.window && !system_.job().late_starts.empty();
  const ExchangeSample all_peers{scope, is_late_outside ? 1 : calls_within(budget, scope), std::nullopt,
                                 has_fault};
  if (whole_.choice.algorithm != Algorithm::p2p || lists_pairs(whole_.call)) return all_peers;

  // A unit of groups gives every channel a whole number of batches. What is left over gives some one more.
  const auto all = static_cast<int>(order_.distances().size());
  const int rounds_at_once = whole_.layout.p2p_channels * p2p_rounds_per_batch;
  const int rounds_a_unit = std::lcm(rounds_at_once, order_.group_size());
  const int unit = rounds_a_unit / order_.group_size();
  const double affordable = std::min(budget / work_of(scope), 1.0) * all / unit;
  const int more =
      std::max({static_cast<int>(affordable * 3 / 4), fewest_batches * rounds_at_once / rounds_a_unit, 2});
  const ExchangeSample::Peers peers{std::max(more / 3, 1) * unit + all % unit, more * unit + all % unit, all,
                                    scope.window || (!has_fault && machines_are_alike(system_))};
  return 3 * (peers.fewer + peers.more) <= 2 * all ? ExchangeSample{scope, 1, peers, has_fault} : all_peers;
}

}  // namespace collsim::inline reduce
