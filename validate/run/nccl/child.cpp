#include "validate/run/nccl/child.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "validate/run/group/tcp_socket.hpp"

namespace collsim::run {
namespace {

// Each line of the child's starts with one of these.
constexpr char data_mark = 'D';
constexpr char failure_mark = 'F';
constexpr char end_mark = 'E';

bool write_line(int socket, std::string text) {
  std::ranges::replace(text, '\n', ' ');
  text += '\n';
  return send(socket, text.data(), text.size(), MSG_NOSIGNAL) == std::ssize(text);
}

/// Empty if the other end is gone. `pending` keeps what came after the line.
std::optional<std::string> read_line(int socket, std::string& pending,
                                     const std::function<void(int)>& await) {
  while (pending.find('\n') == std::string::npos) {
    await(socket);
    std::array<char, 4096> block{};
    const ssize_t count = TEMP_FAILURE_RETRY(read(socket, block.data(), block.size()));
    if (count <= 0) return std::nullopt;
    pending.append(block.data(), static_cast<std::size_t>(count));
  }
  std::string line = pending.substr(0, pending.find('\n'));
  pending.erase(0, line.size() + 1);
  return line;
}

[[noreturn]] void serve(const std::function<void(const LineSink&, const Child::LineSource&)>& work,
                        int socket, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // NCCL logs to standard output, which is for results.
  const auto tell = [socket](char mark, const std::string& text) {
    if (!write_line(socket, mark + text)) _exit(1);
  };
  std::string pending;
  const auto receive = [&] {
    const std::optional<std::string> line = read_line(socket, pending, [](int) {});
    if (!line) _exit(1);
    return *line;
  };
  try {
    work([&](const std::string& line) { tell(data_mark, line); }, receive);
    tell(end_mark, "");
  } catch (const std::exception& error) {
    tell(failure_mark, error.what());
  }
  _exit(0);
}

}  // namespace

Child::Child(const std::function<void(const LineSink& send, const LineSource& receive)>& work) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) net::throw_errno("socketpair");
  socket_ = FileDescriptor(ends[0]);
  const FileDescriptor far_end(ends[1]);
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ == 0) serve(work, far_end.number(), parent);
  if (id_ < 0) net::throw_errno("fork");
}

Child::~Child() {
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::optional<std::string> Child::next_line(const std::function<void(int descriptor)>& await) {
  const std::optional<std::string> line = read_line(socket_.number(), pending_, await);
  if (!line) throw std::runtime_error("the process that measured died");
  if (line->starts_with(failure_mark)) throw std::runtime_error(line->substr(1));
  return line->starts_with(end_mark) ? std::nullopt : std::optional(line->substr(1));
}

void Child::answer(const std::string& line) const {
  write_line(socket_.number(), line);  // If it has died, next_line says so.
}

void run_in_child(const std::function<void(const LineSink& send)>& work, const LineSink& receive,
                  Time patience) {
  Child child([&](const LineSink& send, const Child::LineSource&) { work(send); });
  const auto await = [&](int descriptor) {
    pollfd readable{descriptor, POLLIN, 0};
    if (!net::wait_for_any({&readable, 1}, patience))
      throw std::runtime_error(fmt::format("no progress for {:g} s", patience.seconds()));
  };
  while (const std::optional<std::string> line = child.next_line(await)) receive(*line);
}

}  // namespace collsim::run
