#pragma once

#include <string>
#include <string_view>

#include "model/base/file_kinds.hpp"
#include "model/base/input_file.hpp"
#include "model/base/value.hpp"

namespace collsim::inline base {

/// Parses YAML or JSON. Rejects repeated keys. `key` prefixes the keys that errors name.
Value parse_yaml(std::string_view text, const std::string& file, const std::string& key = {});
/// The same for the text of a user's file, whose path was given at `named_at`. A file of another kind is
/// refused as what it looks like.
Value parse_document(std::string_view text, const std::string& path, const Location& named_at, FileRole role);
/// A scenario or a profile.
Value load_yaml(const std::string& path, const Location& named_at);
/// Parses the value of a command-line flag, whose errors name the flag and no line.
Value parse_flag_value(std::string_view text, const std::string& flag, const std::string& key);

/// Text as a YAML scalar, in quotes only where it needs them.
std::string yaml_scalar(const std::string& text);
/// A value on one line, in YAML's flow style.
std::string to_flow_yaml(const Value& value);

}  // namespace collsim::inline base
