#include "model/input/yaml.hpp"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

namespace collsim {
namespace {

// Aliases let a small file stand for a huge or endless document.
constexpr int most_values = 500'000;
constexpr int deepest_nesting = 64;

class Converter {
 public:
  Converter(std::string file, bool has_lines) : file_(std::move(file)), has_lines_(has_lines) {}

  Value parse(std::string_view text, const std::string& key) {
    try {
      std::vector<YAML::Node> documents = YAML::LoadAll(std::string(text));
      std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
      if (documents.empty()) return {Value::Kind::null, {file_, 0, key}};
      if (documents.size() > 1) {
        throw InputError(locate(documents[1].Mark(), key),
                         "a second YAML document starts here; keep one to a file");
      }
      return convert(documents[0], locate(documents[0].Mark(), key), 0);
    } catch (const YAML::Exception& error) {
      const bool has_tabs = text.find("\n\t") != std::string_view::npos;
      throw InputError(
          locate(error.mark, key),
          fmt::format("not valid YAML: {}{}", error.msg, has_tabs ? " (indent with spaces, not tabs)" : ""));
    }
  }

 private:
  Location locate(const YAML::Mark& mark, std::string key) const {
    return {file_, has_lines_ ? mark.line + 1 : 0, std::move(key)};
  }

  Value convert(const YAML::Node& node, const Location& where, int depth) {
    if (++values_ > most_values || depth > deepest_nesting) {
      throw InputError(
          Location{file_, where.line},
          fmt::format("with aliases expanded, the document is past the limit of {} values or {} levels",
                      most_values, deepest_nesting));
    }
    if (node.IsScalar()) return {Value::Kind::scalar, where, node.Scalar()};
    if (node.IsMap()) return convert_map(node, where, depth);
    if (!node.IsSequence()) return {Value::Kind::null, where};
    Value list(Value::Kind::list, where);
    for (const YAML::Node& item : node) list.append(convert(item, locate(item.Mark(), where.key), depth + 1));
    return list;
  }

  Value convert_map(const YAML::Node& node, const Location& where, int depth) {
    Value map(Value::Kind::map, where);
    for (const auto& entry : node) {
      if (!entry.first.IsScalar())
        throw InputError(locate(entry.first.Mark(), where.key), "a key must be plain text");
      const std::string& key = entry.first.Scalar();
      const Location at = locate(entry.first.Mark(), where.key.empty() ? key : where.key + "." + key);
      if (const Value* earlier = map.find(key)) {
        throw InputError(at, has_lines_
                                 ? fmt::format("this key is already set on line {}", earlier->where().line)
                                 : "this key is set twice");
      }
      map.put(key, convert(entry.second, at, depth + 1));
    }
    return map;
  }

  std::string file_;
  bool has_lines_;
  int values_ = 0;
};

}  // namespace

std::string read_input(std::istream& stream, const std::string& name, const Location& named_at, Bytes most) {
  std::string text;
  std::array<char, 1 << 16> block{};
  while (stream.read(block.data(), block.size()) || stream.gcount() > 0) {
    text.append(block.data(), static_cast<std::size_t>(stream.gcount()));
    if (std::ssize(text) > most.count()) {
      throw InputError(
          named_at, fmt::format("cannot read {}: it is larger than the limit of {} MiB", name, most / 1_MiB));
    }
  }
  return text;
}

std::string read_input_file(const std::string& path, const Location& named_at, Bytes most) {
  const auto refuse = [&](const std::string& why) {
    return InputError(named_at, fmt::format("cannot read {}: {}", path, why));
  };
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw refuse("it is a folder");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw refuse(std::generic_category().message(errno));
  return read_input(file, path, named_at, most);
}

Value parse_yaml(std::string_view text, const std::string& file, const std::string& key) {
  return Converter(file, true).parse(text, key);
}

Value load_yaml(const std::string& path, const Location& named_at) {
  return parse_yaml(read_input_file(path, named_at), path);
}

Value parse_flag_value(std::string_view text, const std::string& flag, const std::string& key) {
  // Only lists, maps and quoted text go through YAML, which would misread a value such as "a: b" or "#1".
  if (text.find_first_of("[{\"'") == 0) return Converter(flag, false).parse(text, key);
  return {Value::Kind::scalar, {flag, 0, key}, std::string(text)};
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

}  // namespace collsim
