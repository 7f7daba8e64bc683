#include "validate/check/range.hpp"

#include <algorithm>
#include <cmath>

#include "model/base/builtin.hpp"
#include "model/base/yaml.hpp"
#include "validate/logs/statistics.hpp"

namespace collsim::check {

Platform platform_of(const System& system) {
  const Plan& plan = system.plan();
  if (plan.layout().ranks() > 1 && plan.ring_search().type_intra > PathType::c2c) return Platform::pcie;
  if (plan.layout().nodes() == 1) return Platform::nvlink;
  const NetworkKind kind = plan.network_kind();
  if (kind == NetworkKind::tcp) return Platform::tcp;
  return kind == NetworkKind::tcpx || kind == NetworkKind::tcpxo ? Platform::tcpx : Platform::rdma;
}

ExpectedRange::ExpectedRange(Platform platform) {
  constexpr std::string_view file = "accuracy/ranges.yaml";
  const auto files = builtin_files();
  const Value document =
      parse_yaml(std::ranges::find(files, file, &BuiltinFile::name)->text, std::string(file));
  const Value& entry = document.at("platforms").at(platform_names[static_cast<std::size_t>(platform)]);
  sweeps = entry.at("sweeps").as_int(1, 1'000'000);
  slow_sweeps = entry.at("slow").as_int(0, sweeps);
  worst = entry.at("worst").as_number(0, 1000);
  for (const Value& band : entry.at("bands").items()) {
    bands.push_back({band.at("from").as_bytes(), band.at("least").as_number(0.01, 0.99),
                     band.at("most").as_number(1.01, 100)});
  }
}

const ExpectedRange::Band& ExpectedRange::at(Bytes size) const {
  return *std::prev(std::ranges::upper_bound(bands, size, {}, &Band::from));
}

double ExpectedRange::position(Bytes size, Time measured, Time predicted) const {
  const double off = std::log(ratio(measured, predicted));
  return off / std::abs(std::log(off > 0 ? at(size).most : at(size).least));
}

Verdict verdict_on(std::vector<double> positions) {
  const double middle = logs::median_of(std::move(positions));
  return middle > 1 ? Verdict::slow : middle < -1 ? Verdict::fast : Verdict::normal;
}

}  // namespace collsim::check
