#pragma once

#include <optional>
#include <string>

#include "model/nccl/collective.hpp"
#include "validate/run/data/memory.hpp"

namespace collsim::run {

/// Fills a rank's input with test values, and checks its output, from the host.
class TestData {
 public:
  TestData(const Call& call, int ranks, int rank, Memory& memory, Memory::Areas areas)
      : call_(call), ranks_(ranks), rank_(rank), memory_(memory), areas_(areas) {}

  void fill_input() const;
  /// No right result has a zero.
  void clear_output() const;
  /// Describes the first wrong element of the output.
  std::optional<std::string> find_fault() const;

 private:
  Call call_;
  int ranks_;
  int rank_;
  Memory& memory_;
  Memory::Areas areas_;
};

}  // namespace collsim::run
