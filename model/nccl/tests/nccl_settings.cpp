#include <doctest/doctest.h>

#include "model/nccl/tests/nccl_fixture.hpp"
#include "model/nccl/variable_files.hpp"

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
  CHECK(settings_of("{version: 2.4.8}", warnings).release.version.minor == 7);
  CHECK(settings_of("{version: 2.15.5}", warnings).release.version.minor == 16);
  CHECK(settings_of("{version: 3.0}", warnings).release.version.minor == 32);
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
  CHECK(mentions(warnings, "reads 'true' as 0"));
  CHECK(!settings_of("{env: {NCCL_PAT_ENABLE: yes}}", warnings).pat_enable);
  CHECK(settings_of("{env: {NCCL_MAX_NCHANNELS: auto}}", warnings).max_channels == 1);
  CHECK(settings_of("{env: {NCCL_MAX_NCHANNELS: '010'}}", warnings).max_channels == 8);
  CHECK(mentions(warnings, "octal"));
  CHECK(settings_of("{env: {NCCL_NVLS_ENABLE: '99999999999999999999'}}", warnings).nvls_enable);
  CHECK(settings_of("{env: {NCCL_NTHREADS: 100}}", warnings).threads == 512);
  // No call can run in a buffer of four bytes.
  CHECK_THROWS_WITH_AS(settings_of("{env: {NCCL_BUFFSIZE: 4M}}", warnings), Contains("write 4194304"),
                       InputError);
}

TEST_CASE("some switches take only 1") {
  Warnings warnings;
  const Settings two = settings_of(
      "{env: {NCCL_P2P_DISABLE: 2, NCCL_SHM_DISABLE: 2, NCCL_PXN_DISABLE: -1, NCCL_COLLNET_ENABLE: 2, "
      "NCCL_NVB_DISABLE: 2}}",
      warnings);
  CHECK(!(two.p2p_disable || two.shm_disable || two.pxn_disable || two.collnet_enable));
  CHECK(warnings.messages().size() == 4);
  CHECK(two.nvb_disable);
  CHECK(settings_of("{env: {NCCL_P2P_DISABLE: 0x1}}", warnings).p2p_disable);
}

TEST_CASE("NCCL_MAX_CTAS wins over NCCL_MIN_CTAS, and counts below 1 are ignored") {
  const auto channels = [](const std::string& nccl) {
    const Planned planned("hgx-h100", nccl);
    return std::pair(planned.plan.channels(), planned.plan.nvls_channels());
  };
  CHECK(channels("{env: {NCCL_MIN_CTAS: 16, NCCL_MAX_CTAS: 4}}") == std::pair(4, 4));
  CHECK(channels("{env: {NCCL_MIN_NCHANNELS: 16, NCCL_MAX_CTAS: 4}}") == std::pair(16, 4));
  CHECK(channels("{env: {NCCL_MAX_CTAS: 0, NCCL_NVLS_NCHANNELS: 0}}") == channels("{}"));
  CHECK(channels("{version: 2.26, env: {NCCL_NVLS_NCHANNELS: 0}}").second == 1);
  CHECK_THROWS_WITH_AS(channels("{version: 2.24, env: {NCCL_MAX_CTAS: 0}}"), Contains("no channel"),
                       InputError);
  CHECK_THROWS_AS(channels("{version: 2.17, env: {NCCL_MIN_CTAS: 8, NCCL_MAX_CTAS: 4}}"), InputError);
}

TEST_CASE("a variable acts from its first release") {
  const auto acts = [](const std::string& name, const std::string& version) {
    Warnings warnings;
    return settings_of("{version: " + version + ", env: {" + name + ": 1024}}", warnings)
        .given.contains(name);
  };
  for (const auto& row : std::to_array<std::array<std::string, 3>>({
           {"NCCL_UNPACK_DOUBLE_NCHANNELS", "2.21.5", "2.22.3"},
           {"NCCL_NVLSTREE_MAX_CHUNKSIZE", "2.19.4", "2.20.3"},
           {"NCCL_MNNVL_ENABLE", "2.20.5", "2.21.5"},
           {"NCCL_NET_FORCE_FLUSH", "2.14.3", "2.15.1"},
           {"NCCL_ALLOC_P2P_NET_LL_BUFFERS", "2.16.2", "2.16.5"},
           {"NCCL_P2P_NVL_CHUNKSIZE", "2.15.5", "2.16.2"},
       })) {
    CAPTURE(row[0]);
    CHECK(!acts(row[0], row[1]));
    CHECK(acts(row[0], row[2]));
  }
  CHECK(acts("NCCL_NET_DISABLE_INTRA", "2.12.7"));
}

TEST_CASE("releases before 2.12 have no PXN, and spread a message in whole slots") {
  Warnings warnings;
  CHECK_FALSE(settings_of("{version: 2.11.4}", warnings).uses_pxn());
  CHECK(warnings.messages().empty());
  const auto parts = [](const std::string& version) {
    return Planned("hgx-a100", "{version: " + version + "}", 2)
        .plan.choose({Collective::sendrecv, 4_MiB})
        .shares;
  };
  CHECK(parts("2.7.8") == std::vector(2, 2_MiB));
  CHECK(parts("2.8.4") == std::vector(8, 512_KiB));
}

