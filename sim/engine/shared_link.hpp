#pragma once

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "sim/engine/event_loop.hpp"
#include "sim/engine/link_users.hpp"
#include "sim/engine/resource.hpp"

namespace collsim::inline engine {

class Transfer;

/// Something that interleaves its transfers, as a link does with packets and an SM with warps: each of n gets
/// one n-th of its time. It works out what it has served only when asked, and has events only while a
/// transfer waits for it.
class SharedLink final : private Process {
 public:
  /// A transfer that finds others here gets only `crowded_efficiency` out of its time.
  SharedLink(EventLoop& loop, Limit kind, double crowded_efficiency = 1)
      : Process(loop), total_(kind), crowded_efficiency_(crowded_efficiency) {}

  /// Sharing changes the order of the work, but not how long the link is busy.
  const Resource& total() const { return total_; }
  Limit kind() const { return total_.kind(); }
  double crowded_efficiency() const { return crowded_efficiency_; }
  /// Counts work that is not simulated.
  void book(Time work, double bytes) {
    total_.reserve({}, work);
    carried_ += bytes;
  }
  Bytes carried() const { return Bytes(1).scaled(carried_); }

  LinkUsers& users() { return users_; }
  /// Once `users` knows of every route that will ever cross it.
  void close_to_new_users() { holds_up_ = users_.can_be_held_up(); }

 private:
  friend class Transfer;

  struct Share {
    Time done_at;  // on the clock of `served_`
    Transfer* transfer;
  };

  std::int64_t count() const { return std::ssize(shares_) - first_; }
  void serve_until_now();
  /// Returns the share's `done_at`. The link must have served until now.
  Time admit(Transfer& transfer, Time work);
  void set_alarm();
  void resume() override;
  void wake() override {}

  std::vector<Share> shares_;  // from `first_` on, by `done_at`
  std::int64_t first_ = 0;
  /// What a transfer would have had by `updated_`, had it been here whenever any was.
  Time served_;
  Time updated_;
  Resource total_;
  double crowded_efficiency_;
  double carried_ = 0;
  int waiting_ = 0;
  bool holds_up_ = true;  // otherwise it only counts its work
  LinkUsers users_;
};

/// What a transfer asks of one link.
struct Leg {
  SharedLink* link;
  Pace pace;
  Time per_message;  // the least: a NIC prepares the next message while this one is on the wire
  double load = 1;   // the bytes on the link for each of the transfer's

  Time of(Bytes size) const { return std::max(per_message, size * pace); }
};
using Route = std::vector<Leg>;

/// Bytes on their way over some links. They flow through all at once, so the slowest link decides. Transfers
/// that start later slow this one, so its end is known only when it has come.
class Transfer {
 public:
  explicit Transfer(Process& owner) : owner_(owner) {}

  /// Starts it now. The owner has nothing to do until `rest` after its end.
  void start(Finish earliest, Time rest = {}) {
    finish_ = earliest;
    rest_ = rest;
    crossings_.clear();
    crowded_.reset();
  }
  void end_no_sooner(Time instant, Limit kind) { finish_.include(instant, kind); }
  void cross(std::span<const Leg> route, Bytes size);
  bool crosses_links() const { return !crossings_.empty(); }

  /// Has the owner resumed when the transfer may have ended, but not before `instant`.
  void await(Time instant = {});
  /// For the owner to ask when it is resumed. After a no, it will be resumed again.
  bool has_ended();
  const Finish& finish() const { return finish_; }

 private:
  friend class SharedLink;

  struct Crossing {
    SharedLink* link;
    Time done_at;
  };

  bool wait_for(const Crossing& crossing);
  void leave(SharedLink& link, Time instant);
  void resume_owner();

  Process& owner_;
  Finish finish_{};
  Time rest_;
  Time not_before_;
  SharedLink* awaited_ = nullptr;
  std::optional<Crossing> crowded_;  // if others on it are likely to decide the end
  boost::container::small_vector<Crossing, 4> crossings_;
};

}  // namespace collsim::inline engine
