#pragma once

#include <string>
#include <string_view>

namespace collsim {

/// Writes a file so that readers see the old text or the new, never a part. A symbolic link is followed, and
/// a device or a pipe is written in place. Throws std::runtime_error, naming the path and the reason.
void write_file_atomically(const std::string& path, std::string_view text);

}  // namespace collsim
