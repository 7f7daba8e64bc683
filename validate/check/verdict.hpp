#pragma once

#include "validate/check/expectation.hpp"
#include "validate/check/range.hpp"
#include "validate/check/result.hpp"

namespace collsim::check {

/// Gives a run that has its points its verdict, summary and slowdown, and marks the points that they rest on.
void judge(const logs::TestRun& test, const Expectation& expectation, const ExpectedRange& range,
           CheckedRun& run);

/// "from 4MiB to 1GiB", or "at 4MiB".
std::string describe_span(Bytes least, Bytes most);

}  // namespace collsim::check
