#pragma once

#include <string>
#include <vector>

#include "model/base/value.hpp"
#include "validate/check/accept/test_order.hpp"

namespace collsim::check {

/// Some tests, which each group of nodes runs in turn.
struct Trial {
  std::string name;  // for its logs
  std::vector<TestOrder> tests;
  std::vector<std::vector<int>> groups;  // each in the order of its ranks
};

/// Trials that run at the same time. No node is in two groups.
struct Round {
  std::string purpose;
  std::vector<Trial> trials;
};

/// The runs of nccl-tests that accept a cluster and calibrate its model.
struct Acceptance {
  std::string machine;
  int nodes = 0;
  int gpus_per_node = 0;
  std::vector<std::string> hosts;  // by node; none unless the fabric names them
  std::vector<Round> rounds;
  std::vector<std::string> gaps;  // what these runs cannot show

  int runs() const;
};

Acceptance plan_acceptance(const Value& scenario, Warnings& warnings);

}  // namespace collsim::check
