#pragma once

#include <string>
#include <string_view>

#include "model/base/diagnostics.hpp"

namespace collsim::inline base {

/// A file's bytes as UTF-8 with no byte-order mark, with "\n" ending each line and with plain spaces, whether
/// it was saved on Windows or copied from a web page. Throws InputError, naming `path`, for an archive or
/// another known binary format.
std::string plain_text(std::string_view bytes, const std::string& path);
/// `named_at` is where the path was given.
std::string read_text_file(const std::string& path, const Location& named_at);
/// For a text in which nothing was recognised: throws InputError if that is because it is no text at all.
void require_text(std::string_view text, const std::string& path);

}  // namespace collsim::inline base
