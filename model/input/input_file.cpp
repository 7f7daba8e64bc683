#include "model/input/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <istream>
#include <map>
#include <mutex>
#include <span>
#include <system_error>

#include "model/input/descriptor.hpp"

namespace collsim {
namespace {

constexpr std::chrono::seconds wait_for_a_writer(5);

std::string describe_excess(Bytes most) {
  return fmt::format("it is larger than the limit of {} MiB", most / 1_MiB);
}

/// One input, as its errors name it.
struct InputReader {
  const std::string& name;
  const Location& named_at;
  Bytes most;

  [[noreturn]] void refuse(const std::string& why) const {
    throw InputError(named_at, fmt::format("cannot read {}: {}", name, why));
  }

  void require(bool succeeded) const {
    if (!succeeded) refuse(std::generic_category().message(errno));
  }

  /// `fill` returns how much of a block it has filled, which is nothing at the end.
  template <class Fill>
  std::string gather(Fill fill) const {
    std::string text;
    std::array<char, 1 << 16> block{};
    while (const std::int64_t count = fill(std::span(block))) {
      if (std::ssize(text) + count > most.count()) refuse(describe_excess(most));
      text.append(block.data(), count);
    }
    return text;
  }

  std::string read_file() const {
    // Opening a named pipe would otherwise wait for a writer for ever.
    const FileDescriptor file(open(name.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    require(file.is_open());
    pollfd watched{file.number(), POLLIN, 0};
    const bool was_silent = poll(&watched, 1, std::chrono::milliseconds(wait_for_a_writer).count()) == 0;
    require(fcntl(file.number(), F_SETFL, 0) == 0);
    std::string text = gather([&](std::span<char> block) {
      const ssize_t count = TEMP_FAILURE_RETRY(read(file.number(), block.data(), block.size()));
      require(count >= 0);
      return count;
    });
    if (was_silent && text.empty())
      refuse(fmt::format("nothing was written to it within the limit of {} s", wait_for_a_writer.count()));
    return text;
  }

  /// A pipe gives its text only once, while each point of a sweep reads its scenario's files anew.
  std::string read_stream(ino_t inode) const {
    static std::mutex mutex;
    static std::map<std::pair<std::string, ino_t>, std::string> drained;
    const std::scoped_lock lock(mutex);
    const std::pair key(name, inode);
    if (!drained.contains(key)) drained.emplace(key, read_file());
    return drained.at(key);
  }
};

}  // namespace

std::string read_input_file(const std::string& path, const Location& named_at, Bytes most) {
  const InputReader reader{path, named_at, most};
  struct stat status {};
  reader.require(stat(path.c_str(), &status) == 0);
  if (S_ISDIR(status.st_mode)) reader.refuse("it is a folder");
  if (status.st_size > most.count()) reader.refuse(describe_excess(most));
  return S_ISREG(status.st_mode) ? reader.read_file() : reader.read_stream(status.st_ino);
}

std::string read_input(std::istream& stream, const std::string& name, const Location& named_at, Bytes most) {
  return InputReader{name, named_at, most}.gather(
      [&](std::span<char> block) { return stream.read(block.data(), std::ssize(block)).gcount(); });
}

void check_document_size(std::string_view text, const std::string& file) {
  if (std::ssize(text) > largest_document.count())
    throw InputError({file}, describe_excess(largest_document) + " for YAML, JSON and XML");
}

}  // namespace collsim
