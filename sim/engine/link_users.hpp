#pragma once

#include <algorithm>

namespace collsim::inline engine {

class SharedLink;

/// What is known of the routes over a link. It often proves that no transfer ever waits for the link, as
/// with a NIC's PCIe link or an NVLink with few channels, and then nobody need work out its shares.
class LinkUsers {
 public:
  void add() { ++all_; }
  /// One of them has a transfer at a time, whose work here is at most `share` of the time that it takes
  /// anyway.
  void note_paced(double share) {
    ++paced_;
    most_share_ = std::max(most_share_, share);
  }
  /// Each transfer of one of them also crosses `slower`, where it has more work.
  void note_behind(const SharedLink& slower) {
    if (slower_ == nullptr) slower_ = &slower;
    if (slower_ == &slower) ++behind_;
  }

  bool can_be_held_up() const { return behind_ != all_ && (paced_ != all_ || most_share_ * all_ > 1); }

 private:
  int all_ = 0;
  int paced_ = 0;
  int behind_ = 0;
  double most_share_ = 0;
  const SharedLink* slower_ = nullptr;
};

}  // namespace collsim::inline engine
