#pragma once

#include <string>
#include <vector>

#include "sim/step/step.hpp"
#include "sim/timing/record/record.hpp"

// Traces in Chrome's JSON format, which Perfetto reads.

namespace collsim::report {

struct TraceFile {
  std::string title;               // "one all_reduce of 8GiB, NVLSTree/Simple"
  std::vector<std::string> notes;  // on what it leaves out
  std::string text;
};

/// A process for each rank, with a thread for each lane of each channel, and one for the links' counters.
TraceFile trace_of_call(const CallResult& result, const Timeline& timeline);

/// A process for each shown rank of a workload, with a thread for each stream.
TraceFile trace_of_step(const TrainingStepTimes& step, int most_slices);

}  // namespace collsim::report
