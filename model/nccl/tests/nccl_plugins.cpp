#include <doctest/doctest.h>
#include <fmt/core.h>

#include "model/base/tests/expect_error.hpp"
#include "model/hardware/platform.hpp"
#include "model/nccl/plugin.hpp"
#include "model/nccl/tests/nccl_fixture.hpp"

namespace collsim {
namespace {

std::string plugin_of(const std::string& topology, const std::string& nccl = "{}") {
  const Planned planned(topology, nccl);
  return planned.plan.settings().plugin ? planned.plan.settings().plugin->name : "none";
}

std::string on_efa(const std::string& preset, int nodes) {
  return fmt::format("{{preset: {}, nodes: {}, network: {{kind: efa}}}}", preset, nodes);
}

TEST_CASE("a plugin follows from the network and the hardware") {
  CHECK(plugin_of("aws-p5") == "aws-p5");
  CHECK(plugin_of("aws-p5en") == "aws-p5en");
  CHECK(plugin_of("aws-p6-b200") == "aws-p6-b200");
  CHECK(plugin_of("{preset: aws-p5, gpu: h200}") == "aws-p5");
  CHECK(plugin_of("{preset: aws-p5, gpu: h200, network: {nics_per_node: 16, speed: 200Gb/s}}") == "aws-p5en");
  CHECK(plugin_of(on_efa("hgx-b200", 2)) == "aws-p6-b200");
  CHECK(plugin_of(on_efa("pcie", 2)) == "aws-other");
  CHECK(plugin_of("{preset: hgx-h100, network: {kind: tcpx}}") == "gcp-tcpx");
  CHECK(plugin_of("{preset: aws-p5, network: {plugin: aws-p5en}}") == "aws-p5en");
  CHECK(plugin_of("{preset: aws-p5, network: {plugin: none}}") == "none");
  CHECK(plugin_of("{preset: aws-p5, network: {kind: roce}}") == "none");
  CHECK(plugin_of("aws-p5", "{env: {NCCL_NET: Socket}}") == "none");
  CHECK(plugin_of("gcp-a3-mega", "{env: {NCCL_NET_PLUGIN: none}}") == "none");
  expect_input_error([] { plugin_of("{preset: aws-p5, network: {plugin: gcp-tcpx}}"); },
                     {"plugin", "aws-p5en"});
}

TEST_CASE("every plugin can be planned with, and its values raise no warning") {
  for (const Value& plugin : builtin_plugins().entries()) {
    CAPTURE(plugin.key());
    const Planned planned(fmt::format("{{preset: hgx-h100, nodes: 4, network: {{kind: {}, plugin: {}}}}}",
                                      plugin.at("network").as_text(), plugin.key()));
    CHECK(planned.warnings.messages().empty());
    CHECK(planned.plan.settings().given.empty());
    CHECK(planned.plan.choose({Collective::all_reduce, 1_MiB}).channels > 0);
  }
}

TEST_CASE("AWS's defaults yield to the user's, and came with particular releases") {
  const auto buffer = [](const std::string& network, const std::string& nccl) {
    return Planned("{preset: aws-p4d, nodes: 2, network: " + network + "}", nccl).plan.settings().buffer;
  };
  CHECK(buffer("{}", "{}") == 8_MiB);
  CHECK(buffer("{}", "{env: {NCCL_BUFFSIZE: 2097152}}") == 2_MiB);
  CHECK_FALSE(buffer("{}", "{version: 2.26.2}"));
  CHECK(buffer("{plugin_version: 1.16.0}", "{version: 2.26.2}") == 8_MiB);
  CHECK_FALSE(buffer("{plugin_version: 1.9}", "{}"));
  CHECK(Planned("{preset: aws-p4d, nodes: 2}").pick(Collective::all_reduce, 1_KiB) == "Tree/Simple");
  CHECK(Planned("{preset: aws-p5, nodes: 2}", "{version: 2.18.3}").plan.nvls_channels() == 0);
  CHECK(Planned("{preset: aws-p5, nodes: 2}", "{version: 2.18.5}").plan.nvls_channels() > 0);
}

TEST_CASE("NCCL's estimates count the latency that the plugin states") {
  const auto estimate = [](const std::string& plugin) {
    const Planned planned("{preset: aws-p5, nodes: 2, network: {plugin: " + plugin + "}}",
                          "{env: {NCCL_ALGO: Tree, NCCL_PROTO: LL}}");
    return planned.plan.candidates({Collective::all_reduce, 8_B}).front().estimate.us();
  };
  // Up one level of the tree and down again.
  CHECK(estimate("aws-p5") - estimate("none") == doctest::Approx(2 * 75));
  CHECK(estimate("aws-p5en") - estimate("none") == doctest::Approx(2 * 35));
}

TEST_CASE("AWS's tuner picks by its regions from three nodes") {
  const Planned p5("{preset: aws-p5, nodes: 16}");
  CHECK(p5.pick(Collective::all_reduce, 8_B) == "Tree/LL128");
  CHECK(p5.pick(Collective::all_reduce, 288_MiB) == "Tree/LL128");  // a corner
  CHECK(p5.pick(Collective::all_reduce, 289_MiB) == "Ring/LL128");
  CHECK(p5.pick(Collective::all_reduce, 4_GiB) == "NVLSTree/Simple");
  CHECK(p5.pick(Collective::all_reduce, 8_GiB) == "Ring/Simple");
  CHECK(p5.plan.choose({Collective::all_reduce, 1_GiB}).chooser == Chooser::vendor_tuner);
  CHECK(p5.plan.choose({Collective::all_gather, 1_GiB}).chooser == Chooser::nccl);
  CHECK(Planned("{preset: aws-p5, nodes: 32}", "{}", 1).pick(Collective::all_reduce, 8_MiB) == "Ring/LL128");
  CHECK(
      Planned("{preset: aws-p5, nodes: 4}", "{env: {NCCL_ALGO: Ring}}").pick(Collective::all_reduce, 1_GiB) ==
      "Ring/LL128");
  CHECK(Planned("{preset: aws-p5, nodes: 2}").plan.tuner() == Chooser::nccl);
  CHECK(Planned("{preset: aws-p5, nodes: 4}", "{}", 4).plan.tuner() == Chooser::nccl);
}

TEST_CASE("AWS's tuner sets the channels of some calls on p6-b200") {
  // Over 8 nodes PAT gets one channel up to 8 x 64 KiB, and two up to twice that.
  const Planned lone(on_efa("hgx-b200", 8), "{}", 1);
  CHECK(lone.plan.choose({Collective::all_gather, 512_KiB}).channels == 1);
  CHECK(lone.plan.choose({Collective::all_gather, 1_MiB}).channels == 2);
  CHECK(Planned(on_efa("hgx-b200", 8)).plan.choose({Collective::all_reduce, 8_MiB}).channels == 16);
}

TEST_CASE("NCCL_TUNER_PLUGIN acts as in each release") {
  const auto tuner = [](const std::string& version, const std::string& env) {
    return Planned("{preset: aws-p5, nodes: 4}", "{version: " + version + ", env: {" + env + "}}")
        .plan.tuner();
  };
  CHECK(tuner("2.28.9", "NCCL_TUNER_PLUGIN: none") == Chooser::nccl);
  CHECK(tuner("2.27.7", "NCCL_TUNER_PLUGIN: none") == Chooser::vendor_tuner);
  CHECK(tuner("2.23.4", "") == Chooser::nccl);
  CHECK(tuner("2.23.4", "NCCL_TUNER_PLUGIN: /opt/lib/libnccl-ofi-tuner.so") == Chooser::vendor_tuner);
  CHECK(tuner("2.21.5", "NCCL_TUNER_PLUGIN: libnccl-ofi-tuner.so, NCCL_ALGO: Tree") == Chooser::nccl);
  // AWS's plugin names itself as the tuner on every instance, so logs show that.
  CHECK(Planned("{preset: aws-p4d, nodes: 4}", "{env: {NCCL_TUNER_PLUGIN: libnccl-net.so}}").plan.tuner() ==
        Chooser::nccl);
}

TEST_CASE("TCPX carries only Simple, and has no PAT") {
  const std::string high = "{preset: gcp-a3-high, nodes: 8}";
  CHECK(Planned(high).pick(Collective::broadcast, 64_B) == "Ring/Simple");
  CHECK(Planned(high, "{}", 1).pick(Collective::reduce_scatter, 64_KiB) == "Ring/Simple");
  CHECK(Planned(high, "{env: {NCCL_NET: Socket, NCCL_PROTO: Simple}}", 1)
            .pick(Collective::reduce_scatter, 64_KiB) == "PAT/Simple");
  CHECK(Planned("gcp-a3-high").pick(Collective::all_reduce, 64_B) == "Ring/LL");
  expect_input_error([&] { Planned(high, "{env: {NCCL_PROTO: ^LL128}}").pick(Collective::all_reduce, 64_B); },
                     {"NCCL_PROTO", "the job fails"});
}

TEST_CASE("a job that departs from what TCPXO enforces is refused") {
  const std::string nccl = "{env: {NCCL_MIN_NCHANNELS: 8}}";
  expect_input_error([&] { plugin_of("{preset: gcp-a3-mega, nodes: 3}", nccl); },
                     {"NCCL_MIN_NCHANNELS", "checker"});
  CHECK(plugin_of("{preset: gcp-a3-mega, nodes: 3, network: {plugin: none}}", nccl) == "none");
  const Planned kept("{preset: gcp-a3-mega, nodes: 3}", "{env: {NCCL_MIN_NCHANNELS: 4, NCCL_PROTO: Simple}}");
  CHECK(kept.plan.settings().buffer == 8_MiB);
  CHECK(kept.pick(Collective::all_gather, 1_KiB) == "Ring/Simple");
}

TEST_CASE("NCCL_IB_DISABLE leaves a libfabric plugin on") {
  for (const std::string kind : {"efa", "slingshot"}) {
    const Planned planned("{preset: hgx-a100, nodes: 2, network: {kind: " + kind + "}}",
                          "{env: {NCCL_IB_DISABLE: 1}}");
    CHECK(planned.plan.network_kind() == planned.cluster.network.kind);
    CHECK(mentions(planned.warnings, "NCCL_IB_DISABLE: has no effect"));
  }
}

}  // namespace
}  // namespace collsim
