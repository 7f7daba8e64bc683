#pragma once

#include <algorithm>
#include <optional>
#include <type_traits>

#include "model/base/key.hpp"

namespace collsim::inline base {

/// Rejects a map that has a key which is not among these.
void check_keys(const Value& map, const KeyType& keys);
/// Rejects a size or a time that is outside the type's limits.
Bytes read_within(const Value& value, const KeyType& type, Bytes size);
Time read_within(const Value& value, const KeyType& type, Time time);
/// The items of what is declared as `one_or_more`, unless there are none or too many.
std::span<const Value> read_items(const Value& list, const KeyType& type, std::string_view noun);

/// A single value of a declared type. `most` is a further limit on a number, which follows from other keys.
template <class T>
T read_as(const Value& value, const KeyType& type, double most = no_limit) {
  if (type.form == KeyType::Form::either) return read_as<T>(value, type.parts.front(), most);
  most = std::min(most, type.most);
  if constexpr (std::is_same_v<T, bool>) {
    return value.as_bool();
  } else if constexpr (std::is_same_v<T, int>) {
    return value.as_int(static_cast<int>(type.least),
                        static_cast<int>(std::min<double>(most, std::numeric_limits<int>::max())));
  } else if constexpr (std::is_same_v<T, double>) {
    return value.as_number(type.least, most);
  } else if constexpr (std::is_same_v<T, Bytes>) {
    return read_within(value, type, value.as_bytes());
  } else if constexpr (std::is_same_v<T, Time>) {
    return read_within(value, type, value.as_time());
  } else if constexpr (std::is_same_v<T, Rate>) {
    return value.as_rate();
  } else if constexpr (std::is_enum_v<T>) {
    return value.as_enum<T>(type.words);
  } else {
    return value.as_text();
  }
}

/// A map of the user's, read as its keys are declared. Both must outlive it.
class Fields {
 public:
  /// Rejects a key that is not declared.
  Fields(const Value& map, const KeyType& keys) : map_(map), keys_(keys) { check_keys(map, keys); }

  const Value& map() const { return map_; }
  bool has(std::string_view key) const { return find(key) != nullptr; }
  const Value* find(std::string_view key) const { return map_.find(key); }
  const Value& at(std::string_view key) const { return map_.at(key); }
  const KeyType& type(std::string_view key) const { return declared(key).type; }

  /// What the user wrote, if anything.
  template <class T>
  std::optional<T> stated(std::string_view key, double most = no_limit) const {
    const KeyType& wanted = type(key);
    return has(key) ? std::optional(read_as<T>(at(key), wanted, most)) : std::nullopt;
  }
  /// What the user wrote, or else the declared default. A key with no default is required.
  template <class T>
  T get(std::string_view key, double most = no_limit) const {
    const Key& known = declared(key);
    if (has(key) || known.otherwise.empty()) return read_as<T>(at(key), known.type, most);
    return read_as<T>({Value::Kind::scalar, map_.where(), known.otherwise}, known.type, most);
  }
  /// Replaces `target` with what the user wrote, if anything.
  template <class T>
  void read(std::string_view key, T& target) const {
    target = stated<T>(key).value_or(target);
  }
  template <class T>
  void read(std::string_view key, std::optional<T>& target) const {
    if (std::optional<T> value = stated<T>(key)) target = std::move(value);
  }

 private:
  const Key& declared(std::string_view key) const;

  const Value& map_;
  const KeyType& keys_;
};

}  // namespace collsim::inline base
