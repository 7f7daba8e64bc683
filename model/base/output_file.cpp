#include "model/base/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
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

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

/// Where the text for a path goes.
struct Destination {
  explicit Destination(const std::string& given) : status(fs::status(given)), path(fs::absolute(given)) {
    // The last link may lead to a file that is yet to be made. A loop of links has failed above.
    for (std::error_code ignored; fs::is_symlink(path);) {
      if (fs::equivalent(path.parent_path(), "/proc/self/fd", ignored)) {
        descriptor = std::stoi(path.filename());
        return;
      }
      path = path.parent_path() / fs::read_symlink(path);
    }
  }

  bool is_device_or_pipe() const { return fs::exists(status) && !fs::is_regular_file(status); }

  fs::file_status status;
  fs::path path;
  std::optional<int> descriptor;  // that /dev/stdout or /dev/fd/3 stands for
};

/// A rename is atomic only within one file system, so the temporary file lies beside its target.
void replace_file(const fs::path& target, std::string_view text) {
  const fs::path temporary =
      target.parent_path() / fmt::format(".collsim-{:08x}.tmp", std::random_device()());
  const FileDescriptor file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE));
  require(file.is_open());
  try {
    if (struct stat old{}; stat(target.c_str(), &old) == 0) {
      require(access(target.c_str(), W_OK) == 0);
      // Only root can keep another user's ownership, and some file systems have neither owners nor modes.
      std::ignore = fchown(file.number(), old.st_uid, old.st_gid);
      std::ignore = fchmod(file.number(), old.st_mode & ALLPERMS);
    }
    write_all(file.number(), text);
    require(fsync(file.number()) == 0);
    fs::rename(temporary, target);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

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
    } else if (destination.is_device_or_pipe()) {
      const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
      require(file.is_open());
      write_all(file.number(), text);
    } else {
      replace_file(destination.path, text);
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
    } else if (destination.is_device_or_pipe()) {
      require(access(path.c_str(), W_OK) == 0);
    } else if (!fs::is_directory(destination.path.parent_path())) {
      throw InputError(named_at, cannot_write(path, "there is no such folder"));
    } else {
      require(access(destination.path.parent_path().c_str(), W_OK) == 0);
      require(access(path.c_str(), W_OK) == 0 || errno == ENOENT);
    }
  } catch (const std::system_error& error) {
    throw InputError(named_at, cannot_write(path, error.code().message()));
  }
}

}  // namespace collsim::inline base
