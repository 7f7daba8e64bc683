#pragma once

#include <compare>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/diagnostics.hpp"
#include "model/base/spelling.hpp"
#include "model/base/units.hpp"

namespace collsim::inline base {

/// A piece of a YAML document that remembers where it came from, so that every reader can say what is wrong
/// and where. Scalars stay text until a reader asks for a type. Every failed check throws InputError.
class Value {
 public:
  enum class Kind { null, scalar, list, map };

  Value() = default;
  Value(Kind kind, Location where, std::string text = {});

  bool is_null() const { return kind_ == Kind::null; }
  bool is_scalar() const { return kind_ == Kind::scalar; }
  bool is_list() const { return kind_ == Kind::list; }
  bool is_map() const { return kind_ == Kind::map; }
  const Location& where() const { return where_; }
  /// The key under which a map holds this value.
  const std::string& key() const { return key_; }
  /// Whether it is written straight after a comma, as 024 is in [1,024].
  bool touches_comma() const { return touches_comma_; }

  /// The entries of a map, in order. Null counts as an empty map.
  std::span<const Value> entries() const;
  /// The items of a list. Anything else counts as a list of one.
  std::span<const Value> items() const;
  /// Rejects a map with any other key.
  void allow_keys(Names keys) const;
  void allow_keys(std::initializer_list<std::string_view> keys) const { allow_keys(Names(keys)); }
  bool has(std::string_view key) const { return find(key) != nullptr; }
  const Value* find(std::string_view key) const;
  const Value& at(std::string_view key) const;

  const std::string& as_text() const;
  bool as_bool() const;
  int as_int(int least, int most) const;
  double as_number(double least, double most) const;
  Bytes as_bytes() const;
  Rate as_rate() const;
  Time as_time() const;
  /// Relative to the file that holds this value.
  std::string as_path() const;
  std::size_t as_index(Names names) const;
  /// For an enumeration whose values are in the order of `names`.
  template <class Enum>
  Enum as_enum(Names names) const {
    return static_cast<Enum>(as_index(names));
  }

  /// "found <this>, expected <what>".
  [[noreturn]] void expected(const std::string& what) const;
  [[noreturn]] void fail(const std::string& message) const;

  void mark_as_touching_comma() { touches_comma_ = true; }
  /// Makes this the input of a command, if it has none yet. So is all that it holds or is given later.
  void belong_to(const std::shared_ptr<CommandFiles>& files);
  void append(Value item);
  /// Adds or replaces one entry of a map, and returns it.
  Value& put(const std::string& key, Value value);
  void erase(std::string_view key);
  /// Puts a value at a dotted path, making the maps on the way.
  void set(std::string_view path, Value value);
  /// Lays `other` over this value: maps merge key by key, and anything else is replaced.
  void merge(const Value& other);

  /// By what is written, wherever that was.
  std::strong_ordering operator<=>(const Value& other) const;
  bool operator==(const Value& other) const { return std::is_eq(*this <=> other); }

 private:
  void require_map() const;

  Kind kind_ = Kind::null;
  bool touches_comma_ = false;
  Location where_;
  std::string key_;
  std::string text_;
  std::vector<Value> children_;
};

/// Rejects a document whose `format` key, if it has one, is newer than this release reads.
void check_format(const Value& document, int newest);

}  // namespace collsim::inline base
