#include "model/base/yaml_graph.hpp"

#include <fmt/core.h>
#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "model/base/input_file.hpp"

namespace collsim::inline base {
namespace {

using Kind = Value::Kind;

/// yaml-cpp's own tree takes some 500 bytes a node, and cannot be stopped at a limit.
class GraphBuilder final : public YAML::EventHandler {
 public:
  explicit GraphBuilder(std::string_view text) : text_(text) {}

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
      throw YamlProblem{line, "a second YAML document starts here; keep one to a file"};
    if (open_.size() > deepest_nesting)
      throw YamlProblem{line, fmt::format("values nest past the limit of {} levels", deepest_nesting)};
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
      throw YamlProblem{mark.line + 1,
                        fmt::format("the document is past the limit of {} values", most_document_values)};
    }
    parent.children.push_back(node);
  }

  std::string_view text_;
  std::vector<YamlNode> nodes_;
  std::vector<int> open_;  // the lists and maps that have not ended
  std::map<YAML::anchor_t, int> anchors_;
  int values_ = 0;
  int document_start_ = -1;
};

/// Within brackets, yaml-cpp queues every token, at some 100 bytes each, before it reports the first.
void check_punctuation(std::string_view text) {
  constexpr int most_marks = 4 * most_document_values;
  const auto is_mark = [](char c) { return c == ',' || c == ':' || c == '[' || c == '{'; };
  if (std::ranges::count_if(text, is_mark) > most_marks) {
    throw YamlProblem{
        0, fmt::format("the document is past the limit of {} commas, colons and brackets", most_marks)};
  }
}

}  // namespace

std::vector<YamlNode> read_yaml_graph(std::string_view text) {
  check_punctuation(text);
  try {
    std::istringstream stream((std::string(text)));
    YAML::Parser parser(stream);
    GraphBuilder builder(text);
    while (parser.HandleNextDocument(builder)) {
    }
    return builder.take();
  } catch (const YAML::Exception& error) {
    const bool has_tabs = text.find("\n\t") != std::string_view::npos;
    throw YamlProblem{error.mark.line + 1, fmt::format("not valid YAML: {}{}", error.msg,
                                                       has_tabs ? " (indent with spaces, not tabs)" : "")};
  }
}

}  // namespace collsim::inline base
