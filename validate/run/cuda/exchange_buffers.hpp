#pragma once

#include "validate/run/cuda/bench.hpp"

namespace collsim::run {

inline constexpr int exchange_ranks = 8;

/// The buffers of some ranks of an all-to-all, one rank after another. A size counts the messages of all
/// ranks, so it is the size of the plain copy that moves as much.
class ExchangeBuffers {
 public:
  ExchangeBuffers(int first_rank, int ranks, Bytes size);

  Bytes message() const { return message_; }
  const DeviceBuffer& input() const { return input_; }
  const DeviceBuffer& output() const { return output_; }

  /// Fills the input and poisons the output.
  void prepare(const GpuStream& stream) const;
  std::optional<std::string> find_fault(const GpuStream& stream) const;

 private:
  int first_rank_;
  int ranks_;
  Bytes message_;
  DeviceBuffer input_;
  DeviceBuffer output_;
};

}  // namespace collsim::run
