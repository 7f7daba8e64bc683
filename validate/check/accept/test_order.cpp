#include "validate/check/accept/test_order.hpp"

#include <numeric>

namespace collsim::check {

TestOrder ring_test(int gpus_per_node) {
  return {.gpus_per_node = gpus_per_node, .env = {{"NCCL_ALGO", "Ring"}}};
}

TestOrder rail_test(int gpus_per_node) {
  TestOrder test = ring_test(1);
  test.devices.resize(gpus_per_node);
  std::iota(test.devices.begin(), test.devices.end(), 0);
  return test;
}

}  // namespace collsim::check
