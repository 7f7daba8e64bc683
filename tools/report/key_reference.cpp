#include "tools/report/key_reference.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "model/base/unit_text.hpp"
#include "model/scenario/keys.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

using Form = KeyType::Form;

constexpr const char* reference_introduction = R"(# Key reference

`sim keys topology.network` prints one part of this page, and `sim keys --markdown` writes all of it.
`--set job.iterations=1` sets any key of a scenario, and wins over the file. A topology file has the keys of `topology`.

A **size** is written as `4096`, `64KiB`, `8G` (a power of 1024) or `8GB` (8e9 bytes). A **rate** is `400Gb/s` in bits or `50GB/s` in bytes,
for each direction. A **time** is `250ns`, `4.5us` or `1ms`. **Ranges** count from 0, as in `[0-3, 17]`. A **PCIe link** is `gen5 x16`, `gen4` or `x8`.
A **path** is relative to the file that names it. The defaults of the costs are in [topologies/costs](../topologies/costs).
A key that several maps share is listed once. Where a limit varies, as does the first release that reads an NCCL variable, `sim keys KEY` shows it.
)";

std::string type_in_words(const KeyType& type) {
  if (!type.name.empty() && type.form != Form::map) return type.name;
  std::vector<std::string> alternatives;
  switch (type.form) {
    case Form::whole: return "integer";
    case Form::number: return "number";
    case Form::text: return "text";
    case Form::word: return "word";
    case Form::list: return "list";
    case Form::map: return "map";
    case Form::either:
      for (const KeyType& part : type.parts) alternatives.push_back(type_in_words(part));
      std::erase(alternatives, "");
      return fmt::format("{}", fmt::join(alternatives, " or "));
    default: return "";
  }
}

std::string bound_in_words(const KeyType& type, double bound) {
  if (type.form == Form::size) return to_string(Bytes(static_cast<std::int64_t>(bound)));
  return type.form == Form::time ? fmt::format("{:g}s", Time::from_us(bound).seconds())
                                 : fmt::format("{:.10g}", bound);
}

/// A retired key is shown only to someone who asks for it.
std::vector<const Key*> keys_in_use(const KeyType& type) {
  std::vector<const Key*> keys = type.all_keys();
  std::erase_if(keys, [](const Key* key) { return key->retired; });
  return keys;
}

/// Keys that stand together and share a sentence.
struct KeyRow {
  std::vector<std::string> names;
  std::string type;
  std::string otherwise;
  std::string limit;
  std::string sentence;
};

struct KeyTable {
  std::string path;
  std::vector<KeyRow> rows;
};

/// One table for each map, with no key and no named list of words twice.
class KeyTables {
 public:
  void add(const std::string& path, const std::vector<const Key*>& keys) {
    std::vector<const Key*> fresh;
    KeyTable table{path};
    for (const Key* key : keys) {
      if (seen_.insert(key->name + key->sentence).second) add_row(table.rows, *fresh.emplace_back(key));
    }
    if (!fresh.empty()) tables_.push_back(std::move(table));
    for (const Key* key : keys) {
      const std::string inner = path.empty() ? key->name : path + "." + key->name;
      add(inner, keys_in_use(key->type));
      if (const KeyType* values = key->type.named_values()) add(inner + ".NAME", keys_in_use(*values));
    }
  }

  const std::vector<KeyTable>& tables() const { return tables_; }

 private:
  void add_row(std::vector<KeyRow>& rows, const Key& key) {
    const std::string limit = limit_in_words(key.type);
    if (rows.empty() || rows.back().sentence != key.sentence)
      rows.push_back({{}, type_in_words(key.type), key.otherwise, limit, key.sentence});
    rows.back().names.push_back(key.name);
    if (rows.back().limit != limit) rows.back().limit = "varies";
  }

  std::string limit_in_words(const KeyType& type) {
    if (!type.limit.empty()) return type.limit;
    if (type.form == Form::word) {
      const bool is_new = type.name.empty() || seen_.insert(type.name).second;
      return is_new ? fmt::format("{}", fmt::join(type.words, ", ")) : "";
    }
    if (type.form == Form::either) {
      std::vector<std::string> limits;
      for (const KeyType& part : type.parts) limits.push_back(limit_in_words(part));
      std::erase(limits, "");
      return fmt::format("{}", fmt::join(limits, "; "));
    }
    if (type.most == no_limit)
      return type.form == Form::size && type.least > 0 ? "from " + bound_in_words(type, type.least) : "";
    std::string most = bound_in_words(type, type.most) + (type.form == Form::list ? " items" : "");
    if (type.least == type.most) return most;
    const bool is_number = type.form == Form::whole || type.form == Form::number;
    return (is_number || type.least > 0 ? bound_in_words(type, type.least) : "up") + " to " + most;
  }

  std::vector<KeyTable> tables_;
  std::set<std::string> seen_;
};

}  // namespace

std::string list_keys(std::string_view prefix) {
  const std::size_t dot = prefix.rfind('.');
  const std::string path(dot == std::string_view::npos ? "" : prefix.substr(0, dot));
  const KeyType* map = path.empty() ? &scenario_keys() : find_dotted_key(scenario_keys(), path, {});
  std::vector<const Key*> keys = map != nullptr ? map->all_keys() : std::vector<const Key*>();
  std::erase_if(keys, [&](const Key* key) { return !key->name.starts_with(prefix.substr(dot + 1)); });
  if (keys.empty()) {
    find_dotted_key(scenario_keys(), prefix, {});  // It knows the nearest name.
    throw InputError(fmt::format("no key starts with {}; `sim keys` lists them all", quote(prefix)));
  }
  KeyTables found;
  found.add(path, keys);
  std::string text;
  for (const KeyTable& table : found.tables()) {
    for (const KeyRow& row : table.rows) {
      std::vector<std::string> facts{row.type, row.limit,
                                     row.otherwise.empty() ? "" : "default: " + row.otherwise};
      std::erase(facts, "");
      text += wrap(fmt::format("{}{}{}{}{}", table.path, table.path.empty() ? "" : ".",
                               fmt::join(row.names, ", "), facts.empty() ? "" : ": ", fmt::join(facts, "; ")),
                   "", "  ");
      text += wrap(row.sentence, "    ", "    ");
    }
  }
  return text;
}

std::string reference_page() {
  KeyTables all;
  all.add("", keys_in_use(scenario_keys()));
  const std::size_t profile = all.tables().size();
  all.add("", keys_in_use(profile_keys()));
  std::string page = reference_introduction;
  for (std::size_t index = 0; index < all.tables().size(); ++index) {
    const auto& [path, rows] = all.tables()[index];
    page += path.empty()
                ? (index < profile ? "\n## A scenario" : "\n## A cost profile")
                : fmt::format("\n{} {}",
                              index < profile && path.find('.') == std::string::npos ? "##" : "###", path);
    page += "\n\n|Key|Type|Default|Limit|Meaning|\n|---|---|---|---|---|\n";
    for (const KeyRow& row : rows)
      page += fmt::format("|`{}`|{}|{}|{}|{}|\n", fmt::join(row.names, "`, `"), row.type, row.otherwise,
                          row.limit, row.sentence);
  }
  return page;
}

}  // namespace collsim::report
