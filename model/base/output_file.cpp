#include "model/base/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <random>
#include <system_error>
#include <tuple>

#include "model/base/command_files.hpp"
#include "model/base/descriptor.hpp"

namespace collsim::inline base {
namespace {

namespace fs = std::filesystem;

constexpr const char* own_descriptors = "/proc/self/fd";

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

/// Where the text for a path goes.
struct Destination {
  explicit Destination(const std::string& given) : status(fs::status(given)), path(fs::absolute(given)) {
    // The last link may lead to a file that is yet to be made. A loop of links has failed above.
    for (std::error_code ignored; fs::is_symlink(path);) {
      if (fs::equivalent(path.parent_path(), own_descriptors, ignored)) {
        descriptor = std::stoi(path.filename());
        return;
      }
      path = path.parent_path() / fs::read_symlink(path);
    }
  }

  bool is_a_stream() const { return fs::exists(status) && !fs::is_regular_file(status); }

  fs::file_status status;
  fs::path path;
  std::optional<int> descriptor;  // that /dev/stdout or /dev/fd/3 stands for
};

/// Puts off the signals that ask a program to stop.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ}) sigaddset(&held, signal);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

 private:
  sigset_t before_{};
};

/// A file that will take another's place. Where the file system allows, it has no name until it is whole, so
/// that not even SIGKILL leaves it behind.
class FileDraft {
 public:
  /// A rename is atomic only within one file system, so the draft lies beside its target.
  explicit FileDraft(const fs::path& target)
      : target_(target),
        name_(target.parent_path() / fmt::format(".collsim-{:08x}.tmp", std::random_device()())),
        file_(create()) {
    require(file_.is_open());
    require(access(target_.c_str(), W_OK) == 0 || errno == ENOENT);
  }

  void publish(std::string_view text) {
    if (struct stat old{}; stat(target_.c_str(), &old) == 0) {
      // Only root can keep another user's ownership, and some file systems have neither owners nor modes.
      std::ignore = fchown(file_.number(), old.st_uid, old.st_gid);
      std::ignore = fchmod(file_.number(), old.st_mode & ALLPERMS);
    }
    write_all(file_.number(), text);
    require(fsync(file_.number()) == 0);
    if (!name_.is_linked) {
      const std::string handle = fmt::format("{}/{}", own_descriptors, file_.number());
      name_.is_linked =
          linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name_.path.c_str(), AT_SYMLINK_FOLLOW) == 0;
      require(name_.is_linked);
    }
    fs::rename(name_.path, target_);
    name_.is_linked = false;
  }

 private:
  struct PassingName {
    explicit PassingName(fs::path name) : path(std::move(name)) {}
    ~PassingName() {
      if (is_linked) unlink(path.c_str());
    }

    fs::path path;
    bool is_linked = false;
  };

  int create() {
    constexpr int flags = O_WRONLY | O_CLOEXEC;
    if (access(own_descriptors, X_OK) == 0) {
      const int nameless = open(target_.parent_path().c_str(), flags | O_TMPFILE, DEFFILEMODE);
      if (nameless >= 0) return nameless;
    }
    const int named = open(name_.path.c_str(), flags | O_CREAT | O_EXCL, DEFFILEMODE);
    name_.is_linked = named >= 0;
    return named;
  }

  HeldSignals held_;
  fs::path target_;
  PassingName name_;
  FileDescriptor file_;
};

std::string cannot_write(const std::string& path, const std::string& why) {
  return fmt::format("cannot write {}: {}", path, why);
}

}  // namespace

void write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, text.data(), text.size()));
    require(written >= 0);
    text.remove_prefix(written);
  }
}

void write_file_atomically(const Value& name, std::string_view text) {
  const std::string& path = name.as_text();
  if (const auto& files = name.where().files) files->add_output(path, name.where().file);
  try {
    const Destination destination(path);
    if (destination.descriptor) {
      require(std::fflush(stdout) == 0);
      write_all(*destination.descriptor, text);
    } else if (destination.is_a_stream()) {
      const FileDescriptor stream(open(path.c_str(), O_WRONLY | O_CLOEXEC));
      require(stream.is_open());
      write_all(stream.number(), text);
    } else {
      FileDraft(destination.path).publish(text);
    }
  } catch (const std::system_error& error) {
    throw std::runtime_error(cannot_write(path, error.code().message()));
  }
}

void check_writable(const std::string& path, const Location& named_at) {
  try {
    if (path.empty() || fs::is_directory(path))
      throw InputError(named_at, fmt::format("found '{}', expected the name of a file", path));
    const Destination destination(path);
    if (destination.descriptor) {
      if ((fcntl(*destination.descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY)
        throw InputError(named_at, cannot_write(path, "it is open only for reading"));
    } else if (destination.is_a_stream()) {
      require(access(path.c_str(), W_OK) == 0);
    } else if (!fs::is_directory(destination.path.parent_path())) {
      throw InputError(named_at, cannot_write(path, "there is no such folder"));
    } else {
      const FileDraft trial(destination.path);
    }
  } catch (const std::system_error& error) {
    throw InputError(named_at, cannot_write(path, error.code().message()));
  }
}

}  // namespace collsim::inline base
