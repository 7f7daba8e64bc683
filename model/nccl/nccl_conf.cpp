// As setEnvFile in NCCL's misc/param.cc: all of a line before its first '=' is the name, all after it is the
// value, and the first value of a name holds.

#include <fmt/core.h>

#include <sstream>

#include "model/base/unit_text.hpp"
#include "model/nccl/variable_files.hpp"

namespace collsim::inline nccl {
namespace {

std::string why_line_sets_nothing(std::string_view line, std::string_view name) {
  if (trim(line).starts_with("export ")) {
    return fmt::format(
        "NCCL skips this line, since nccl.conf knows no `export`; write {}=value. If a shell reads the file, "
        "let its name end in .sh",
        name);
  }
  return fmt::format("this does not set {0}; write {0}=value at the start of the line, with no spaces", name);
}

/// The first word that could be the name of one of NCCL's variables; empty if there is none.
std::string_view first_variable(std::string_view line) {
  for (const std::string_view word : split(without_comment(line), ' ')) {
    const std::string_view name = word.substr(0, name_length(word));
    if (concerns_nccl(name) || lower_case(name).starts_with("nccl_")) return name;
  }
  return {};
}

std::string conf_value(std::string_view written, const Location& where, Warnings& warnings) {
  const std::string_view bare = without_comment(written);
  const bool is_number = parse_number(bare).has_value();
  if (bare.find_first_of("\"'") != std::string_view::npos) {
    warnings.add(where,
                 "NCCL keeps the quotes as part of the value, since nccl.conf knows none; remove them");
  } else if (bare.find('$') != std::string_view::npos) {
    warnings.add(where, "NCCL keeps the '$' as part of the value, since no shell reads nccl.conf");
  } else if (bare != trim(written)) {
    warnings.add(
        where, fmt::format("nccl.conf knows no comment after a value, so NCCL {}; give it a line of its own",
                           is_number ? "reads this number only because it stops at the space"
                                     : "keeps the comment as part of the value"));
  } else if (!is_number && written.starts_with(' ')) {
    warnings.add(where, "NCCL keeps the space as part of the value; remove it");
  } else if (!is_number && bare != written) {
    // Copying from a terminal adds such spaces, which the file that NCCL reads may well lack.
    warnings.add(where,
                 "the spaces after the value are left out here, but NCCL would keep them; remove them");
    return std::string(bare);
  }
  return std::string(is_number ? bare : written);
}

}  // namespace

Value read_nccl_conf(std::string_view text, const std::string& path, Warnings& warnings) {
  Value env;
  Location where{path};
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    ++where.line;
    const std::string name(first_variable(line));
    if (name.empty() || trim(line).starts_with('#')) continue;
    if (!line.starts_with(name + "=")) {
      warnings.add(where, why_line_sets_nothing(line, name));
      continue;
    }
    if (name == "CUDA_VISIBLE_DEVICES") {
      warnings.add(where, "has no effect: CUDA has read CUDA_VISIBLE_DEVICES before NCCL reads nccl.conf");
      continue;
    }
    const Location at{path, where.line, name};
    const std::string value = conf_value(std::string_view(line).substr(name.size() + 1), at, warnings);
    if (const Value* earlier = env.find(name)) {
      if (earlier->as_text() != value)
        warnings.add(at, fmt::format("line {} sets this too; that one is used, as NCCL reads nccl.conf",
                                     earlier->where().line));
    } else if (env.entries().size() == most_variables) {
      throw InputError(where, fmt::format("the file is past the limit of {} variables", most_variables));
    } else {
      env.put(name, {Value::Kind::scalar, at, value});
    }
  }
  return env;
}

}  // namespace collsim::inline nccl
