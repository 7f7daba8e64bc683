#include "sim/reduce/pipeline/ledger.hpp"

#include <algorithm>
#include <tuple>

namespace collsim::inline reduce {
namespace {

/// Of one stage. Room for them is made at once, since allocation is much of the cost of a ledger.
constexpr std::size_t usual_links = 8;

bool is_same_stage(const Contention::Contender& a, const Contention::Contender& b) {
  return std::tie(a.communicator, a.stage, a.arrives) == std::tie(b.communicator, b.stage, b.arrives);
}

/// A NIC's PCIe link, say, has the same users as its port and less work for each.
bool is_outdone_by(const Contention& light, const Contention& heavy) {
  return std::ranges::all_of(light.contenders, [&](const Contention::Contender& contender) {
    return std::ranges::any_of(heavy.contenders, [&](const Contention::Contender& other) {
      return is_same_stage(contender, other) && other.all >= contender.all;
    });
  });
}

}  // namespace

Ledger::Account::Claim Ledger::enter(const Account& account, const Resource& part, bool is_thread, Time first,
                                     Time all) {
  const auto [entry, is_new] = numbers_.try_emplace(&part, parts_.size());
  if (is_new) parts_.push_back({{part.kind(), is_thread}});
  Part& found = parts_[entry->second];
  std::vector<Contention::Contender>& contenders = found.contention.contenders;
  if (contenders.empty() || !is_same_stage(contenders.back(), account.who)) contenders.push_back(account.who);
  contenders.back().all += all;
  found.all += all;
  return {entry->second, first};
}

void Ledger::claim(Account& account, SharedLink& link, Time first, Time all, double bytes) {
  // Each channel has an SM of its own.
  const double channels = link.kind() == Limit::channel ? 1 : account.channels;
  link.book(all.scaled(channels), bytes * channels);
  if (first == Time()) return;
  account.move.reserve(usual_links);
  Part& part =
      parts_[account.move.emplace_back(enter(account, link.total(), false, first, all.scaled(channels)))
                 .part];
  part.first += first.scaled(channels);
  part.users += channels;
}

void Ledger::claim(Account& account, Resource& thread, Time first, Time all, bool leads) {
  const double channels = thread.kind() == Limit::proxy_thread ? account.channels : 1;
  thread.reserve({}, all.scaled(channels));
  const Account::Claim claim = enter(account, thread, true, first, all.scaled(channels));
  account.threads.push_back(claim.part);
  if (!leads) return;
  Part& part = parts_[account.lead.emplace_back(claim).part];
  part.first += first.scaled(channels);
  part.users += channels;
}

/// With fair shares, no other stage takes more from one than that one takes itself.
Time Ledger::among_others(const Account::Claim& claim) const {
  const Part& part = parts_[claim.part];
  return std::min(part.first, claim.first.scaled(part.users));
}

void Ledger::settle(const Account& account, StageCost& cost) {
  for (const Account::Claim& claim : account.lead) cost.lead = {claim.first, among_others(claim)};
  Bounds on_links;
  Finish slowest = account.own;
  for (const Account::Claim& claim : account.move) {
    on_links = {std::max(on_links.alone, claim.first), std::max(on_links.crowded, among_others(claim))};
    slowest.include(among_others(claim), parts_[claim.part].contention.kind);
  }
  cost.move = {std::max(on_links.alone, account.own.at), slowest.at};
  cost.move_limit = on_links.alone > account.own.at ? slowest.limit : account.own.limit;
  const auto all = [&](Time first) {
    return cost.fixed + std::max(first.scaled(account.length), account.occupancy);
  };
  cost.all = {all(on_links.alone), all(on_links.crowded)};
  const auto note_user = [&](std::size_t part) {
    parts_[part].quickest = std::min(parts_[part].quickest, cost.all.alone);
  };
  for (const Account::Claim& claim : account.move) note_user(claim.part);
  std::ranges::for_each(account.threads, note_user);
}

std::vector<Contention> Ledger::contentions() const {
  std::vector<const Part*> busy;
  for (const Part& part : parts_) {
    if (part.all > part.quickest) busy.push_back(&part);
  }
  std::ranges::stable_sort(busy, std::greater(), &Part::all);
  std::vector<Contention> found;
  for (const Part* part : busy) {
    if (std::ranges::none_of(found,
                             [&](const Contention& other) { return is_outdone_by(part->contention, other); }))
      found.push_back(part->contention);
  }
  return found;
}

}  // namespace collsim::inline reduce
