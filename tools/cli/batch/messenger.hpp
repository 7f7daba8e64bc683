#pragma once

#include <string>
#include <string_view>

namespace collsim::cli {

/// Carries text between the processes that a launcher started. One thread may use it at a time.
class Messenger {
 public:
  struct Received {
    int from;
    std::string text;
  };

  virtual ~Messenger() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// The processes on this machine, this one included.
  virtual int neighbours() const = 0;
  virtual void send(int to, std::string_view text) = 0;
  /// Waits for the next message from any process.
  virtual Received receive() = 0;
};

}  // namespace collsim::cli

/// What the MPI module exports. The caller owns the result.
extern "C" collsim::cli::Messenger* collsim_open_messenger();
