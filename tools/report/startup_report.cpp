#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "sim/experiment/range/time_range.hpp"
#include "tools/report/ranges.hpp"
#include "tools/report/results.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

constexpr std::array<std::string_view, phase_names.size()> phase_work{
    "one process opens the root's socket",
    "each process loads NCCL's device code",
    "each rank allocates memory, and starts the network plugin for each NIC",
    "each rank checks in with a root; addresses go round a TCP ring",
    "peers' details and search results go round that ring",
    "the ranks of a host probe its GPUs and NICs",
    "each rank searches the topology for rings and trees",
    "NCCL starts proxies, creates multicast groups and makes its first connections",
    "the scenario's calls make the other connections when they first run"};

}  // namespace

Json startup_to_json(const StartupTimes& times) {
  Json phases = Json::object();
  for (std::size_t i = 0; i < phase_names.size(); ++i)
    phases[std::string(phase_names[i])] = times.phases[i].us();
  Json json{{"estimate", true},
            {"time_us", times.total().us()},
            {"init_us", (times.total() - times[Phase::unique_id] - times[Phase::first_use]).us()},
            {"phases_us", phases}};
  json.update(range_to_json(range_of_startup(times.total())));
  return json;
}

Report report_startup(const System& system, const StartupTimes& times) {
  const Json startup = startup_to_json(times);
  Table table;
  const auto add = [&](std::string_view phase, Time time, std::string_view work) {
    table.row().text("phase", phase).number("time", seconds(time), "s").text("what happens", work);
  };
  Json records = Json::array();
  for (std::size_t i = 0; i < phase_names.size(); ++i) {
    add(phase_names[i], times.phases[i], phase_work[i]);
    records.push_back({{"phase", phase_names[i]}, {"time_us", times.phases[i].us()}, {"estimate", true}});
  }
  add("total", times.total(),
      seconds(Time::from_us(startup.at("init_us"))) + " s of it is spent in ncclCommInitRank");
  const int ranks = system.layout().ranks();
  const TimeRange range = range_of_startup(times.total());
  RangeNotes notes;
  notes.add(range);
  return {
      fmt::format("{}#\n# estimated start-up time of {} ranks, likely to be {} to {} s\n{}",
                  describe_system(system), ranks, seconds(range.low), seconds(range.high), table.to_text()),
      {{"ranks", ranks}, {"results", Json::array()}, {"startup", startup}, {"range_notes", notes.to_json()}},
      records};
}

}  // namespace collsim::report
