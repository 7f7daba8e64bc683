#pragma once

#include <fmt/core.h>

#include "tools/cli/tests/program.hpp"

namespace collsim::check {

/// `sim check` on a folder with a file for each rank.
struct CheckedTraces {
  explicit CheckedTraces(const std::vector<std::string>& files, const std::string& flags = "") {
    const Scratch scratch;
    for (std::size_t rank = 0; rank < files.size(); ++rank)
      scratch.write(fmt::format("rank{}.{}", rank, files[rank].starts_with('{') ? "json" : "log"),
                    files[rank]);
    const std::string command = fmt::format("check {} {}", scratch.path(""), flags);
    const Outcome outcome = sim(command + " --format json");
    REQUIRE_MESSAGE(!outcome.out.empty(), outcome.err);
    status = outcome.status;
    json = nlohmann::json::parse(outcome.out);
  }

  nlohmann::json run() const { return json.at("runs").at(0); }
  nlohmann::json kind() const { return json.at("trace").at("calls").at(0); }
  /// Their names, with a space after each.
  std::string suspects() const {
    std::string names;
    for (const nlohmann::json& suspect : json.at("suspects")) {
      CHECK(suspect.at("kind") == "rank");
      names += suspect.at("name").get<std::string>() + " ";
    }
    return names;
  }
  bool says(const char* field, std::string_view part) const { return mentions(json.at(field).dump(), part); }

  int status = 0;
  nlohmann::json json;
};

/// In microseconds, of one call on hgx-h100 with these flags of `sim run`.
inline double time_of_lone_call(std::int64_t bytes, const std::string& flags) {
  return sim_json(
      fmt::format("run --topology hgx-h100 --nccl 2.28.9 --set job.iterations=1 -b {0} -e {0} {1}", bytes,
                  flags))["results"][0]["time_us"];
}

}  // namespace collsim::check
