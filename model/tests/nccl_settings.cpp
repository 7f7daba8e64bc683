#include <doctest/doctest.h>

#include "model/tests/nccl_fixture.hpp"

namespace collsim {
namespace {

using doctest::Contains;

Settings settings_of(const std::string& yaml, Warnings& warnings) {
  return read_settings(parse_yaml(yaml, "test.yaml", "nccl"), warnings);
}

TEST_CASE("versions parse in every usual spelling") {
  CHECK(parse_version("2.27.3") == Version{2, 27, 3});
  CHECK(parse_version("v2.27.3-1") == Version{2, 27, 3});
  CHECK(parse_version("2.28.9+cuda13.0") == Version{2, 28, 9});
  CHECK(parse_version("22809") == Version{2, 28, 9});
  CHECK(parse_version("2708") == Version{2, 7, 8});
  CHECK(parse_version("2.21") == Version{2, 21, last_patch});
  for (const char* bad : {"", "latest", "2", "2.x", "2..1", "2.1.2.3", "-2.27"}) CHECK(!parse_version(bad));
}

TEST_CASE("an unknown release takes the rules of the nearest, with a warning") {
  Warnings warnings;
  CHECK(settings_of("{version: 2.20}", warnings).release.version.minor == 20);
  CHECK(settings_of("", warnings).release.version == newest_version);
  CHECK(warnings.messages().empty());
  CHECK(settings_of("{version: 2.9.9}", warnings).release.version.minor == 12);
  CHECK(settings_of("{version: 2.15.5}", warnings).release.version.minor == 16);
  CHECK(settings_of("{version: 3.0}", warnings).release.version == newest_version);
  CHECK(warnings.messages().size() == 3);
  CHECK_THROWS_WITH_AS(settings_of("{version: new}", warnings), Contains("nccl.version"), InputError);
}

TEST_CASE("integers are read as NCCL reads them") {
  Warnings warnings;
  CHECK(settings_of("{env: {NCCL_BUFFSIZE: 0x800000}}", warnings).buffer == 8_MiB);
  CHECK(!settings_of("{env: {NCCL_NET_GDR_READ: -2}}", warnings).gdr_read);
  CHECK(settings_of("{env: {NCCL_NET_GDR_LEVEL: 2}}", warnings).gdr_level == PathType::pxb);
  CHECK(warnings.messages().empty());
  CHECK(settings_of("{env: {NCCL_P2P_LL_THRESHOLD: 4M}}", warnings).p2p_ll_threshold == 4_B);
  CHECK(mentions(warnings, "as 4"));
  CHECK(!settings_of("{env: {NCCL_P2P_DISABLE: true}}", warnings).p2p_disable);
  CHECK(mentions(warnings, "keeps its default"));
  CHECK(settings_of("{env: {NCCL_NTHREADS: 100}}", warnings).threads == 512);
  // No call can run in a buffer of four bytes.
  CHECK_THROWS_WITH_AS(settings_of("{env: {NCCL_BUFFSIZE: 4M}}", warnings), Contains("write 4194304"),
                       InputError);
}

TEST_CASE("no variable is ignored in silence") {
  Warnings warnings;
  const Settings settings = settings_of(
      "{version: 2.21.5, env: {NCCL_ALGOS: Ring, NCCL_DEBUG: INFO, NCCL_PAT_ENABLE: 0, NCCL_TUNER_PLUGIN: "
      "x.so, "
      "NCCL_P2P_LEVEL: nvl}}",
      warnings);
  CHECK(mentions(warnings, "did you mean NCCL_ALGO?"));
  CHECK(mentions(warnings, "NCCL_DEBUG: does not change"));
  CHECK(mentions(warnings, "came with NCCL 2.23"));
  CHECK(mentions(warnings, "tuner plugin"));
  CHECK(mentions(warnings, "in capitals"));
  CHECK(settings.pat_enable);
}

TEST_CASE("lists can differ by collective from 2.24") {
  Warnings warnings;
  const Settings settings =
      settings_of("{env: {NCCL_ALGO: 'ring;allreduce:tree,nvls', NCCL_PROTO: 'allgather:^LL128'}}", warnings);
  CHECK(settings.algorithms[0].has(Algorithm::nvls));
  CHECK(!settings.algorithms[0].has(Algorithm::ring));
  CHECK(settings.algorithms[1].has(Algorithm::ring));
  CHECK(!settings.protocols[1].has(Protocol::ll128));
  CHECK(!settings.protocols[0].listed);
  CHECK_THROWS_WITH_AS(settings_of("{env: {NCCL_ALGO: Rign}}", warnings), Contains("Ring"), InputError);
  CHECK_THROWS_AS(settings_of("{env: {NCCL_ALGO: 'ring;tree'}}", warnings), InputError);
  CHECK(settings_of("{version: 2.23, env: {NCCL_ALGO: 'Rign,Tree'}}", warnings)
            .algorithms[0]
            .has(Algorithm::tree));
  CHECK(mentions(warnings, "ignores"));
}

}  // namespace
}  // namespace collsim
