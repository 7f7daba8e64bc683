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

/// What the user should know about a result, each thing once, in the order found.
class Warnings {
 public:
  void add(std::string message) {
    if (std::ranges::find(messages_, message) == messages_.end()) messages_.push_back(std::move(message));
  }
  void add(const Location& where, const std::string& message) { add(where.describe(message)); }
  void add(const Warnings& others) {
    for (const std::string& message : others.messages_) add(message);
  }
  const std::vector<std::string>& messages() const { return messages_; }

 private:
  std::vector<std::string> messages_;
};

}  // namespace collsim::inline base
