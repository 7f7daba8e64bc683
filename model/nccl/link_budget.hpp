#pragma once

#include <cstdint>
#include <vector>

#include "model/nccl/view.hpp"

namespace collsim::inline nccl {

/// What is left of each wire while the search reserves routes and takes them back. It counts in whole MB/s,
/// so that sums are exact.
class LinkBudget {
 public:
  /// A route, with what it costs each wire.
  struct Claim {
    struct Charge {
      int wire;
      int fortieths;  // of the channel's rate
    };
    std::vector<Charge> charges;
    int hops = 0;
    PathType type = PathType::dis;
    PathType two_way_type = PathType::dis;  // the worse of this route's and the opposite one's
  };

  LinkBudget(const Machine& machine, const View& view);

  static int megabytes(Rate rate);

  const Claim& between(int from, int to) const { return between_[from * gpus_ + to]; }
  const Claim& to_nic(int gpu, int nic) const { return to_nic_[nic * gpus_ + gpu]; }
  const Claim& from_nic(int nic, int gpu) const { return from_nic_[nic * gpus_ + gpu]; }
  /// The switch links of every GPU, both ways, and the head's twice.
  Claim nvls(int head) const;
  /// The routes from the head to each other GPU, and back.
  Claim star(int head) const;

  /// Takes all of a claim, or nothing.
  bool reserve(const Claim& claim, int megabytes) {
    bool fits = true;
    for (const auto [wire, fortieths] : claim.charges)
      fits &= (left_[wire] -= std::int64_t{fortieths} * megabytes) >= 0;
    if (!fits) release(claim, megabytes);
    return fits;
  }
  void release(const Claim& claim, int megabytes) {
    for (const auto [wire, fortieths] : claim.charges) left_[wire] += std::int64_t{fortieths} * megabytes;
  }
  /// What the busier direction of a GPU's PCIe link has left, for comparing GPUs.
  std::int64_t pcie_left(int gpu) const;

 private:
  const View& view_;
  int gpus_;
  std::vector<std::int64_t> left_;  // in fortieths of a MB/s
  std::vector<Claim> between_;
  std::vector<Claim> to_nic_;
  std::vector<Claim> from_nic_;
};

}  // namespace collsim::inline nccl
