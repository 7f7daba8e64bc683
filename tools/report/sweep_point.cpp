#include "tools/report/sweep_point.hpp"

#include <map>

namespace collsim::report {

FinishedPoint::FinishedPoint(const SweepPoint& at, const std::string& text)
    : point(at), record(Json::parse(text)) {
  for (const Json& result : record.at("results")) {
    const auto collective = find_name(text_at(result, "collective"), collective_names);
    calls.push_back({{static_cast<Collective>(collective.value()), Bytes(result.at("size_bytes"))},
                     {},
                     Timing{Time::from_us(result.at("time_us"))}});
  }
}

const Json* FinishedPoint::whole() const {
  return is_step() ? &record.at("workload") : record.contains("startup") ? &record.at("startup") : nullptr;
}

std::vector<Time> FinishedPoint::times() const {
  if (whole() != nullptr) return {Time::from_us(whole()->at("time_us"))};
  std::vector<Time> found;
  found.reserve(calls.size());
  for (const CallResult& call : calls) found.push_back(call.timing.value().time);
  return found;
}

std::optional<Gain> FinishedPoint::gain_against(const FinishedPoint& other) const {
  if (whole() == nullptr) return gain_over(other.calls, calls);
  const auto time = [](const FinishedPoint& of) {
    return std::max(of.whole()->at("time_us").get<double>(), 1e-6);
  };
  const double factor = time(other) / time(*this);
  return Gain{factor, factor, factor, 1};
}

std::optional<Gain> FinishedPoint::gain_of(Collective collective) const {
  const auto found = std::ranges::find(gains_by_collective, collective, &CollectiveGain::collective);
  return found != gains_by_collective.end() ? found->gain : std::nullopt;
}

std::vector<FinishedPoint> finish_points(const Sweep& sweep, const std::vector<std::string>& records) {
  std::vector<FinishedPoint> all;
  std::map<int, std::size_t> first_of_work;
  for (std::size_t i = 0; i < records.size(); ++i) {
    FinishedPoint& point = all.emplace_back(sweep.points[i], records[i]);
    if (!point.ran()) continue;
    point.gain = point.gain_against(all.front());
    point.gains_by_collective = gain_of_each_collective(all.front().calls, point.calls);
    const FinishedPoint& first = all[first_of_work.try_emplace(point.point.work.value(), i).first->second];
    if (const std::optional<Gain> gain = point.gain_against(first)) point.same_work_gain = gain->mean;
  }
  return all;
}

}  // namespace collsim::report
