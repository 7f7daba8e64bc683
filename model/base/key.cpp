#include "model/base/key.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace collsim::inline base {
namespace {

using Form = KeyType::Form;

KeyType with_unit(Form form, std::string name, const std::string& unit,
                  std::vector<std::string_view> examples) {
  KeyType type = written_as(std::move(name), R"((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)? *)" + unit,
                            std::move(examples));
  type.form = form;
  return type;
}

/// The dotted path of the key of this name that is nearest to the root, or nothing.
std::string find_anywhere(const KeyType& root, std::string_view name) {
  std::vector<std::pair<std::string, const KeyType*>> queue{{"", &root}};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const auto [prefix, type] = queue[next];
    for (const Key* key : type->all_keys()) {
      if (key->name == name) return prefix + key->name;
      queue.emplace_back(prefix + key->name + ".", &key->type);
    }
  }
  return "";
}

}  // namespace

KeyType KeyType::called(std::string new_name) const {
  KeyType type = *this;
  type.name = std::move(new_name);
  return type;
}

KeyType KeyType::limited_to(std::string in_words) const {
  KeyType type = *this;
  type.limit = std::move(in_words);
  return type;
}

std::vector<const Key*> KeyType::all_keys() const {
  std::vector<const Key*> all;
  const auto add = [&](const Key* key) {
    if (std::ranges::count(all, key->name, &Key::name) == 0) all.push_back(key);
  };
  for (const Key& key : keys) all.push_back(&key);
  if (form == Form::map) return all;
  for (const KeyType& part : parts) std::ranges::for_each(part.all_keys(), add);
  return all;
}

const Key* KeyType::find(std::string_view key) const {
  const std::vector<const Key*> all = all_keys();
  const auto found = std::ranges::find(all, key, &Key::name);
  return found == all.end() ? nullptr : *found;
}

const KeyType* KeyType::named_values() const {
  for (const KeyType& part : parts) {
    if (const KeyType* values = form == Form::map ? &part : part.named_values()) return values;
  }
  return nullptr;
}

KeyType true_or_false() {
  return {
      .form = Form::flag,
      .name = "true or false",
      .pattern = "[Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn][Oo]|[Oo](?:n|N|ff|FF)",
  };
}

KeyType whole_number(int least, double most) { return {Form::whole, {}, static_cast<double>(least), most}; }
KeyType real_number(double least, double most) { return {Form::number, {}, least, most}; }

KeyType byte_size(Bytes least, std::optional<Bytes> most) {
  KeyType type =
      with_unit(Form::size, "size", "(?:(?:[kKmMgGtT][iI]?)?B?|[kKmMgGtT]ib)", {"64KiB", "8G", "1.5GB"});
  type.least = least.real();
  if (most) type.most = most->real();
  return type;
}

KeyType data_rate() {
  return with_unit(Form::rate, "rate", "(?:[kKmMgGtT][iI]?)?(?:b|bit|B)(?:/s|/sec|ps)",
                   {"400Gb/s", "50GB/s"});
}

KeyType time_span(std::optional<Time> most) {
  KeyType type = with_unit(Form::time, "time", "[pnuµμm]?s", {"250ns", "4.5us", "1ms"});
  if (most) type.most = most->us();
  return type;
}

KeyType any_text() { return {Form::text}; }
KeyType file_path() { return any_text().called("path"); }

KeyType written_as(std::string name, std::string pattern, std::vector<std::string_view> examples) {
  return {.form = Form::text,
          .name = std::move(name),
          .words = std::move(examples),
          .pattern = std::move(pattern)};
}

KeyType index_ranges() {
  const KeyType text = written_as("", "[0-9]+(?: *- *[0-9]+)?(?: *, *[0-9]+(?: *- *[0-9]+)?)*", {"0-15"});
  return one_or_more(either({whole_number(0), text})).called("ranges");
}

KeyType one_word_of(Names words) { return {.form = Form::word, .words = {words.begin(), words.end()}}; }
KeyType the_word_none() { return written_as("none", "none|None|NONE", {"none"}); }
KeyType no_value() { return {Form::nothing}; }
KeyType list_of(KeyType item, double longest) {
  return {.form = Form::list, .most = longest, .parts = {std::move(item)}};
}
KeyType one_or_more(const KeyType& item, double longest) { return either({item, list_of(item, longest)}); }
KeyType either(std::vector<KeyType> alternatives) {
  return {.form = Form::either, .parts = std::move(alternatives)};
}
KeyType map_of(std::vector<Key> keys) { return {.form = Form::map, .keys = std::move(keys)}; }
KeyType same_as(std::string name) { return {Form::same, std::move(name)}; }

KeyType names_to(KeyType value, std::string pattern) {
  return {.form = Form::map, .pattern = std::move(pattern), .parts = {std::move(value)}};
}

KeyType operator+(KeyType map, const KeyType& more) {
  map.keys.insert(map.keys.end(), more.keys.begin(), more.keys.end());
  return map;
}

Key format_key(int newest) {
  return {"format", whole_number(1, newest), "The file is written in this version of the format.", "1"};
}

const KeyType* find_dotted_key(const KeyType& root, std::string_view dotted, const Location& where) {
  const KeyType* type = &root;
  for (const std::string_view word : split(dotted, '.')) {
    if (const Key* key = type->find(word)) {
      type = &key->type;
    } else if (const KeyType* values = type->named_values()) {
      type = values;
    } else {
      std::vector<std::string_view> names;
      for (const Key* known : type->all_keys()) names.emplace_back(known->name);
      if (names.empty()) return nullptr;
      const std::string elsewhere = find_anywhere(root, word);
      throw InputError(where, fmt::format("unknown key {}, expected {}", quote(word),
                                          elsewhere.empty() || type != &root
                                              ? list_accepted(word, names)
                                              : fmt::format("one of {}. Did you mean '{}'?",
                                                            fmt::join(names, ", "), elsewhere)));
    }
  }
  return type;
}

}  // namespace collsim::inline base
