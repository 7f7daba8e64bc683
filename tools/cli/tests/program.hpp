#pragma once

#include <doctest/doctest.h>
#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "model/base/descriptor.hpp"
#include "model/base/spelling.hpp"
#include "model/base/tests/expect_error.hpp"
#include "tools/cli/cli.hpp"

namespace collsim {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

/// Runs `sim` on a line of arguments with no quoting.
inline Outcome sim(const std::string& line) {
  std::vector<std::string> arguments;
  for (const std::string_view word : split(line, ' ')) {
    if (!word.empty()) arguments.emplace_back(word);
  }
  std::ostringstream out;
  std::ostringstream err;
  const int status = cli::run_cli(arguments, out, err);
  return {status, out.str(), err.str()};
}

inline nlohmann::json sim_json(const std::string& line) {
  const Outcome outcome = sim(line + " --format json");
  REQUIRE_MESSAGE(outcome.status == 0, line, ": ", outcome.err);
  return nlohmann::json::parse(outcome.out);
}

inline void expect_refusal(const std::string& line, const std::string& part) {
  const Outcome outcome = sim(line);
  CHECK_MESSAGE(outcome.status == 2, line);
  CHECK_MESSAGE(mentions(outcome.err, part), outcome.err, " lacks ", part);
  CHECK(outcome.out.empty());
}

/// A folder that lasts as long as a test.
class Scratch {
 public:
  Scratch() { std::filesystem::create_directories(folder_); }
  ~Scratch() { std::filesystem::remove_all(folder_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::string path(const std::string& name) const { return folder_ / name; }
  std::string write(const std::string& name, const std::string& text) const {
    std::ofstream(path(name)) << text;
    return path(name);
  }
  std::string read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(path(name)).rdbuf();
    return text.str();
  }

 private:
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("collsim-test-" + std::to_string(getpid()));
};

/// Standard input comes from a file while this lasts.
class RedirectedInput {
 public:
  explicit RedirectedInput(const std::string& path) {
    dup2(FileDescriptor(open(path.c_str(), O_RDONLY)).number(), STDIN_FILENO);
  }
  ~RedirectedInput() { dup2(before_.number(), STDIN_FILENO); }
  RedirectedInput(const RedirectedInput&) = delete;
  RedirectedInput& operator=(const RedirectedInput&) = delete;

 private:
  FileDescriptor before_{dup(STDIN_FILENO)};
};

}  // namespace collsim
