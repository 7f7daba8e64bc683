#pragma once

#include <optional>
#include <string>

#include "model/collective.hpp"
#include "validate/socket/memory.hpp"

namespace collsim::net {

/// A rank's test data: whole numbers that vary with the address, and whose sums are exact in any order.
class Pattern {
 public:
  Pattern(const Call& call, int ranks, int rank, Memory& memory, Memory::Areas areas)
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

}  // namespace collsim::net
