#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/base/key.hpp"

// A key that has lost its meaning stays in its table, so that stored files and scripts still work.

namespace collsim::inline base {

/// `reason` completes "It is retired and has no effect, as ...". A map's own keys must be retired too.
Key retired_key(std::string name, KeyType type, std::string_view reason);

struct RetiredKey {
  std::string dotted;  // from the root of its table
  std::string notice;  // "channels.lockstep is retired and has no effect, as ..."
};

/// Those that hold a value, at any depth of a map with fixed keys.
std::vector<RetiredKey> retired_keys(const KeyType& keys);

/// A user's map for its reader: without the retired keys, and with a warning of each that it had.
Value without_retired(Value map, const KeyType& keys, Warnings& warnings);

}  // namespace collsim::inline base
