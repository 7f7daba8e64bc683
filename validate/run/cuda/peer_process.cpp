#include "validate/run/cuda/peer_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <system_error>
#include <thread>
#include <utility>

namespace collsim::run {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds longest_silence = 60s;
constexpr std::chrono::milliseconds longest_exit = 5s;

[[noreturn]] void fail(std::string_view action, int error) {
  throw PeerLost(
      fmt::format("could not {} the other process: {}", action, std::generic_category().message(error)));
}

}  // namespace

void PeerLine::send(const void* message, std::size_t bytes) const {
  if (::send(socket_, message, bytes, MSG_NOSIGNAL) < 0) fail("write to", errno);
}

bool PeerLine::receive(void* message, std::size_t bytes) const {
  pollfd wanted{socket_, POLLIN, 0};
  if (TEMP_FAILURE_RETRY(poll(&wanted, 1, longest_silence.count())) == 0) fail("hear from", ETIMEDOUT);
  const ssize_t received = recv(socket_, message, bytes, MSG_DONTWAIT);
  if (received == 0) return false;
  if (std::cmp_not_equal(received, bytes)) fail("read from", received < 0 ? errno : EBADMSG);
  return true;
}

PeerProcess::PeerProcess(std::vector<std::string> arguments, std::string variable) {
  std::string program = std::filesystem::read_symlink("/proc/self/exe");
  std::vector<char*> words{program.data()};
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  std::vector<char*> environment{variable.data()};
  for (char** entry = environ; *entry != nullptr; ++entry) environment.push_back(*entry);
  environment.push_back(nullptr);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) fail("connect to", errno);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  const int error = posix_spawn(&id_, program.c_str(), &files, nullptr, words.data(), environment.data());
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
  socket_ = ends[0];
  if (error == 0) return;
  close(socket_);
  fail("start", error);
}

PeerProcess::~PeerProcess() {
  close(socket_);
  const auto deadline = std::chrono::steady_clock::now() + longest_exit;
  while (waitpid(id_, nullptr, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) kill(id_, SIGKILL);
    std::this_thread::sleep_for(5ms);
  }
}

}  // namespace collsim::run
