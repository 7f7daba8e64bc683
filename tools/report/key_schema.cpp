#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "model/scenario/keys.hpp"
#include "tools/report/json.hpp"
#include "tools/report/key_reference.hpp"

namespace collsim::report {
namespace {

/// Like the readers, the pattern ignores letter case, '-', '_' and spaces.
std::string loose_pattern(Names words) {
  std::vector<std::string> alternatives;
  for (const std::string_view word : words) {
    std::vector<std::string> letters;
    for (const char c : word) {
      if (c == '-' || c == '_') continue;
      letters.push_back(std::isalpha(c) != 0 ? fmt::format("[{:c}{}]", std::toupper(c), c)
                                             : std::string(1, c));
    }
    alternatives.push_back(fmt::format("{}", fmt::join(letters, "[-_ ]?")));
  }
  return fmt::format("^(?:{})$", fmt::join(alternatives, "|"));
}

class SchemaWriter {
 public:
  SchemaWriter() { find_named(scenario_keys()); }

  /// A type that has a name is defined once.
  Json refer_to(const KeyType& type) {
    if (type.name.empty()) return spell_out(type);
    std::string name = type.name;
    std::ranges::replace(name, ' ', '_');
    if (definitions.emplace(name, Json()).second)
      definitions[name] = spell_out(type.form == KeyType::Form::same ? *named_.at(type.name) : type);
    return {{"$ref", "#/definitions/" + name}};
  }

  Json spell_out(const KeyType& type) {
    using enum KeyType::Form;
    switch (type.form) {
      case nothing: return {{"type", "null"}};
      case whole: return bounded("integer", type);
      case number: return bounded("number", type);
      case flag:
        return {{"type", {"boolean", "integer", "string"}},
                {"minimum", 0},
                {"maximum", 1},
                {"pattern", anchored(type)}};
      case size: return matching({{"type", {"integer", "string"}}, {"minimum", 0}}, type);
      case text:
        if (type.pattern.empty()) return {{"type", {"string", "number"}}};
        [[fallthrough]];
      case rate:
      case time: return matching({{"type", "string"}}, type);
      case word: return words_of(type);
      case list: return {{"type", "array"}, {"items", refer_to(type.parts.front())}};
      case map: return keys_of(type);
      case either: {
        Json alternatives;
        for (const KeyType& part : type.parts) alternatives.push_back(refer_to(part));
        return {{"anyOf", alternatives}};
      }
      default: return Json::object();
    }
  }

  std::map<std::string, Json> definitions;

 private:
  void find_named(const KeyType& type) {
    if (type.form != KeyType::Form::same) named_.emplace(type.name, &type);
    for (const KeyType& part : type.parts) find_named(part);
    for (const Key& key : type.keys) find_named(key.type);
  }

  static std::string anchored(const KeyType& type) { return "^(?:" + type.pattern + ")$"; }

  static Json bounded(const char* kind, const KeyType& type) {
    const auto as_written = [&](double bound) {
      return type.form == KeyType::Form::whole ? Json(static_cast<int>(bound)) : Json(bound);
    };
    Json schema{{"type", kind}, {"minimum", as_written(type.least)}};
    if (type.most != no_limit) schema["maximum"] = as_written(type.most);
    return schema;
  }

  static Json matching(Json schema, const KeyType& type) {
    schema["pattern"] = anchored(type);
    schema["patternErrorMessage"] = fmt::format("Expected a value such as {}", fmt::join(type.words, ", "));
    schema["examples"] = type.words;
    return schema;
  }

  /// Editors offer the first alternative's words, and accept the second's spellings.
  static Json words_of(const KeyType& type) {
    const Json loosely{
        {"type", "string"},
        {"pattern", loose_pattern(type.words)},
        {"patternErrorMessage", fmt::format("Expected one of {}", fmt::join(type.words, ", "))}};
    return {{"anyOf", {Json{{"enum", type.words}}, loosely}}};
  }

  /// The readers take nothing at all for an empty map.
  Json keys_of(const KeyType& type) {
    Json schema{{"type", {"object", "null"}}};
    for (const Key& key : type.keys) {
      Json entry{{"description", key.sentence +
                                     (key.type.limit.empty() ? "" : " Limit: " + key.type.limit + ".") +
                                     (key.otherwise.empty() ? "" : " Default: " + key.otherwise + ".")}};
      if (key.retired) entry["deprecationMessage"] = key.sentence;
      entry.update(refer_to(key.type));
      schema["properties"][key.name] = entry;
    }
    schema["additionalProperties"] = type.parts.empty() ? Json(false) : refer_to(type.parts.front());
    if (!type.pattern.empty()) schema["propertyNames"]["pattern"] = anchored(type);
    return schema;
  }

  std::map<std::string, const KeyType*> named_;
};

/// With a line for each key of the user's, so that a change to one is a change of one line.
std::string lay_out_schema(const Json& json, const std::string& indent) {
  std::string flat = json.dump();
  if (flat.find(R"("properties":)") == std::string::npos &&
      flat.find(R"("description":)") == flat.rfind(R"("description":)"))
    return flat;
  std::vector<std::string> lines;
  for (const auto& item : json.items()) {
    const std::string name = json.is_object() ? Json(item.key()).dump() + ": " : "";
    lines.push_back(fmt::format("{}  {}{}", indent, name, lay_out_schema(item.value(), indent + "  ")));
  }
  return fmt::format("{}\n{}\n{}{}", flat.front(), fmt::join(lines, ",\n"), indent, flat.back());
}

}  // namespace

std::string json_schema(std::string_view title, const KeyType& keys) {
  SchemaWriter writer;
  Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
              {"$comment", fmt::format("Written by `sim keys --schema {}`.", title)},
              {"title", fmt::format("A collsim {}", title)}};
  schema.update(writer.spell_out(keys));
  schema["type"] = "object";
  schema["definitions"] = writer.definitions;
  return lay_out_schema(schema, "") + "\n";
}

}  // namespace collsim::report
