#pragma once

#include <sys/types.h>

#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

namespace collsim::run {

/// The other process could not be started, has ended, or has been silent for too long.
class PeerLost : public std::runtime_error {
  using runtime_error::runtime_error;
};

/// One end of a socket pair, which carries messages whole.
class PeerLine {
 public:
  explicit PeerLine(int socket) : socket_(socket) {}

  void send(const void* message, std::size_t bytes) const;
  /// False if the other end has closed.
  bool receive(void* message, std::size_t bytes) const;

 private:
  int socket_;
};

/// A fresh copy of this program, since CUDA does not survive a fork. Its standard input is the other end of
/// `line()`, so it learns when this process ends, however that happens.
class PeerProcess {
 public:
  /// `variable`, as NAME=value, is added to its environment.
  PeerProcess(std::vector<std::string> arguments, std::string variable);
  /// Closes the line and waits for the process, which is killed if it lingers.
  ~PeerProcess();
  PeerProcess(const PeerProcess&) = delete;
  PeerProcess& operator=(const PeerProcess&) = delete;

  PeerLine line() const { return PeerLine(socket_); }

 private:
  int socket_ = 0;
  pid_t id_ = 0;
};

}  // namespace collsim::run
