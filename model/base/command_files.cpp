#include "model/base/command_files.hpp"

#include "model/base/diagnostics.hpp"

namespace collsim::inline base {

void CommandFiles::Uses::require_one() const {
  if (!is_read || output_path.empty()) return;
  throw OverwriteError(Location{output_flag}.describe(
      output_path + " is an input, and would be overwritten; name another file"));
}

void CommandFiles::add_input(const struct stat& file) {
  if (!S_ISREG(file.st_mode)) return;
  const std::scoped_lock lock(mutex_);
  Uses& uses = files_[{file.st_dev, file.st_ino}];
  uses.is_read = true;
  uses.require_one();
}

void CommandFiles::add_output(const std::string& path, const std::string& flag) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) return;
  const std::scoped_lock lock(mutex_);
  Uses& uses = files_[{file.st_dev, file.st_ino}];
  uses.output_path = path;
  uses.output_flag = flag;
  uses.require_one();
}

std::string CommandFiles::text_of_pipe(const struct stat& pipe, const std::function<std::string()>& drain) {
  const std::scoped_lock lock(mutex_);
  const Identity identity(pipe.st_dev, pipe.st_ino);
  if (!drained_.contains(identity)) drained_.emplace(identity, drain());
  return drained_.at(identity);
}

}  // namespace collsim::inline base
