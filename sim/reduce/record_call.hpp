#pragma once

#include "sim/timing/record/record.hpp"
#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {

/// Simulates a result's call again, with its choice and its median seed, and with shortcuts unless
/// `options.exact`.
CallRecord record_call(const System& system, const CallResult& result, const RecordLimits& limits = {},
                       SimulationOptions options = {});

/// The record of a longer call. Loads go on in a straight line, `reach` times as far as from one to the
/// other.
CallRecord extend_record(const CallRecord& shorter, const CallRecord& longer, double reach);

}  // namespace collsim::inline reduce
