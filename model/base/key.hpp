#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/value.hpp"

// The vocabulary in which each room declares the keys that it reads. The readers (through Fields), the check
// of --set, the JSON Schemas and docs/reference.md all come from those declarations.

namespace collsim::inline base {

struct Key;

inline constexpr double no_limit = std::numeric_limits<double>::infinity();

/// What a key takes. The functions below make one.
struct KeyType {
  enum class Form {
    anything,
    nothing,
    flag,
    whole,
    number,
    size,
    rate,
    time,
    text,
    word,
    list,
    map,
    either,
    same
  };

  Form form = Form::anything;
  std::string name;  // for users, as "PCIe link"; types of one name differ at most in their limits
  /// Of a number, of bytes, of microseconds, or of the length of a list.
  double least = 0;
  double most = no_limit;
  std::string limit;                    // in words, where no constant states it
  std::vector<std::string_view> words;  // all that it takes, or examples of a pattern
  std::string pattern;                  // for editors: of the text, or of the names in a map
  std::vector<KeyType> parts;           // the alternatives, a list's item, or what a name of the user's takes
  std::vector<Key> keys;

  KeyType called(std::string new_name) const;
  KeyType limited_to(std::string in_words) const;
  /// Of a map, and of the maps among its alternatives and items.
  std::vector<const Key*> all_keys() const;
  const Key* find(std::string_view key) const;
  /// What a name of the user's choice takes, or null if the keys are fixed.
  const KeyType* named_values() const;
};

struct Key {
  std::string name;
  KeyType type;
  std::string sentence;
  /// The default as a user would write it, or in words if it follows from other keys.
  std::string otherwise;
  /// Stored files may have it, but nothing reads it any more. See retired_keys.hpp.
  bool retired = false;
};

KeyType true_or_false();
KeyType whole_number(int least, double most = no_limit);
KeyType real_number(double least, double most = no_limit);
KeyType byte_size(Bytes least = {}, std::optional<Bytes> most = {});
KeyType data_rate();
KeyType time_span(std::optional<Time> most = {});
KeyType any_text();
KeyType file_path();
/// Text that its own reader parses. The pattern is only for editors.
KeyType written_as(std::string name, std::string pattern, std::vector<std::string_view> examples);
/// What `read_ranges` takes.
KeyType index_ranges();
KeyType one_word_of(Names words);
KeyType the_word_none();
KeyType no_value();
KeyType list_of(KeyType item, double longest = no_limit);
KeyType one_or_more(const KeyType& item, double longest = no_limit);
/// A reader checks a single value against the first alternative.
KeyType either(std::vector<KeyType> alternatives);
KeyType map_of(std::vector<Key> keys);
/// A map whose keys the user chooses.
KeyType names_to(KeyType value, std::string pattern = {});
/// The type that is `called` so elsewhere in the tree: one that holds itself, or one of a later room.
KeyType same_as(std::string name);
/// A map with the keys of both.
KeyType operator+(KeyType map, const KeyType& more);

Key format_key(int newest);

/// What a dotted key takes, or null if the tree does not say. Throws InputError if there is no such key.
const KeyType* find_dotted_key(const KeyType& root, std::string_view dotted, const Location& where);

}  // namespace collsim::inline base
