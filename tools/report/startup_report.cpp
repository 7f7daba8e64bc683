#include "tools/report/startup_report.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tools/report/results.hpp"

namespace collsim::report {
namespace {

constexpr std::array<std::string_view, phase_names.size()> phase_work{
    "one process opens the root's socket",
    "each process loads NCCL's device code",
    "memory, and the network plugin for each NIC",
    "each rank checks in with a root; addresses go round a TCP ring",
    "peers' details and search results go round that ring",
    "the ranks of a host probe its GPUs and NICs",
    "the searches for rings and trees",
    "proxies, multicast groups, and connections made in advance",
    "connections that the scenario's calls make when they first run"};

std::string seconds(double us) { return fmt::format("{:.3f}", us / 1e6); }

}  // namespace

Json startup_to_json(const StartupTimes& times) {
  Json phases = Json::object();
  for (std::size_t i = 0; i < phase_names.size(); ++i)
    phases[std::string(phase_names[i])] = times.phases[i].us();
  return {{"estimate", true},
          {"time_us", times.total().us()},
          {"init_us", (times.total() - times[Phase::unique_id] - times[Phase::first_use]).us()},
          {"phases_us", phases}};
}

std::vector<Figure> startup_figures(const Json& startup) {
  std::vector<Figure> figures{{{"start-up", "s", true}, seconds(startup.at("time_us"))}};
  for (const auto& phase : startup.at("phases_us").items())
    figures.push_back({{phase.key(), "s", true}, seconds(phase.value())});
  return figures;
}

Report report_startup(const System& system, const StartupTimes& times) {
  const Json startup = startup_to_json(times);
  Table table{{{"phase"}, {"time", "s", true}, {"work"}}};
  Json records = Json::array();
  for (std::size_t i = 0; i < phase_names.size(); ++i) {
    table.rows.push_back(
        {std::string(phase_names[i]), seconds(times.phases[i].us()), std::string(phase_work[i])});
    records.push_back({{"phase", phase_names[i]}, {"time_us", times.phases[i].us()}, {"estimate", true}});
  }
  table.rows.push_back({"total", seconds(times.total().us()),
                        fmt::format("{} s of it in ncclCommInitRank", seconds(startup.at("init_us")))});
  const int ranks = system.layout().ranks();
  return {fmt::format("{}#\n# start-up of {} ranks, an estimate\n{}", describe_system(system), ranks,
                      table.to_text()),
          {{"ranks", ranks}, {"results", Json::array()}, {"startup", startup}},
          records};
}

}  // namespace collsim::report
