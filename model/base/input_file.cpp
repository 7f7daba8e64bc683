#include "model/base/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <memory>
#include <system_error>

#include "model/base/command_files.hpp"
#include "model/base/descriptor.hpp"
#include "model/base/file_kinds.hpp"

namespace collsim::inline base {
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
  struct stat status {};

  [[noreturn]] void refuse(const std::string& why) const {
    throw InputError(named_at, fmt::format("cannot read {}: {}", name, why));
  }

  void require(bool succeeded) const {
    if (!succeeded) refuse(std::generic_category().message(errno));
  }

  /// A file that is far too large is most often the wrong one.
  [[noreturn]] void refuse_excess(std::string_view start) const {
    const std::optional<std::string_view> kind = kind_of_file(start);
    refuse(describe_excess(most) + (kind ? fmt::format(", and looks like {}", *kind) : ""));
  }

  /// zlib unpacks gzip, and passes anything else through.
  void stream(int descriptor, const std::function<void(const NextBlock&)>& read) const {
    const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzdopen(dup(descriptor), "rb"), gzclose);
    require(file != nullptr);
    std::array<char, 1 << 16> block{};
    read([&] {
      const int count = gzread(file.get(), block.data(), block.size());
      if (count > 0) return std::string_view(block.data(), count);
      int error = Z_OK;
      gzerror(file.get(), &error);
      require(error != Z_ERRNO);
      if (error == Z_MEM_ERROR) throw std::bad_alloc();
      if (error != Z_OK)
        refuse(error == Z_BUF_ERROR ? "its gzip data is cut short" : "its gzip data is damaged");
      return std::string_view();
    });
  }

  std::string unpack(int descriptor) const {
    std::string text;
    stream(descriptor, [&](const NextBlock& next) {
      for (std::string_view block; !(block = next()).empty();) {
        if (std::ssize(text) + std::ssize(block) > most.count()) refuse_excess(text);
        text += block;
        if (status.st_size > most.count()) refuse_excess(text);
      }
    });
    return text;
  }

  std::string open_and_unpack() const {
    // Opening a named pipe would otherwise wait for a writer for ever.
    const FileDescriptor file(open(name.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    require(file.is_open());
    pollfd watched{file.number(), POLLIN, 0};
    const bool was_silent = poll(&watched, 1, std::chrono::milliseconds(wait_for_a_writer).count()) == 0;
    require(fcntl(file.number(), F_SETFL, 0) == 0);
    std::string text = unpack(file.number());
    if (was_silent && text.empty())
      refuse(fmt::format("nothing was written to it within the limit of {} s", wait_for_a_writer.count()));
    return text;
  }

  std::string read_on_record(const std::function<std::string()>& read) const {
    if (S_ISDIR(status.st_mode)) refuse("it is a folder");
    if (named_at.files == nullptr) return read();
    named_at.files->add_input(status);
    return S_ISREG(status.st_mode) ? read() : named_at.files->text_of_pipe(status, read);
  }
};

}  // namespace

std::string read_input_file(const std::string& path, const Location& named_at, Bytes most) {
  InputReader reader{path, named_at, most};
  reader.require(stat(path.c_str(), &reader.status) == 0);
  return reader.read_on_record([&] { return reader.open_and_unpack(); });
}

std::string read_standard_input(const Location& named_at) {
  const std::string name = "standard input";
  InputReader reader{name, named_at, largest_file};
  reader.require(fstat(STDIN_FILENO, &reader.status) == 0);
  return reader.read_on_record([&] { return reader.unpack(STDIN_FILENO); });
}

void stream_input_file(const std::string& path, const Location& named_at,
                       const std::function<void(const NextBlock&)>& read) {
  InputReader reader{path, named_at};
  reader.require(stat(path.c_str(), &reader.status) == 0);
  if (!S_ISREG(reader.status.st_mode)) reader.refuse("it is not a regular file");
  if (named_at.files != nullptr) named_at.files->add_input(reader.status);
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  reader.require(file.is_open());
  reader.stream(file.number(), read);
}

void check_document_size(std::string_view text, const std::string& file) {
  if (std::ssize(text) > largest_document.count())
    throw InputError({file}, describe_excess(largest_document) + " for YAML, JSON and XML");
}

}  // namespace collsim::inline base
