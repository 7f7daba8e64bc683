#include "tools/report/tune_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/base/spelling.hpp"
#include "tools/report/results.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

/// The example tuner reads 255 bytes at a time, and takes the rest of a longer comment for a row.
constexpr std::size_t longest_comment = 240;
/// NCCL cuts a name or a value of nccl.conf to this (misc/param.cc).
constexpr std::size_t longest_in_conf = 1023;

/// NCCL reads its file at the first call, too late for CUDA's variables and the loader's.
bool fits_conf(const std::string& variable, const std::string& value) {
  return variable.starts_with("NCCL_") && variable != "NCCL_CONF_FILE" &&
         std::max(variable.size(), value.size()) <= longest_in_conf;
}

/// With a table, the user is told to set the two that name a tuner.
Environment proposed(const Tuning& tuning) {
  Environment environment = tuning.best.environment;
  if (tuning.table) {
    environment.erase("NCCL_TUNER_PLUGIN");
    environment.erase("NCCL_TUNER_CONFIG_FILE");
  }
  return environment;
}

bool is_kept(const Tuning& tuning, const Environment::value_type& entry) {
  return std::ranges::count(tuning.best.environment, entry) > 0;
}

std::string findings_as_comments(const Tuning& tuning, const Warnings& warnings) {
  std::string text;
  for (const std::string& finding : tuning_findings(tuning, warnings)) text += as_comment(finding);
  return text;
}

std::string file_heading(const System& baseline, const Tuning& tuning, const Warnings& warnings) {
  std::string text = as_comment("`sim tune` wrote this file for the following job:");
  for (const std::string& line : about_system(baseline)) text += as_comment(line);
  return text + findings_as_comments(tuning, warnings);
}

}  // namespace

std::string as_comment(const std::string& text) {
  const auto continues_a_letter = [](char byte) {
    return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80;
  };
  constexpr std::size_t longest_letter = 4;
  const std::string wrapped = wrap(text, "", "  ");
  std::string comment;
  for (std::string_view line : split(wrapped, '\n')) {
    while (!line.empty()) {
      std::size_t end = std::min(line.size(), longest_comment);
      while (end < std::min(line.size(), longest_comment + longest_letter) && continues_a_letter(line[end]))
        ++end;
      comment.append("# ").append(line.substr(0, end)).append("\n");
      line.remove_prefix(end);
    }
  }
  return comment;
}

std::string to_script(const Tuning& tuning, const TuneFiles& files, const Warnings& warnings) {
  std::string text = findings_as_comments(tuning, warnings);
  for (const auto& entry : tuning.baseline.environment) {
    if (files.conf ? !is_kept(tuning, entry) : !tuning.best.environment.contains(entry.first))
      text += "unset " + entry.first + '\n';
  }
  for (const auto& [variable, value] : proposed(tuning)) {
    text += files.conf && fits_conf(variable, value)
                ? as_comment(fmt::format("{}={}", variable, value))
                : fmt::format("export {}={}\n", variable, shell_word(value));
  }
  if (files.conf) {
    text +=
        as_comment(fmt::format("Wrote {}. Put its settings in /etc/nccl.conf on every node; the environment "
                               "and ~/.nccl.conf override it.",
                               *files.conf));
  }
  if (files.tuner_table) {
    text +=
        as_comment(fmt::format("Wrote {}. Copy it to every node, set NCCL_TUNER_CONFIG_FILE to its path, and "
                               "set NCCL_TUNER_PLUGIN to NCCL's example tuner plugin.",
                               *files.tuner_table));
  }
  return text;
}

std::string to_nccl_conf(const System& baseline, const Tuning& tuning, const Warnings& warnings) {
  std::vector<std::string_view> overriding;
  for (const auto& entry : tuning.baseline.environment) {
    if (!is_kept(tuning, entry)) overriding.emplace_back(entry.first);
  }
  std::string comments = file_heading(baseline, tuning, warnings);
  if (!overriding.empty())
    comments += as_comment(
        fmt::format("The environment overrides this file, so unset {} there.", fmt::join(overriding, ", ")));
  std::string settings;
  for (const auto& [variable, value] : proposed(tuning)) {
    if (fits_conf(variable, value)) {
      settings += fmt::format("{}={}\n", variable, value);
    } else {
      comments += as_comment(fmt::format("This file cannot set {}: keep it in the environment.", variable));
    }
  }
  // Older releases know no comments, and skip only the lines that have no '='.
  std::ranges::replace(comments, '=', ':');
  return comments + settings;
}

std::string to_tuner_csv(const System& baseline, const Tuning& tuning, const Warnings& warnings) {
  std::string text = file_heading(baseline, tuning, warnings);
  for (const auto& [variable, value] : proposed(tuning))
    text += as_comment(fmt::format("Use it with {}={}", variable, shell_word(value)));
  for (const auto& entry : tuning.baseline.environment) {
    if (!tuning.best.environment.contains(entry.first)) text += as_comment("Use it without " + entry.first);
  }
  return text + tuning.table.value().csv;
}

}  // namespace collsim::report
