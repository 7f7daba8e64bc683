#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "model/base/diagnostics.hpp"
#include "model/base/units.hpp"

namespace collsim::inline base {

/// Logs set this: NCCL_DEBUG=INFO prints some 50 KiB a rank.
inline constexpr Bytes largest_file = 256_MiB;
/// Of YAML, JSON and XML, which take many times their size once they are parsed.
inline constexpr Bytes largest_document = 16_MiB;
inline constexpr int most_document_values = 500'000;
inline constexpr int deepest_nesting = 64;

/// The whole of a file, a device or a pipe, unpacked if it is gzip. `named_at` is where its path was given:
/// for its command's record of inputs, and for the error if it cannot be read or unpacks to more than `most`.
std::string read_input_file(const std::string& path, const Location& named_at, Bytes most = largest_file);
std::string read_standard_input(const Location& named_at);

/// Gives a file's next bytes, which last until the next call. They are empty at its end.
using NextBlock = std::function<std::string_view()>;
/// For a file of any size, which is never held whole.
void stream_input_file(const std::string& path, const Location& named_at,
                       const std::function<void(const NextBlock&)>& read);

/// Throws InputError for a text of more than `largest_document`.
void check_document_size(std::string_view text, const std::string& file);

}  // namespace collsim::inline base
