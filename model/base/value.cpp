#include "model/base/value.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <tuple>

#include "model/base/grouped_digits.hpp"
#include "model/base/input_file.hpp"
#include "model/base/unit_text.hpp"

namespace collsim::inline base {

Value::Value(Kind kind, Location where, std::string text)
    : kind_(kind), where_(std::move(where)), text_(std::move(text)) {}

void Value::require_map() const {
  if (!is_map() && !is_null()) expected("keys with values");
}

std::span<const Value> Value::entries() const {
  require_map();
  return children_;
}

std::span<const Value> Value::items() const {
  return is_list() ? std::span<const Value>(children_) : std::span<const Value>(this, 1);
}

void Value::allow_keys(Names keys) const {
  for (const Value& entry : entries()) {
    if (std::ranges::find(keys, entry.key_) == keys.end()) {
      entry.fail(
          fmt::format("unknown key {}, expected {}", quote(entry.key_), list_accepted(entry.key_, keys)));
    }
  }
}

const Value* Value::find(std::string_view key) const {
  require_map();
  const auto entry = std::ranges::find(children_, key, &Value::key_);
  return entry == children_.end() ? nullptr : &*entry;
}

const Value& Value::at(std::string_view key) const {
  const Value* entry = find(key);
  if (entry == nullptr) fail(fmt::format("the key '{}' is missing", key));
  return *entry;
}

const std::string& Value::as_text() const {
  if (!is_scalar()) expected("a single value");
  return text_;
}

bool Value::as_bool() const {
  static constexpr std::array<std::string_view, 8> spellings{"false", "true", "no", "yes",
                                                             "off",   "on",   "0",  "1"};
  const auto index = find_name(text_, spellings);
  if (!index) expected("true or false");
  return *index % 2 == 1;
}

int Value::as_int(int least, int most) const {
  const auto number = parse_number(text_);
  if (!number || *number != std::floor(*number) || *number < least || *number > most) {
    expected(fmt::format("a whole number from {} to {}", least, most));
  }
  return static_cast<int>(*number);
}

double Value::as_number(double least, double most) const {
  const auto number = parse_number(text_);
  if (!number || *number < least || *number > most)
    expected(fmt::format("a number from {:g} to {:g}", least, most));
  return *number;
}

Bytes Value::as_bytes() const {
  const auto size = parse_bytes(text_);
  if (!size) expected("a size such as 4096, 64KiB, 8G or 1.5GB");
  return *size;
}

Rate Value::as_rate() const {
  const auto rate = parse_rate(text_);
  if (!rate) expected("a rate above zero with its unit, such as 400Gb/s (bits) or 50GB/s (bytes)");
  // Outside these bounds, times would overflow or round to nothing.
  if (rate->gigabits() < 1e-3 || rate->gigabytes() > 1e6) expected("a rate from 1Mb/s to 1000TB/s");
  return *rate;
}

Time Value::as_time() const {
  const auto time = parse_time(text_);
  if (!time) expected("a time with its unit, such as 250ns, 4.5us or 1ms");
  return *time;
}

std::string Value::as_path() const {
  return (std::filesystem::path(where_.file).parent_path() / as_text()).lexically_normal().string();
}

std::size_t Value::as_index(Names names) const {
  const auto index = find_name(text_, names);
  if (!index) expected(list_accepted(text_, names));
  return *index;
}

void Value::expected(const std::string& what) const {
  const std::string found = is_scalar() ? quote(text_)
                            : is_list() ? "a list"
                            : is_map()  ? "a map"
                                        : "nothing";
  const std::vector<std::string_view> groups = split(text_, ',');
  const bool groups_digits = groups.size() > 1 && could_be_thousands(groups[0], groups[1]);
  fail(fmt::format("found {}, expected {}{}", found, what,
                   groups_digits ? "; write a number with no commas" : ""));
}

void Value::fail(const std::string& message) const { throw InputError(where_, message); }

void Value::belong_to(const std::shared_ptr<CommandFiles>& files) {
  if (files == nullptr || where_.files != nullptr) return;
  where_.files = files;
  for (Value& child : children_) child.belong_to(files);
}

void Value::append(Value item) { children_.emplace_back(std::move(item)).belong_to(where_.files); }

Value& Value::put(const std::string& key, Value value) {
  require_map();
  kind_ = Kind::map;
  value.key_ = key;
  value.belong_to(where_.files);
  const auto entry = std::ranges::find(children_, key, &Value::key_);
  if (entry == children_.end()) return children_.emplace_back(std::move(value));
  return *entry = std::move(value);
}

void Value::erase(std::string_view key) {
  std::erase_if(children_, [&](const Value& entry) { return entry.key_ == key; });
}

void Value::set(std::string_view path, Value value) {
  const std::vector<std::string_view> keys = split(path, '.');
  if (keys.size() > deepest_nesting)
    throw InputError({value.where_.file, value.where_.line},
                     fmt::format("the key {} is past the limit of {} levels", quote(path), deepest_nesting));
  Value* map = this;
  Location where{value.where_.file, value.where_.line, {}};
  for (const std::string_view key : std::span(keys).first(keys.size() - 1)) {
    where.key += (where.key.empty() ? "" : ".") + std::string(key);
    const Value* inner = map->find(key);
    map = &map->put(std::string(key), inner != nullptr && inner->is_map() ? *inner : Value(Kind::map, where));
  }
  map->put(std::string(keys.back()), std::move(value));
}

void Value::merge(const Value& other) {
  for (const Value& entry : other.entries()) {
    const Value* own = find(entry.key_);
    if (own != nullptr && own->is_map() && entry.is_map()) {
      put(entry.key_, *own).merge(entry);
    } else {
      put(entry.key_, entry);
    }
  }
}

std::strong_ordering Value::operator<=>(const Value& other) const {
  const auto own = std::tie(kind_, text_) <=> std::tie(other.kind_, other.text_);
  if (std::is_neq(own)) return own;
  return std::lexicographical_compare_three_way(children_.begin(), children_.end(), other.children_.begin(),
                                                other.children_.end(), [&](const Value& a, const Value& b) {
                                                  return is_map() && a.key_ != b.key_ ? a.key_ <=> b.key_
                                                                                      : a <=> b;
                                                });
}

void check_format(const Value& document, int newest) {
  const Value* format = document.find("format");
  if (format != nullptr && format->as_int(1, 1'000'000) > newest) {
    format->fail(fmt::format("format {} is from a newer collsim; this one reads up to format {}",
                             format->as_text(), newest));
  }
}

}  // namespace collsim::inline base
