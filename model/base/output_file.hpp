#pragma once

#include <string>
#include <string_view>

#include "model/base/value.hpp"

namespace collsim::inline base {

/// Writes a file so that readers see the old text or the new, never a part. A symbolic link is followed, and
/// a device, a pipe or /dev/stdout is written in place. Throws std::runtime_error, naming the path and the
/// reason, and OverwriteError for a file that the command which names it has read.
void write_file_atomically(const Value& name, std::string_view text);

/// Throws InputError if the path names no file that this process may write. Changes nothing.
void check_writable(const std::string& path, const Location& named_at);

/// Throws std::system_error.
void write_all(int descriptor, std::string_view text);

}  // namespace collsim::inline base
