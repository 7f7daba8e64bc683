#pragma once

#include <map>
#include <string>
#include <string_view>

#include "model/base/descriptor.hpp"
#include "model/base/value.hpp"

namespace collsim::cli {

/// Sixteen hexadecimal digits that stand for a text.
std::string digest(std::string_view text);
/// The digest of the running program's own file, which differs for every release and build.
std::string digest_of_program();
/// The digest of all that a result can depend on in a scenario: its values, where each was written, which
/// warnings name, and the files that they lead to.
std::string digest_of_inputs(const Value& document);

/// A file of finished work that outlives a kill: a heading, then one line of JSON for each record. It only
/// grows.
class Journal {
 public:
  /// Opens or makes the file, and locks it. Throws InputError if it is not a journal, or is in use.
  Journal(std::string path, const Location& named_at);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  /// The intact records that the file had when it was opened, by key.
  const std::map<std::string, std::string>& records() const { return records_; }
  /// `key` is a digest, and `record` is JSON on one line.
  void add(const std::string& key, std::string_view record);

 private:
  void read_records(const Location& named_at);
  void append(std::string_view text);

  std::string path_;
  FileDescriptor file_;
  std::map<std::string, std::string> records_;
};

}  // namespace collsim::cli
