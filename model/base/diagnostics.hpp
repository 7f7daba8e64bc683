#pragma once

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace collsim::inline base {

class CommandFiles;

/// Where a piece of input came from. Each part may be missing.
struct Location {
  std::string file;  // a path, "preset hgx-h100" or a command-line flag
  int line = 0;      // from 1
  std::string key;   // dotted, as "topology.network.speed"
  /// Of the command that was given this input. A file that is named here is read and written on its record.
  std::shared_ptr<CommandFiles> files;

  /// "file:line: key: message".
  std::string describe(const std::string& message) const {
    std::string text = file;
    if (line > 0) text += ":" + std::to_string(line);
    if (!text.empty()) text += ": ";
    if (!key.empty()) text += key + ": ";
    return text + message;
  }
};

/// Something that the user must correct. The program exits with status 2.
class InputError : public std::runtime_error {
 public:
  InputError(const Location& where, const std::string& message) : runtime_error(where.describe(message)) {}
  explicit InputError(const std::string& message) : runtime_error(message) {}
};

/// The scenario is well formed, but this job or call cannot run. A search passes over such a candidate.
class CannotRun : public InputError {
 public:
  using InputError::InputError;
};

/// The simulation does not fit in the memory of this process, so it may still run in another.
class LacksMemory : public CannotRun {
 public:
  using CannotRun::CannotRun;
};

/// What the user should know about a result, each thing once, in the order found.
class Warnings {
 public:
  void add(std::string message) { keep({}, std::move(message)); }
  void add(const Location& where, const std::string& message) { keep(where, where.describe(message)); }
  void add(const Warnings& others) {
    for (std::size_t i = 0; i < others.messages_.size(); ++i) keep(others.places_[i], others.messages_[i]);
  }
  const std::vector<std::string>& messages() const { return messages_; }

  /// The first that concerns the input at a place, or null.
  const std::string* about(const Location& where) const {
    const auto found = std::ranges::find_if(places_, [&](const Location& place) {
      return place.file == where.file && place.line == where.line && place.key == where.key;
    });
    return found != places_.end() ? &messages_[found - places_.begin()] : nullptr;
  }

 private:
  void keep(const Location& where, std::string message) {
    if (std::ranges::find(messages_, message) != messages_.end()) return;
    messages_.push_back(std::move(message));
    places_.push_back(where);
  }

  std::vector<std::string> messages_;
  std::vector<Location> places_;  // of each
};

}  // namespace collsim::inline base