TEST_CASE("channels double for TCPX's unpacking from 2.22") {
  const auto channels = [](const std::string& nccl) {
    return Planned("{preset: gcp-a3-high, nodes: 2}", nccl, 2).plan.channels();
  };
  const std::string no_nvls = "env: {NCCL_NVLS_ENABLE: 0";
  const int plain = channels("{version: 2.22, " + no_nvls + ", NCCL_UNPACK_DOUBLE_NCHANNELS: 0}}");
  CHECK(channels("{version: 2.21, " + no_nvls + "}}") == plain);
  CHECK(channels("{version: 2.22, " + no_nvls + "}}") == 2 * plain);
}

TEST_CASE("GPUs with no peer-to-peer, shared memory or network have no way to each other") {
  const std::string off = "{env: {NCCL_SHM_DISABLE: 1, NCCL_NET_DISABLE_INTRA: 1";
  CHECK_NOTHROW(Planned("hgx-a100", off + "}}"));
  CHECK_THROWS_WITH_AS(Planned("hgx-a100", off + ", NCCL_P2P_DISABLE: 1}}"), Contains("no way"), InputError);
}

TEST_CASE("NCCL_IB_HCA with names that the topology lacks") {
  const auto ring_rate = [](const std::string& devices) {
    const Planned planned("{preset: hgx-h100, nodes: 2}", "{env: {NCCL_IB_HCA: '" + devices + "'}}");
    return planned.plan.ring_search().bw_inter * planned.plan.ring_search().channels;
  };
  CHECK(ring_rate("=mlx5_0:1,mlx5_3:1") == ring_rate("net0,net4"));
  CHECK(ring_rate("mlx5") == ring_rate("net"));
  CHECK(ring_rate("^mlx5_2") == ring_rate("net"));
  CHECK(ring_rate("net0,net4") < ring_rate("net"));

  const std::string named =
      "{gpu: a100, nodes: 2, network: {kind: infiniband, speed: 200Gb/s}, numa_nodes: [{devices: [gpu, {nic, "
      "name: mlx5_0}]}]}";
  CHECK(Planned(named, "{env: {NCCL_IB_HCA: mlx5}}").plan.network_kind() == NetworkKind::infiniband);
  CHECK(Planned(named, "{env: {NCCL_IB_HCA: ibp}}").plan.network_kind() == NetworkKind::tcp);
}

TEST_CASE("a real variable is not taken for a slip") {
  for (const std::string name :
       {"NCCL_SYM_KERNEL", "NCCL_GIN_ENABLE", "NCCL_RMA_DISABLE", "NCCL_SYM_NEXT_YEAR", "NCCL_MNNVL_UUID",
        "NCCL_DMABUF_ENABLE", "NCCL_IB_FIFO_TC", "OFI_NCCL_PROTOCOL", "NCCL_FASTRAK_USE_SNAP"}) {
    Warnings warnings;
    settings_of("{env: {" + name + ": 1}}", warnings);
    CHECK(mentions(warnings, name + ": is not modelled"));
    CHECK_MESSAGE(!mentions(warnings, "did you mean"), name);
  }
  Warnings warnings;
  settings_of("{env: {NCCL_DMABUF_ENABLED: 1, NCCL_FASTRAK_NUM_FLOW: 2}}", warnings);
  CHECK(mentions(warnings, "did you mean NCCL_DMABUF_ENABLE?"));
  CHECK(mentions(warnings, "did you mean NCCL_FASTRAK_NUM_FLOWS?"));
}

TEST_CASE("nccl.conf is read as NCCL reads it") {
  Warnings warnings;
  const Value env = read_nccl_conf(R"(# NCCL_NET=Socket
export NCCL_ALGO=Tree
NCCL_PROTO="LL"
NCCL_MAX_NCHANNELS=4 # few
NCCL_IB_HCA=mlx5_0 # ours
  NCCL_CROSS_NIC=1
NCCL_MAX_NCHANNELS=8
PATH=/bin
)",
                                   "nccl.conf", warnings);
  CHECK(env.entries().size() == 3);
  CHECK(env.at("NCCL_PROTO").as_text() == "\"LL\"");
  CHECK(env.at("NCCL_MAX_NCHANNELS").as_text() == "4");
  CHECK(env.at("NCCL_IB_HCA").as_text() == "mlx5_0 # ours");
  CHECK(warnings.messages().size() == 6);
  CHECK(mentions(warnings, "nccl.conf:2: NCCL skips this line"));
  CHECK(mentions(warnings, "nccl.conf:3: NCCL_PROTO: NCCL keeps the quotes"));
  CHECK(mentions(warnings, "nccl.conf:5: NCCL_IB_HCA: nccl.conf knows no comment"));
  CHECK(mentions(warnings, "nccl.conf:6: this does not set NCCL_CROSS_NIC"));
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
  CHECK(settings.tuner_library == "x.so");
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
  CHECK_THROWS_WITH_AS(settings_of("{env: {NCCL_ALGO: 'ring, tree'}}", warnings), Contains("no spaces"),
                       InputError);
  CHECK(settings_of("{version: 2.23, env: {NCCL_ALGO: 'Rign,Tree'}}", warnings)
            .algorithms[0]
            .has(Algorithm::tree));
  CHECK(mentions(warnings, "ignores"));
}

}  // namespace
}  // namespace collsim
