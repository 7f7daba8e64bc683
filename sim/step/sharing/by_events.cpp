#include "sim/step/sharing/by_events.hpp"

#include <algorithm>
#include <deque>

#include "sim/reduce/schedules.hpp"
#include "sim/timing/gpu/call_run.hpp"

namespace collsim::inline step {

/// Calls of several groups on one set of resources, each from a time of its own.
class SharedRun {
 public:
  /// With a period, the first so many machines stand for all.
  SharedRun(const System& system, std::optional<int> period, Progress* progress)
      : system_(system), period_(period), progress_(progress), hardware_(system, loop_) {}

  const std::optional<int>& period() const { return period_; }
  Time now() const { return loop_.now(); }
  /// For each start so far, in order.
  const std::vector<std::optional<Time>>& ends() const { return ends_; }

  void start(const GroupCall& call, Time at) {
    groups_.try_emplace(&call, *this, call).first->second.launch(ends_.size(), at);
  }

  /// Stops early, and returns true, once the end of a call is known.
  bool run_until(Time bound) {
    for (ended_ = false; !ended_;) {
      const Time next = loop_.next_time();
      if (next == Time::never() && bound == Time::never()) throw Stall(describe_stall(loop_, runs_));
      if (next > bound) return false;
      loop_.step();
      count_event(loop_, progress_);
    }
    return true;
  }

  Stats stats() const { return {std::ssize(ends_), count_transfers(runs_), loop_.events()}; }

 private:
  /// The kernels of one call on all communicators of its group, which serve each repetition of it.
  class GroupKernels final : public Launcher {
   public:
    GroupKernels(SharedRun& owner, const GroupCall& call) : owner_(owner) {
      const CommunicatorGroup& group = *call.group;
      const std::optional<int>& period = owner.period_;
      for (const int member : period ? group.members_on_first(*period) : group.everyone().members) {
        if (owner.progress_ != nullptr) owner.progress_->throw_if_cancelled();
        const System system = owner.system_.with_subsets({group.subset(member)}, false);
        const Layout& layout = system.layout();
        const Problem problem{
            layout, call.call, system.plan().choose(call.call),
            period && layout.machines > *period ? Folding::by_period(layout, *period) : Folding()};
        const Schedule& schedule = owner.schedules_.add(problem);
        runs_.push_back(&owner.runs_.emplace_back(owner.hardware_, system, schedule, problem.folding));
        ranks_ += static_cast<int>(schedule.selected_ranks().size());
      }
    }

    void launch(std::size_t member, Time at) {
      owner_.ends_.emplace_back();
      launches_.push_back({member, at, ranks_});
      for (CallRun* run : runs_) run->start(*this);
    }

    std::optional<Stamp> launched(int /*rank*/, int call) const override {
      if (call == std::ssize(launches_)) return std::nullopt;
      Stamp stamp;
      stamp.advance(launches_[call].clock, Limit::launch);
      return stamp;
    }

    void call_ended(int /*rank*/, int call, const Stamp& stamp) override {
      Launch& launch = launches_[call];
      launch.last_end = std::max(launch.last_end, stamp.at());
      if (--launch.ranks_left > 0) return;
      owner_.ends_[launch.member] = launch.last_end;
      owner_.ended_ = true;
    }

   private:
    struct Launch {
      std::size_t member;
      Time clock;
      int ranks_left;
      Time last_end;
    };

    SharedRun& owner_;
    std::vector<CallRun*> runs_;
    int ranks_ = 0;
    std::vector<Launch> launches_;
  };

  const System& system_;
  std::optional<int> period_;
  Progress* progress_;
  EventLoop loop_;
  Hardware hardware_;
  Schedules schedules_{system_};
  std::map<const GroupCall*, GroupKernels> groups_;
  std::deque<CallRun> runs_;
  std::vector<std::optional<Time>> ends_;
  bool ended_ = false;
};

SharingByEvents::SharingByEvents(const System& system, std::span<const GroupCall> calls,
                                 const SimulationOptions& options)
    : system_(system), calls_(calls), options_(options) {}

SharingByEvents::~SharingByEvents() = default;

void SharingByEvents::add(int meeting, int call, Time start) {
  if (running_.empty() && !options_.exact) {
    members_.clear();
    member_calls_.clear();
    history_ = 0;
    drop_run();
  }
  member_calls_.insert(call);
  const auto place =
      static_cast<int>(std::ranges::upper_bound(members_, start, {}, &Member::start) - members_.begin());
  members_.insert(members_.begin() + place, {meeting, call, start});
  for (int& member : running_) member += member >= place ? 1 : 0;
  running_.push_back(place);
  if (place + 1 == std::ssize(members_)) return extend_history(members_.back());
  drop_run();
  history_ = 0;
  for (const Member& member : members_) extend_history(member);
}

void SharingByEvents::extend_history(const Member& member) {
  const auto [entry, is_new] =
      successors_.try_emplace({history_, member.call, member.start - origin()}, histories_.size());
  if (is_new) histories_.emplace_back();
  history_ = entry->second;
}

std::optional<LinkSharing::End> SharingByEvents::take_next_end(Time horizon) {
  if (running_.empty()) return std::nullopt;
  if (horizon != Time::never()) horizon -= origin();
  History& history = histories_[history_];
  const auto end_of = [&](int member) {
    return history.ends.contains(member) ? history.ends[member] : Time::never();
  };
  const auto learn_ends = [&] {
    for (const int member : running_) {
      if (const std::optional<Time>& end = run_->ends()[member]) history.ends[member] = *end;
    }
  };
  // The end of a call is known before it comes, so another may yet end sooner.
  const auto bound = [&] { return std::min(horizon, end_of(std::ranges::min(running_, {}, end_of))); };
  if (history.complete_until < bound()) {
    catch_up();
    do {
      learn_ends();
    } while (run_->run_until(bound()));
    history.complete_until = bound();
  }
  const int first = std::ranges::min(running_, {}, end_of);
  if (end_of(first) > horizon) return std::nullopt;
  std::erase(running_, first);
  return End{members_[first].meeting, origin() + end_of(first)};
}

/// Brings the simulation to the start of the last member, from the beginning if need be.
void SharingByEvents::catch_up() {
  if (run_ && run_->ends().size() == members_.size()) return;
  const std::optional<int> period =
      options_.exact ? std::nullopt : period_of_overlap(system_, calls_, member_calls_);
  if (run_ && (run_->period() != period || run_->now() > members_[run_->ends().size()].start - origin()))
    drop_run();
  if (!run_) run_ = std::make_unique<SharedRun>(system_, period, options_.progress);
  for (const Member& member : std::span(members_).subspan(run_->ends().size())) {
    while (run_->run_until(member.start - origin())) {
    }
    run_->start(calls_[member.call], member.start - origin());
  }
}

void SharingByEvents::drop_run() {
  dropped_ = stats();
  run_.reset();
}

Stats SharingByEvents::stats() const {
  Stats stats = dropped_;
  return run_ ? stats += run_->stats() : stats;
}

}  // namespace collsim::inline step
