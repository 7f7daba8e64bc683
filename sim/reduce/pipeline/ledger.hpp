#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "sim/reduce/pipeline/machine_kind.hpp"

namespace collsim::inline reduce {

/// Sums what the stages on one machine ask of its links and threads, and then tells each what it finds there.
class Ledger {
 public:
  /// One stage's claims, and what it would cost without them.
  struct Account {
    struct Claim {
      std::size_t part;
      Time first;
    };

    Contention::Contender who;
    double channels;  // that it stands for
    std::vector<Claim> lead;
    std::vector<Claim> move;
    std::vector<std::size_t> threads;  // all that work for it, whether they lead or not
    Finish own{};                      // the least that the first step's bytes take
    Time occupancy;                    // the least that all steps' bytes take
    double length = 0;                 // all its bytes, over those of the first step
  };

  Account& open(const Contention::Contender& who, double channels) {
    return accounts_.emplace_back(Account{who, channels});
  }
  /// Of a link, which a stage's bytes cross, and of a thread. `all` is the work of one channel.
  void claim(Account& account, SharedLink& link, Time first, Time all, double bytes);
  void claim(Account& account, Resource& thread, Time first, Time all, bool leads);

  // For when all claims are in.
  void settle(const Account& account, StageCost& cost);
  /// And all accounts are settled.
  std::vector<Contention> contentions() const;

 private:
  struct Part {
    Contention contention;
    Time first;  // the work of all first steps
    double users = 0;
    Time all;
    Time quickest = Time::never();  // of its users, by itself
  };

  Account::Claim enter(const Account& account, const Resource& part, bool is_thread, Time first, Time all);
  Time among_others(const Account::Claim& claim) const;

  std::deque<Account> accounts_;
  std::vector<Part> parts_;
  std::unordered_map<const Resource*, std::size_t> numbers_;
};

}  // namespace collsim::inline reduce
