#include "model/base/fields.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "model/base/unit_text.hpp"

namespace collsim::inline base {

void check_keys(const Value& map, const KeyType& keys) {
  std::vector<std::string_view> names;
  for (const Key* key : keys.all_keys()) names.emplace_back(key->name);
  map.allow_keys(names);
}

Bytes read_within(const Value& value, const KeyType& type, Bytes size) {
  const auto written = [](double bytes) { return to_string(Bytes(static_cast<std::int64_t>(bytes))); };
  if (size.real() < type.least) value.expected("a size of at least " + written(type.least));
  if (size.real() > type.most)
    value.expected("a size of at most " + written(type.most) + ", which is the limit");
  return size;
}

Time read_within(const Value& value, const KeyType& type, Time time) {
  if (time.us() > type.most)
    value.expected(fmt::format("a time of at most {:g}s", Time::from_us(type.most).seconds()));
  return time;
}

std::span<const Value> read_items(const Value& list, const KeyType& type, std::string_view noun) {
  const double most = type.parts.back().most;
  if (list.items().empty()) list.fail(fmt::format("the list of {} is empty", noun));
  if (static_cast<double>(list.items().size()) > most)
    list.fail(fmt::format("this list is past the limit of {:.0f} {}", most, noun));
  return list.items();
}

const Key& Fields::declared(std::string_view key) const {
  const Key* found = keys_.find(key);
  if (found == nullptr) throw std::logic_error(fmt::format("the key '{}' is read but not declared", key));
  return *found;
}

}  // namespace collsim::inline base
