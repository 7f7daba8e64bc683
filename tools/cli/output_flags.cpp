#include "tools/cli/output_flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "model/base/output_file.hpp"

namespace collsim::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::array output_flags{"--output", "--trace", "--conf", "--tuner-table", "--html"};

/// Neither need exist yet. Any number of outputs can go to a device, such as /dev/null.
bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  const auto resolve = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  if (!fs::exists(a, ignored)) return resolve(a) == resolve(b);
  return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
}

/// A file on the command line is the user's input even where the command turns out not to need it.
void add_arguments_as_inputs(const Invocation& invocation) {
  for (const auto& [flag, words] : invocation.given) {
    if (flag == "-o" || std::ranges::count(output_flags, flag) > 0)
      continue;  // A sweep's -o may be --output.
    for (const std::string& word : words) {
      if (struct stat file{}; stat(word.c_str(), &file) == 0) invocation.files->add_input(file);
    }
  }
}

}  // namespace

void check_output_flags(const Invocation& invocation) {
  add_arguments_as_inputs(invocation);
  std::vector<std::pair<const char*, std::string>> taken;
  for (const char* output : output_flags) {
    for (const std::string& path : invocation.all(output)) {
      check_writable(path, {output});
      invocation.files->add_output(path, output);
      for (const auto& [other, other_path] : taken) {
        if (is_same_file(path, other_path))
          throw InputError({output}, fmt::format("names the same file as {}", other));
      }
      taken.emplace_back(output, path);
    }
  }
}

}  // namespace collsim::cli
