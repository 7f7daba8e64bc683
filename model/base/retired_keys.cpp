#include "model/base/retired_keys.hpp"

#include <fmt/core.h>

#include "model/base/fields.hpp"

namespace collsim::inline base {
namespace {

constexpr std::string_view subject = "It";

std::string notice_of(const std::string& dotted, const Key& key) {
  return dotted + key.sentence.substr(subject.size(), key.sentence.size() - subject.size() - 1);
}

void erase_retired(Value& map, const KeyType& keys, const std::string& prefix, Warnings& warnings) {
  for (const Key& key : keys.keys) {
    const Value* value = map.is_map() ? map.find(key.name) : nullptr;
    if (value == nullptr) continue;
    if (!key.type.keys.empty()) {
      if (key.retired) check_keys(*value, key.type);  // No reader will see a mistake in it.
      erase_retired(map.put(key.name, *value), key.type, prefix + key.name + ".", warnings);
    } else if (key.retired) {
      // With no line, a file that has the key in each of its scenarios gets one warning.
      warnings.add({value->where().file}, notice_of(prefix + key.name, key));
    }
    if (key.retired) map.erase(key.name);
  }
}

}  // namespace

Key retired_key(std::string name, KeyType type, std::string_view reason) {
  return {.name = std::move(name),
          .type = std::move(type),
          .sentence = fmt::format("{} is retired and has no effect, as {}.", subject, reason),
          .retired = true};
}

std::vector<RetiredKey> retired_keys(const KeyType& keys) {
  std::vector<RetiredKey> found;
  for (const Key& key : keys.keys) {
    if (key.retired && key.type.keys.empty()) found.push_back({key.name, notice_of(key.name, key)});
    for (const RetiredKey& inner : retired_keys(key.type))
      found.push_back({key.name + "." + inner.dotted, key.name + "." + inner.notice});
  }
  return found;
}

Value without_retired(Value map, const KeyType& keys, Warnings& warnings) {
  erase_retired(map, keys, "", warnings);
  return map;
}

}  // namespace collsim::inline base
