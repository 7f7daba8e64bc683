#pragma once

#include <memory>
#include <optional>

#include "model/base/units.hpp"
#include "validate/run/cuda/peer_process.hpp"

namespace collsim::run {

/// This machine does not let a second process use the GPU or map its memory.
class IpcUnavailable : public std::runtime_error {
  using runtime_error::runtime_error;
};

class ExchangeHalf;

/// An all-to-all between two processes on the first GPU. Each holds half of the ranks, maps the other's
/// output, and copies messages straight to their places, with a stream for each sender.
class IpcExchange {
 public:
  explicit IpcExchange(const std::vector<std::string>& peer_arguments);
  ~IpcExchange();
  IpcExchange(const IpcExchange&) = delete;
  IpcExchange& operator=(const IpcExchange&) = delete;

  void prepare(Bytes size);
  /// One sample's calls. Returns when both processes have finished them.
  void run();
  /// Checks both outputs, and returns the fault if there is one.
  std::optional<std::string> finish();

 private:
  std::unique_ptr<ExchangeHalf> half_;  // It outlives the peer, which maps its memory.
  PeerProcess peer_;
};

}  // namespace collsim::run
