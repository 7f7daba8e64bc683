#include "model/base/yaml.hpp"

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <functional>
#include <map>
#include <sstream>
#include <unordered_map>
#include <utility>

#include "model/base/grouped_digits.hpp"
#include "model/base/text_file.hpp"

namespace collsim::inline base {
namespace {

/// A key is found by searching its map.
constexpr std::size_t most_keys = 20'000;
/// Every value holds its text and its dotted key, so a long one can be copied many times.
constexpr Bytes most_text = 128_MiB;

/// A piece of YAML as it is written: an alias is one more reference to the node of its anchor.
struct YamlNode {
  Value::Kind kind;
  int line;
  std::string text;
  std::vector<int> children;  // indices of nodes; in a map, keys and values by turns
  bool touches_comma = false;
};

using Kind = Value::Kind;
using LocateLine = std::function<Location(int)>;

/// yaml-cpp's own tree takes some 500 bytes a node, and cannot be stopped at a limit.
class GraphBuilder final : public YAML::EventHandler {
 public:
  GraphBuilder(std::string_view text, LocateLine locate) : text_(text), locate_(std::move(locate)) {}

  std::vector<YamlNode> take() { return std::move(nodes_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // yaml-cpp takes a stray comma for an empty document, and does not move past it.
    if (std::exchange(document_start_, mark.pos) == mark.pos) throw YAML::ParserException(mark, "stray text");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!open_.empty()) add(Kind::null, mark, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override { attach(anchors_.at(anchor), mark); }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    YamlNode& node = nodes_[add(Kind::scalar, mark, anchor)];
    node.text = text;
    node.touches_comma = mark.pos > 0 && mark.pos <= std::ssize(text_) && text_[mark.pos - 1] == ',';
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back(add(Kind::list, mark, anchor));
  }
  void OnSequenceEnd() override { open_.pop_back(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back(add(Kind::map, mark, anchor));
  }
  void OnMapEnd() override { open_.pop_back(); }

 private:
  int add(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    const int line = mark.line + 1;
    if (open_.empty() && !nodes_.empty())
      throw InputError(locate_(line), "a second YAML document starts here; keep one to a file");
    if (open_.size() > deepest_nesting)
      throw InputError(locate_(line),
                       fmt::format("values nest past the limit of {} levels", deepest_nesting));
    const auto index = static_cast<int>(nodes_.size());
    nodes_.push_back({kind, line});
    if (anchor != YAML::NullAnchor) anchors_[anchor] = index;
    if (!open_.empty()) attach(index, mark);
    return index;
  }

  void attach(int node, const YAML::Mark& mark) {
    YamlNode& parent = nodes_[open_.back()];
    const bool is_key = parent.kind == Kind::map && parent.children.size() % 2 == 0;
    if (!is_key && ++values_ > most_document_values) {
      throw InputError(locate_(mark.line + 1),
                       fmt::format("the document is past the limit of {} values", most_document_values));
    }
    parent.children.push_back(node);
  }

  std::string_view text_;
  LocateLine locate_;
  std::vector<YamlNode> nodes_;
  std::vector<int> open_;  // the lists and maps that have not ended
  std::map<YAML::anchor_t, int> anchors_;
  int values_ = 0;
  int document_start_ = -1;
};

/// The nodes of a text's one document, the root first; none if it is empty.
std::vector<YamlNode> read_graph(std::string_view text, const LocateLine& locate) {
  // Within brackets, yaml-cpp queues every token, at some 100 bytes each, before it reports the first.
  constexpr int most_marks = 4 * most_document_values;
  const auto is_mark = [](char c) { return c == ',' || c == ':' || c == '[' || c == '{'; };
  if (std::ranges::count_if(text, is_mark) > most_marks)
    throw InputError(
        locate(0),
        fmt::format("the document is past the limit of {} commas, colons and brackets", most_marks));
  try {
    std::istringstream stream((std::string(text)));
    YAML::Parser parser(stream);
    GraphBuilder builder(text, locate);
    while (parser.HandleNextDocument(builder)) {
    }
    return builder.take();
  } catch (const YAML::Exception& error) {
    const bool has_tabs = text.find("\n\t") != std::string_view::npos;
    throw InputError(
        locate(error.mark.line + 1),
        fmt::format("not valid YAML: {}{}", error.msg, has_tabs ? " (indent with spaces, not tabs)" : ""));
  }
}

/// Expands aliases, which let a small file stand for a huge or endless document.
class Converter {
 public:
  Converter(std::string file, bool has_lines) : file_(std::move(file)), has_lines_(has_lines) {}

  Value parse(std::string_view text, const std::string& key) {
    check_document_size(text, file_);
    nodes_ = read_graph(text, [&](int line) { return locate(line, key); });
    if (nodes_.empty()) return {Kind::null, {file_, 0, key}};
    return convert(nodes_.front(), locate(nodes_.front().line, key), 0);
  }

 private:
  Location locate(int line, std::string key) const { return {file_, has_lines_ ? line : 0, std::move(key)}; }

  void count(const YamlNode& node, const Location& where, int depth) {
    const auto check = [&](std::int64_t found, std::int64_t most, std::string_view what) {
      if (found <= most) return;
      throw InputError(
          locate(where.line, {}),
          fmt::format("with aliases expanded, the document is past the limit of {} {}", most, what));
    };
    text_ += Bytes(std::ssize(node.text) + std::ssize(where.key));
    check(depth, deepest_nesting, "levels");
    check(values_++, most_document_values, "values");
    check(ceil_div(text_, 1_MiB), most_text / 1_MiB, "MiB of keys and text");
  }

  Value convert(const YamlNode& node, const Location& where, int depth) {
    count(node, where, depth);
    if (node.kind == Kind::map) return convert_map(node, where, depth);
    Value value(node.kind, where, node.text);
    if (node.touches_comma) value.mark_as_touching_comma();
    for (const int item : node.children)
      value.append(convert(nodes_[item], locate(nodes_[item].line, where.key), depth + 1));
    return value;
  }

  Value convert_map(const YamlNode& node, const Location& where, int depth) {
    if (node.children.size() > 2 * most_keys)
      throw InputError(where, fmt::format("this map is past the limit of {} keys", most_keys));
    Value map(Kind::map, where);
    std::unordered_map<std::string_view, int> lines;
    for (std::size_t i = 0; i < node.children.size(); i += 2) {
      const YamlNode& key = nodes_[node.children[i]];
      if (key.kind != Kind::scalar) throw InputError(locate(key.line, where.key), "a key must be plain text");
      // As in {nodes: 1,024}, which has the key 024 with no value.
      if (i > 0 && nodes_[node.children[i + 1]].kind == Kind::null &&
          could_be_thousands(nodes_[node.children[i - 1]].text, key.text))
        throw InputError(map.entries().back().where(),
                         "a comma ends the value here; write a number with no commas");
      const Location at = locate(key.line, where.key.empty() ? key.text : where.key + "." + key.text);
      if (const auto [earlier, is_new] = lines.try_emplace(key.text, key.line); !is_new) {
        throw InputError(at, has_lines_ ? fmt::format("this key is already set on line {}", earlier->second)
                                        : "this key is set twice");
      }
      // The key is known to be new, so an empty map names the entry and saves searching this one.
      map.append(std::move(Value().put(key.text, convert(nodes_[node.children[i + 1]], at, depth + 1))));
    }
    return map;
  }

  std::string file_;
  bool has_lines_;
  std::vector<YamlNode> nodes_;
  int values_ = 0;
  Bytes text_;
};

/// Whether the first line that counts could start a document of ours, so that a mistake further on is one of
/// YAML.
bool starts_as_yaml(std::string_view text) {
  for (const std::string_view line : split(text.substr(0, 1 << 16), '\n')) {
    if (line.empty() || line.starts_with('#') || line.starts_with('%') || line == "---") continue;
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    return word.ends_with(':') || word.starts_with('{') || word == "-" ||
           word.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string_view::npos;
  }
  return true;
}

/// Much that programs print happens to be valid YAML, but its keys are not words like ours.
bool has_plain_keys(const Value& document) {
  return document.is_map() && std::ranges::all_of(document.entries(), [](const Value& entry) {
           return entry.key().find(' ') == std::string::npos;
         });
}

}  // namespace

Value parse_yaml(std::string_view text, const std::string& file, const std::string& key) {
  return Converter(file, true).parse(text, key);
}

Value parse_document(std::string_view text, const std::string& path, const Location& named_at,
                     FileRole role) {
  Value document;
  try {
    document = parse_yaml(text, path);
  } catch (const InputError&) {
    require_text(text, path);
    refuse_other_kind(text, path, role);
    if (starts_as_yaml(text)) throw;
    throw InputError({path},
                     fmt::format("this starts with {}, and does not look like {}",
                                 quote(trim(text).substr(0, trim(text).find('\n'))), files_for(role)));
  }
  if (!has_plain_keys(document)) {
    refuse_other_kind(text, path, role);
  } else if (const Value* topology = document.find("topology"); topology == nullptr || topology->is_list()) {
    // In a scenario, a stray key is a slip, and its reader can suggest the right one.
    for (const Value& entry : document.entries()) refuse_other_key(entry.key(), path, role);
  }
  document.belong_to(named_at.files);
  return document;
}

Value load_yaml(const std::string& path, const Location& named_at) {
  const std::string text = plain_text(read_input_file(path, named_at, largest_document), path);
  return parse_document(text, path, named_at, FileRole::document);
}

Value parse_flag_value(std::string_view text, const std::string& flag, const std::string& key) {
  // Only lists, maps and quoted text go through YAML, which would misread a value such as "a: b" or "#1".
  if (text.find_first_of("[{\"'") == 0) return Converter(flag, false).parse(text, key);
  return {Kind::scalar, {flag, 0, key}, std::string(text)};
}

std::string yaml_scalar(const std::string& text) {
  YAML::Emitter emitter;  // Inside a flow list, quoting is at its strictest.
  emitter << YAML::Flow << YAML::BeginSeq << text << YAML::EndSeq;
  return {emitter.c_str() + 1, emitter.size() - 2};
}

std::string to_flow_yaml(const Value& value) {
  if (value.is_null()) return "null";
  if (value.is_scalar()) return yaml_scalar(value.as_text());
  std::string text;
  for (const Value& child : value.is_map() ? value.entries() : value.items()) {
    if (!text.empty()) text += ", ";
    if (value.is_map()) text += yaml_scalar(child.key()) + ": ";
    text += to_flow_yaml(child);
  }
  return value.is_map() ? "{" + text + "}" : "[" + text + "]";
}

}  // namespace collsim::inline base
