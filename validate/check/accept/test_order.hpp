#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/nccl/collective.hpp"

namespace collsim::check {

/// How to run nccl-tests, on whichever hosts.
struct TestOrder {
  Collective collective = Collective::all_reduce;
  int gpus_per_node = 1;
  /// If any, it runs once on each of these GPUs of a node, and so on the NICs beside it.
  std::vector<int> devices;
  std::map<std::string, std::string> env;
  Bytes least = 256_MiB;
  Bytes most = 2_GiB;
  int factor = 2;  // from one size to the next

  auto operator<=>(const TestOrder&) const = default;
};

/// A ring is as slow as its slowest link, and fills each. A tree or NVLS leaves some of them slack.
TestOrder ring_test(int gpus_per_node);
/// That ring on each GPU of a node in turn.
TestOrder rail_test(int gpus_per_node);

}  // namespace collsim::check
