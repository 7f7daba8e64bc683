#include "validate/check/range.hpp"

#include <algorithm>
#include <cmath>

#include "validate/logs/statistics.hpp"

namespace collsim::check {

ExpectedRange::ExpectedRange(PlatformKind platform) {
  constexpr double to_quartiles = 0.4;  // 0.53 for a normal distribution, but the errors have heavy tails
  const ErrorTable& table = ErrorTable::builtin();
  const PlatformErrors& errors = table.of(platform);
  sweeps = errors.sweeps;
  slow_sweeps = errors.slow_sweeps;
  worst = errors.worst;
  for (const PlatformErrors::Band& band : errors.bands) {
    const Spread spread = table.for_verdict(band.spread);
    bands.push_back(
        {band.from, spread.least(), spread.most(), table.for_verdict(band.spread.times(to_quartiles))});
  }
}

const ExpectedRange::Band& ExpectedRange::at(Bytes size) const {
  return *std::prev(std::ranges::upper_bound(bands, size, {}, &Band::from));
}

double ExpectedRange::position(Bytes size, Time measured, Time predicted) const {
  const double off = std::log(ratio(measured, predicted));
  return off / std::abs(std::log(off > 0 ? at(size).most : at(size).least));
}

double ExpectedRange::typical_position(Bytes size, Time measured, Time predicted) const {
  const double off = std::log(ratio(measured, predicted));
  return off / (off > 0 ? at(size).typical.slower : at(size).typical.faster);
}

Verdict verdict_on(std::vector<double> positions) {
  const double middle = logs::median_of(std::move(positions));
  return middle > 1 ? Verdict::slow : middle < -1 ? Verdict::fast : Verdict::normal;
}

}  // namespace collsim::check
