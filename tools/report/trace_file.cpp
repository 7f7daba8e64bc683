#include "tools/report/trace_file.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <map>

#include "tools/report/results.hpp"
#include "tools/report/trace_writer.hpp"

namespace collsim::report {
namespace {

using Track = TraceWriter::Track;
using LaneKey = std::array<int, 3>;
LaneKey lane_of(const Slice& slice) { return {slice.rank, slice.channel, slice.lane}; }

/// The lanes of a channel overlap without nesting, so each needs a thread of its own.
std::map<LaneKey, Track> add_lanes(TraceWriter& trace, const std::vector<Slice>& slices) {
  std::map<LaneKey, Track> tracks;
  for (const Slice& slice : slices) tracks[lane_of(slice)];
  std::map<int, int> processes;  // by rank
  for (auto& [key, track] : tracks) {
    const auto [rank, channel, lane] = key;
    if (!processes.contains(rank)) processes[rank] = trace.add_process(fmt::format("rank {}", rank));
    const bool alone = lane == 0 && !tracks.contains({rank, channel, 1});
    track = trace.add_thread(processes[rank], alone ? fmt::format("channel {}", channel)
                                                    : fmt::format("channel {}, lane {}", channel, lane));
  }
  return tracks;
}

void add_counters(TraceWriter& trace, const Timeline& timeline) {
  if (timeline.counters.empty()) return;
  const int process = trace.add_process("links");
  for (const LinkCounter& counter : timeline.counters) {
    std::optional<int> shown;
    Time instant;
    for (const double share : counter.utilisation) {
      const auto percent = static_cast<int>(std::lround(100 * share));
      if (shown != percent) trace.add_sample(process, counter.name, instant, percent);
      shown = percent;
      instant += timeline.interval;
    }
    trace.add_sample(process, counter.name, instant, 0);
  }
}

}  // namespace

TraceFile trace_of_call(const CallResult& result, const Timeline& timeline) {
  TraceWriter trace("one " + title_in_trace(result) + ", launched on idle hardware", timeline.notes,
                    timeline.end);
  add_counters(trace, timeline);
  const std::map<LaneKey, Track> tracks = add_lanes(trace, timeline.slices);
  for (const Slice& slice : timeline.slices) {
    Json arguments{{"bytes", slice.bytes.count()}, {"paced_by", name(slice.limit)}};
    if (slice.wait != SliceWait::none)
      arguments.update({{"waited_for", name(slice.wait)}, {"waited_us", TraceWriter::stamp(slice.waited)}});
    trace.add_slice(tracks.at(lane_of(slice)), slice.action, slice.start, slice.end, std::move(arguments));
  }
  for (const SliceMessage& message : timeline.messages) {
    const Slice& from = timeline.slices[message.from];
    const Slice& to = timeline.slices[message.to];
    trace.add_arrow(message.transport, tracks.at(lane_of(from)), from.start, tracks.at(lane_of(to)),
                    to.start);
  }
  return trace.finish();
}

}  // namespace collsim::report
