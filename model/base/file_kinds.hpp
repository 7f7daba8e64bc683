#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace collsim::inline base {

/// What a file was given as.
enum class FileRole { none, document, topology, fabric, settings, measurements, traffic };

/// What a text looks like, as "a PyTorch trace", if it is among the files that users have at hand.
std::optional<std::string_view> kind_of_file(std::string_view text);

/// For a text that its reader can make nothing of. If it looks like a file that has another role or none,
/// throws InputError, which says what it looks like and what to do.
void refuse_other_kind(std::string_view text, const std::string& path, FileRole role);
/// The same for well-formed YAML or JSON, by one of its outermost keys.
void refuse_other_key(std::string_view key, const std::string& path, FileRole role);
/// The same for the bytes of an archive or another binary format, whatever they were given as.
void refuse_binary_kind(std::string_view bytes, const std::string& path);

/// What a role takes, as "a scenario or a profile in YAML or JSON".
std::string_view files_for(FileRole role);

}  // namespace collsim::inline base
