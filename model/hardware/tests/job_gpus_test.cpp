#include "model/hardware/job_gpus.hpp"

#include <doctest/doctest.h>

#include "model/base/tests/expect_error.hpp"
#include "model/hardware/tests/topology_fixtures.hpp"

namespace collsim::topology_test {
namespace {

using GpuNames = std::vector<std::string>;

GpuNames gpus_by_rank(const Cluster& cluster, const std::string& job) {
  GpuNames found;
  for (const Allocation& allocation : allocate(cluster, read_job(parse_yaml(job, "test"), cluster))) {
    for (const DeviceId gpu : allocation.gpus)
      found.push_back(cluster.machine_at(allocation.machine).devices[gpu].name);
  }
  return found;
}

TEST_CASE("job.gpus gives the ranks of each node or tray in its own order") {
  CHECK(gpus_by_rank(Read("hgx-h100").cluster, "gpus: [6, 1-2]") == GpuNames{"gpu6", "gpu1", "gpu2"});
  CHECK(gpus_by_rank(Read("{preset: gb200-nvl72, nodes: 3}").cluster, "{gpus: [3, 1], placement: [2, 0]}") ==
        GpuNames{"host2/gpu3", "host2/gpu1", "host0/gpu3", "host0/gpu1"});
  const Read mixed("{preset: hgx-h100, nodes: 1, node_types: [{count: 1, preset: hgx-h100-4}]}");
  CHECK(gpus_by_rank(mixed.cluster, "gpus: [3, 0]") == GpuNames{"gpu3", "gpu0", "gpu3", "gpu0"});
  CHECK(gpus_by_rank(mixed.cluster, "{gpus: [7], nodes: 1}") == GpuNames{"gpu7"});
}

TEST_CASE("CUDA_VISIBLE_DEVICES names the GPUs where it can, and otherwise says why not") {
  const Read read("hgx-h100-4");
  std::string said;
  const auto gpus = [&](const std::string& visible, const std::string& job = "{}") {
    Warnings warnings;
    const Value section = with_visible_gpus(parse_yaml(job, "test"), {Value::Kind::scalar, {}, visible},
                                            read.cluster, warnings);
    said = warnings.messages().empty() ? "" : warnings.messages().front();
    return read_job(section, read.cluster).gpus;
  };
  CHECK(gpus("3,1") == std::vector{3, 1});
  CHECK(gpus("3, 1, 0", "gpus_per_node: 2") == std::vector{3, 1});
  CHECK(gpus("3,1", "gpus: [3, 1]") == std::vector{3, 1});
  CHECK(said.empty());
  CHECK(gpus("3,1", "gpus: [0]") == std::vector{0});
  CHECK(mentions(said, "job.gpus is set"));
  CHECK(gpus("0", "gpus_per_node: 4").empty());
  CHECK(mentions(said, "it shows 1 GPU"));
  CHECK(gpus("2,4").empty());
  CHECK(mentions(said, "no GPU 4"));
  for (const char* text : {"GPU-8932f937", "0-3", "1,1", "-1"}) {
    CHECK(gpus(text).empty());
    CHECK(mentions(said, "not a list of different numbers"));
  }
}

}  // namespace
}  // namespace collsim::topology_test
