#include "sim/experiment/range/error_table.hpp"

#include "model/base/builtin.hpp"
#include "model/base/yaml.hpp"

namespace collsim::inline experiment {
namespace {

Spread read_either_way(const Value& value) {
  const double factor = value.as_number(1, 1000);
  return Spread::of_factors(factor, factor);
}

PlatformErrors read_platform_errors(const Value& entry) {
  PlatformErrors errors;
  errors.sweeps = entry.at("sweeps").as_int(0, 1'000'000);
  errors.slow_sweeps = entry.at("slow").as_int(0, errors.sweeps);
  errors.worst = entry.at("worst").as_number(0, 1000);
  for (const Value& band : entry.at("bands").items()) {
    errors.bands.push_back(
        {band.at("from").as_bytes(),
         Spread::of_factors(1 / band.at("least").as_number(0.001, 1), band.at("most").as_number(1, 1000))});
  }
  return errors;
}

ErrorTable read_error_table() {
  const Value document = read_accuracy_file("ranges.yaml");
  ErrorTable table;
  for (std::size_t i = 0; i < table.platforms.size(); ++i)
    table.platforms[i] = read_platform_errors(document.at("platforms").at(platform_kind_names[i]));
  for (std::size_t i = 0; i < table.mechanism_scales.size(); ++i)
    table.mechanism_scales[i] = document.at("mechanisms").at(mechanism_names[i]).as_number(0.01, 100);
  for (std::size_t i = 0; i < table.gains.size(); ++i)
    table.gains[i] = read_either_way(document.at("gains").at(contrast_names[i]));
  table.verdict_margin = read_either_way(document.at("verdicts").at("margin"));
  table.widest_verdict = read_either_way(document.at("verdicts").at("widest"));
  return table;
}

}  // namespace

Value read_accuracy_file(std::string_view file) {
  const std::string path = "accuracy/" + std::string(file);
  const auto files = builtin_files();
  return parse_yaml(std::ranges::find(files, path, &BuiltinFile::name)->text, path);
}

PlatformKind platform_of(const System& system) {
  const Plan& plan = system.plan();
  if (plan.layout().ranks() > 1 && plan.ring_search().type_intra > PathType::c2c) return PlatformKind::pcie;
  if (plan.layout().nodes() == 1) return PlatformKind::nvlink;
  const NetworkKind kind = plan.network_kind();
  if (kind == NetworkKind::tcp) return PlatformKind::tcp;
  return kind == NetworkKind::tcpx || kind == NetworkKind::tcpxo ? PlatformKind::tcpx : PlatformKind::rdma;
}

Mechanism mechanism_of(const Choice& choice) {
  const Algorithm algorithm = choice.algorithm;
  if (takes_peers_in_turn(algorithm) || is_deepep(algorithm)) return Mechanism::exchange;
  if (is_collnet(algorithm) || algorithm == Algorithm::nvls || algorithm == Algorithm::nvls_tree)
    return Mechanism::offload;
  if (choice.protocol == Protocol::ll) return Mechanism::ll;
  return choice.protocol == Protocol::ll128 ? Mechanism::ll128 : Mechanism::simple;
}

const ErrorTable& ErrorTable::builtin() {
  static const ErrorTable table = read_error_table();
  return table;
}

Spread ErrorTable::of_time(PlatformKind platform, Mechanism mechanism, Bytes size) const {
  const auto band =
      std::prev(std::ranges::upper_bound(of(platform).bands, size, {}, &PlatformErrors::Band::from));
  return band->spread.times(mechanism_scales[static_cast<std::size_t>(mechanism)]);
}

Spread ErrorTable::for_verdict(Spread band) const {
  const Spread wider = band.with(verdict_margin);
  return {std::min(wider.faster, widest_verdict.faster), std::min(wider.slower, widest_verdict.slower)};
}

}  // namespace collsim::inline experiment
