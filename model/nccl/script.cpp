#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "model/base/unit_text.hpp"
#include "model/nccl/variable_files.hpp"

namespace collsim::inline nccl {
namespace {

constexpr std::size_t longest_value = 4096;
/// Stands in a word for what only a shell could tell.
constexpr char unknown = '\0';

/// The name in "NAME=value"; empty for any other word.
std::string_view assigned_name(std::string_view word) {
  const std::size_t length = name_length(word);
  return word.substr(length).starts_with('=') ? word.substr(0, length) : "";
}

class ScriptReader {
 public:
  ScriptReader(std::string path, Warnings& warnings) : where_{std::move(path)}, warnings_(warnings) {}

  Value read(std::string_view text) && {
    for (std::string_view line : split(text, '\n')) {
      ++where_.line;
      if (line.starts_with("#SBATCH")) line.remove_prefix(1);
      if (is_plain_assignment(without_comment(line)) && !continues_) {
        assign(without_comment(line));
      } else {
        read_shell_line(line);
      }
    }
    return std::move(env_);
  }

 private:
  void read_shell_line(std::string_view rest) {
    const bool continued = std::exchange(continues_, rest.ends_with('\\'));
    if (!continued) command_.clear();
    if (continues_) rest.remove_suffix(1);
    previous_.clear();
    while (!(rest = trim(rest)).empty() && !rest.starts_with('#')) {
      if (rest.find_first_of(";&|()") == 0) {
        rest.remove_prefix(1);
        command_.clear();
      } else {
        read_word(take_word(rest));
      }
    }
  }

  std::string take_word(std::string_view& rest) const {
    std::string word;
    char open_quote = 0;
    while (!rest.empty() && (open_quote != 0 || rest.find_first_of(" \t;&|()") != 0)) {
      const char letter = rest.front();
      rest.remove_prefix(1);
      if (open_quote != 0 ? letter == open_quote : letter == '"' || letter == '\'') {
        open_quote = open_quote != 0 ? '\0' : letter;
      } else if (letter == '\\' && open_quote != '\'' && !rest.empty()) {
        word += rest.front();
        rest.remove_prefix(1);
      } else if (letter == '$' && open_quote != '\'') {
        word += take_expansion(rest);
      } else {
        word += letter == '`' ? unknown : letter;
      }
      if (word.size() > longest_value) word.replace(longest_value / 2, longest_value * 2, 1, unknown);
    }
    return word;
  }

  /// Reads what follows a '$': NAME, {NAME} or {NAME:-default}.
  std::string take_expansion(std::string_view& rest) const {
    const bool braced = rest.starts_with('{');
    const std::size_t end = braced ? std::min(rest.find('}'), rest.size() - 1) + 1 : name_length(rest);
    std::string_view inside = braced && end > 1 ? rest.substr(1, end - 2) : rest.substr(0, end);
    rest.remove_prefix(end);
    const auto known = variables_.find(std::string(inside.substr(0, name_length(inside))));
    inside.remove_prefix(name_length(inside));
    const bool has_default = inside.starts_with(":-") || inside.starts_with(":=");
    if (known != variables_.end() && (inside.empty() || has_default)) return known->second;
    if (!has_default || inside.find('$') != std::string_view::npos) return {unknown};
    std::string fallback(inside.substr(2));
    std::erase(fallback, '"');
    return fallback;
  }

  void read_word(const std::string& word) {
    const std::string previous = std::exchange(previous_, word);
    const bool is_keyword = word == "then" || word == "else" || word == "do" || word == "{";
    if (command_.empty() && !is_keyword && assigned_name(word).empty()) command_ = word;
    if (command_ == "echo" || command_ == "printf") return;
    if (command_ == "unset") {
      variables_.erase(word);
      env_.erase(word);
    } else if (word.starts_with("--export=") || previous == "--export") {
      const std::string list = word.substr(word.starts_with('-') ? word.find('=') + 1 : 0);
      for (const std::string_view item : split(list, ',')) assign(item);
    } else if (word.starts_with("--env=")) {
      assign(word.substr(word.find('=') + 1));
    } else if (std::exchange(awaits_value_, false)) {
      assign(previous + "=" + word);
    } else if ((previous == "setenv" || previous == "-genv" || previous == "ENV") &&
               assigned_name(word).empty()) {
      awaits_value_ = true;
    } else {
      warn_of_near_miss(previous, word);
      assign(word);
    }
  }

  /// "NAME = value", "NAME= value", "NAME: value" and "NAME value" are meant to set a variable, and do not.
  void warn_of_near_miss(const std::string& first, const std::string& second) {
    const std::string name = first.substr(0, name_length(first));
    const std::string mark = first.substr(name.size());
    const bool misses =
        mark.empty() ? second.starts_with('=') || first == command_ : mark == "=" || mark == ":";
    if (misses && concerns_nccl(name))
      warnings_.add(where_, fmt::format("this does not set {0}; write {0}=value, with no spaces", name));
  }

  void assign(std::string_view word) {
    const std::string name(assigned_name(word));
    if (name.empty()) return;
    const std::string value(word.substr(name.size() + 1));
    if (variables_.size() == most_variables && !variables_.contains(name))
      throw InputError(where_, fmt::format("the file is past the limit of {} variables", most_variables));
    variables_[name] = value;
    // In a script, a name in small letters is the script's own.
    if (!concerns_nccl(name)) return;
    const Location where{where_.file, where_.line, name};
    if (value.find(unknown) != std::string::npos) {
      warnings_.add(where, "only a shell can work out this value, so it is left out; set it under nccl.env");
      env_.erase(name);
      return;
    }
    if (const Value* earlier = env_.find(name); earlier != nullptr && earlier->as_text() != value) {
      warnings_.add(where,
                    fmt::format("line {} sets this too; this later one is used", earlier->where().line));
    }
    env_.put(name, {Value::Kind::scalar, where, value});
  }

  Location where_;
  Warnings& warnings_;
  bool continues_ = false;  // the last line ended in a backslash
  std::string command_;
  std::string previous_;                          // word
  bool awaits_value_ = false;                     // after "setenv NAME"
  std::map<std::string, std::string> variables_;  // all that are set so far
  Value env_;
};

}  // namespace

bool concerns_nccl(std::string_view name) {
  return name.starts_with("NCCL_") || name.starts_with("OFI_NCCL_") || name.starts_with("FI_") ||
         name == "CUDA_VISIBLE_DEVICES";
}

std::size_t name_length(std::string_view text) {
  return std::ranges::find_if(text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }) -
         text.begin();
}

std::string_view without_comment(std::string_view line) {
  return trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
}

bool is_plain_assignment(std::string_view line) {
  const std::string_view name = assigned_name(line);
  if (name.empty()) return false;
  const std::string_view value = line.substr(name.size() + 1);
  if (value.find_first_of("\"'$`\\#&|") != std::string_view::npos || value.ends_with(';')) return false;
  if (value.find(';') != std::string_view::npos && value.find('=') != std::string_view::npos) return false;
  const std::vector<std::string_view> words = split(value, ' ');
  const auto ends_item = [](std::string_view word) { return word.ends_with(',') || word.ends_with(';'); };
  return std::all_of(words.begin(), words.end() - 1, ends_item) ||
         std::ranges::all_of(words, [](std::string_view word) { return parse_number(word).has_value(); });
}

Value read_script(std::string_view text, const std::string& path, Warnings& warnings) {
  return ScriptReader(path, warnings).read(text);
}

}  // namespace collsim::inline nccl
