#include "validate/run/nccl/child.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>

#include "model/base/descriptor.hpp"

namespace collsim::run {
namespace {

// Each line starts with one of these.
constexpr char data_mark = 'D';
constexpr char failure_mark = 'F';
constexpr char end_mark = 'E';

[[noreturn]] void serve(const std::function<void(const LineSink&)>& work, int pipe, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // NCCL logs to standard output, which is for results.
  const auto send = [pipe](char mark, std::string text) {
    std::ranges::replace(text, '\n', ' ');
    text = mark + text + '\n';
    if (write(pipe, text.data(), text.size()) != std::ssize(text)) _exit(1);
  };
  try {
    work([&](const std::string& line) { send(data_mark, line); });
    send(end_mark, "");
  } catch (const std::exception& error) {
    send(failure_mark, error.what());
  }
  _exit(0);
}

/// Ends and reaps a process.
class Child {
 public:
  Child(pid_t id, int pipe) : id_(id), pipe_(pipe) {}
  ~Child() {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  std::string next_line(Time patience) {
    while (pending_.find('\n') == std::string::npos) {
      pollfd readable{pipe_.number(), POLLIN, 0};
      if (poll(&readable, 1, static_cast<int>(patience / 1000_us)) == 0) {
        throw std::runtime_error(fmt::format("no progress for {:g} s", patience.seconds()));
      }
      std::array<char, 4096> block{};
      const ssize_t count = read(pipe_.number(), block.data(), block.size());
      if (count <= 0) throw std::runtime_error("the process that measured died");
      pending_.append(block.data(), static_cast<std::size_t>(count));
    }
    std::string line = pending_.substr(0, pending_.find('\n'));
    pending_.erase(0, line.size() + 1);
    return line;
  }

 private:
  pid_t id_;
  FileDescriptor pipe_;
  std::string pending_;
};

}  // namespace

void run_in_child(const std::function<void(const LineSink& send)>& work, const LineSink& receive,
                  Time patience) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  const pid_t parent = getpid();
  const pid_t id = fork();
  const int error = errno;
  if (id == 0) serve(work, ends[1], parent);
  close(ends[1]);
  if (id < 0) {
    close(ends[0]);
    throw std::system_error(error, std::generic_category(), "fork");
  }
  Child child(id, ends[0]);
  for (std::string line = child.next_line(patience); line[0] != end_mark; line = child.next_line(patience)) {
    if (line[0] == failure_mark) throw std::runtime_error(line.substr(1));
    receive(line.substr(1));
  }
}

}  // namespace collsim::run
