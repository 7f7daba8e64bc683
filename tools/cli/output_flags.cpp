#include "tools/cli/output_flags.hpp"

#include <fmt/core.h>

#include <array>
#include <filesystem>

#include "model/input/output_file.hpp"

namespace collsim {
namespace {

namespace fs = std::filesystem;

constexpr std::array output_flags{"--output", "--trace", "--conf", "--tuner-table", "--html"};
constexpr std::array input_flags{"SCENARIO",   "LOG",     "--scenario",    "--topology", "--fabric",
                                 "--measured", "--prior", "--calibration", "--nccl-file"};

/// Neither need exist yet. Any number of outputs can go to a device, such as /dev/null.
bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  const auto resolve = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  if (!fs::exists(a, ignored)) return resolve(a) == resolve(b);
  return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
}

/// A new profile or nccl.conf carries over the one that it starts from, so it may take that one's place.
bool is_an_update(const Invocation& invocation, std::string_view output, std::string_view input,
                  const fs::path& path) {
  return (output == "--output" && input == "--calibration" && invocation.has("--measured")) ||
         (output == "--conf" && input == "--nccl-file" && path.extension() == ".conf");
}

void refuse_inputs(const Invocation& invocation, const char* output, const std::string& path) {
  for (const char* flag : input_flags) {
    for (const std::string& input : invocation.all(flag)) {
      if (!fs::exists(path) || !is_same_file(path, input) || is_an_update(invocation, output, flag, path))
        continue;
      throw InputError({output},
                       fmt::format("{} is an input, and would be overwritten; name another file", path));
    }
  }
}

}  // namespace

void check_output_flags(const Invocation& invocation) {
  std::vector<std::pair<const char*, std::string>> taken;
  for (const char* output : output_flags) {
    for (const std::string& path : invocation.all(output)) {
      check_writable(path, {output});
      refuse_inputs(invocation, output, path);
      for (const auto& [other, other_path] : taken) {
        if (is_same_file(path, other_path))
          throw InputError({output}, fmt::format("names the same file as {}", other));
      }
      taken.emplace_back(output, path);
    }
  }
}

}  // namespace collsim
