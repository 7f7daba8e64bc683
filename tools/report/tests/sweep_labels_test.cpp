#include "tools/report/sweep_labels.hpp"

#include <doctest/doctest.h>

#include "model/base/yaml.hpp"
#include "model/scenario/keys.hpp"

namespace collsim::report {
namespace {

using Phrases = std::vector<std::string>;

Phrases phrases_of(std::string_view key, std::string_view values) {
  return in_plain_words(parse_axis(key, values, "--vary")).phrases;
}

TEST_CASE("every key with a wording of its own is declared") {
  for (const std::string_view key : worded_keys()) CHECK_NOTHROW(find_dotted_key(scenario_keys(), key, {}));
}

TEST_CASE("keys and values are put in words") {
  CHECK(phrases_of("topology.network.nics_per_node", "1,4") == Phrases{"1 NIC a node", "4 NICs a node"});
  CHECK(phrases_of("topology.fabric", "{oversubscription: [2, 3:1], wiring: top_of_rack},none") ==
        Phrases{"2:1 and 3:1 oversubscription, top-of-rack wiring", "fabric none"});
  CHECK(phrases_of("topology.p2p", "false") == Phrases{"p2p off"});
  CHECK(phrases_of("workload.operations.my_layer.compute", "2ms") == Phrases{"my layer compute 2ms"});
  CHECK(phrases_of("nccl.env.NCCL_ALGO", "Ring,\"\"") == Phrases{"NCCL_ALGO=Ring", "NCCL_ALGO unset"});
}

TEST_CASE("a point shows its price only if nothing else tells it apart") {
  const auto of_points = [](const std::string& points) {
    return in_plain_words(read_axes(parse_yaml("points: " + points, "s.yaml")).front()).phrases;
  };
  CHECK(of_points("[{topology.preset: a, prices.node: 1}, {name: my_own}]") == Phrases{"a", "my_own"});
  CHECK(of_points("[{topology.preset: a, prices.node: 1}, {topology.preset: a}]") ==
        Phrases{"a, 1 a node", "a"});
}

}  // namespace
}  // namespace collsim::report
