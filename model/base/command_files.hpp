#pragma once

#include <sys/stat.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

namespace collsim::inline base {

/// An output would replace an input. The program exits with status 2. This is no InputError, which spoils
/// only one point of a sweep: here the whole command must stop.
class OverwriteError : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

/// The files that one command reads and writes, known by what they are and not by their names. It travels
/// with the Location that names a path, and threads may share it.
class CommandFiles {
 public:
  /// Each throws OverwriteError for a file that is both, whichever comes first. So a command that adds its
  /// outputs at its start is refused as soon as it opens the file. Devices and pipes have nothing to lose.
  void add_input(const struct stat& file);
  void add_output(const std::string& path, const std::string& flag);

  /// A pipe gives its text only once, while each point of a sweep reads its scenario's files anew.
  std::string text_of_pipe(const struct stat& pipe, const std::function<std::string()>& drain);

  /// For the same reason, what is slow to read is kept. A name must always stand for the same type.
  template <class T>
  std::shared_ptr<const T> read_once(const std::string& name, const std::function<T()>& read) {
    const std::scoped_lock lock(keeping_);
    if (!kept_.contains(name)) kept_.emplace(name, std::make_shared<T>(read()));
    return std::static_pointer_cast<const T>(kept_.at(name));
  }

  /// So many may read its files at once.
  int threads = 1;

 private:
  using Identity = std::pair<dev_t, ino_t>;

  struct Uses {
    bool is_read = false;
    std::string output_path;
    std::string output_flag;

    void require_one() const;
  };

  std::mutex mutex_;
  std::map<Identity, Uses> files_;
  std::map<Identity, std::string> drained_;
  std::mutex keeping_;
  std::map<std::string, std::shared_ptr<const void>> kept_;
};

}  // namespace collsim::inline base
