#pragma once

#include "model/scenario/trace/profile_events.hpp"

namespace collsim::inline scenario {

/// Joins the kernels between two dependencies into one activity, so that a replay has few.
RankRecord record_of(const ProfileEvents& events);

}  // namespace collsim::inline scenario
