#include "model/base/yaml.hpp"
#include "sim/study/explain/gpu_choices.hpp"
#include "tools/cli/tests/program.hpp"

namespace collsim {
namespace {

using GpuLists = std::vector<std::vector<int>>;

double time_on_gpus(const std::string& flags, const std::string& gpus) {
  return sim_json("run -b 16M -e 16M " + flags + " --set job.gpus=" + gpus)["results"][0]["time_us"];
}

GpuLists choices_in(const std::string& scenario) {
  Warnings warnings;
  return other_gpu_choices(read_scenario(parse_yaml(scenario, "test"), warnings));
}

const std::string bridged_cards =
    "--topology pcie --set topology.gpu=a100 --set topology.gpus=4 "
    "--set topology.nvlink.pairs.0-3=12 --set topology.nvlink.pairs.1-2=12";

TEST_CASE("the choice of GPUs sets the time, and their order only what depends on ranks") {
  CHECK(time_on_gpus(bridged_cards, "[0,1]") > 2 * time_on_gpus(bridged_cards, "[0,3]"));
  CHECK(time_on_gpus(bridged_cards, "[2,1]") == doctest::Approx(time_on_gpus(bridged_cards, "[0,3]")));
  const std::string mesh = "--topology dgx1-v100 --nodes 2";
  CHECK(time_on_gpus(mesh, "[6,0,4,1]") == doctest::Approx(time_on_gpus(mesh, "[0,1,4,6]")));
  // Ranks 0 and 1 make a communicator, and so do 2 and 3.
  const std::string split = bridged_cards + " --set nccl.env.NCCL_TESTS_SPLIT=DIV2";
  CHECK(time_on_gpus(split, "[0,3,1,2]") == doctest::Approx(time_on_gpus(bridged_cards, "[0,3]")));
  CHECK(time_on_gpus(split, "[0,1,2,3]") > 2 * time_on_gpus(split, "[0,3,1,2]"));
  CHECK(mentions(sim("run -e 8 --topology hgx-h100 --set job.gpus=[5,2]").out, "x 2 GPUs [5, 2];"));
}

TEST_CASE("the shortcuts hold for chosen GPUs") {
  for (const std::string collective : {"all_reduce", "all_gather", "alltoall"}) {
    const std::string job = "--topology hgx-h100 --nodes 6 -n 2 --collective " + collective;
    CHECK(time_on_gpus(job, "[7,2]") ==
          doctest::Approx(time_on_gpus(job + " --exact", "[7,2]")).epsilon(0.02));
  }
}

TEST_CASE("a fault is in a GPU, whatever its rank") {
  const std::string fault = "--topology hgx-h100 --set faults.pcie=gpu1 --set faults.down=true";
  CHECK(time_on_gpus(fault, "[0,2]") == time_on_gpus("--topology hgx-h100", "[0,2]"));
  expect_refusal("run " + fault + " --set job.gpus=[4,5,1]", "it uses 'gpu1'");
}

TEST_CASE("a launch script's CUDA_VISIBLE_DEVICES names the GPUs") {
  const Scratch scratch;
  const std::string script = scratch.write("job.sh", "export CUDA_VISIBLE_DEVICES=3,0\n");
  const auto run = sim_json("run -b 16M -e 16M " + bridged_cards + " --nccl-file " + script);
  CHECK(run["results"][0]["time_us"] == time_on_gpus(bridged_cards, "[3,0]"));
}

TEST_CASE("a bad job.gpus is refused") {
  const std::string run = "run --topology hgx-h100-4 --set job.gpus=";
  expect_refusal(run + "[0,4]", "there is no GPU 4; a node has GPUs 0, 1, 2, 3");
  expect_refusal(run + "[1,1]", "GPU 1 is listed twice");
  expect_refusal(run + "2", "job.gpus_per_node takes a count");
  expect_refusal(run + "[gpu1]", "a list of numbers");
  expect_refusal(run + "[0,2] --gpus-per-node 4", "2, the number of GPUs that job.gpus lists");
  expect_refusal(run + "[0,1,2] -g 2", "divides");
}

TEST_CASE("each kind of choice of GPUs is tried once") {
  const std::string server =
      "topology: {gpu: l40s, numa_nodes: [{devices: [{switch: [gpu, gpu]}, {switch: [gpu, gpu]}]}, "
      "{devices: [{switch: [gpu, gpu]}, {switch: [gpu, gpu]}]}]}\n";
  // Two GPUs share a switch, a socket or neither.
  CHECK(choices_in(server + "job: {gpus_per_node: 2}") == GpuLists{{0, 2}, {0, 4}});
  CHECK(choices_in(server + "job: {gpus: [7, 3]}") == GpuLists{{0, 1}, {0, 2}});
  // Four split 4 + 0 or 3 + 1 in one way each, and 2 + 2 in three.
  CHECK(choices_in(server + "job: {gpus_per_node: 4}").size() == 4);
  CHECK(choices_in(server + "job: {gpus_per_node: 1}").empty());
  CHECK(choices_in(server).empty());
  // The faulty GPU, its neighbour, the rest of its socket, and the other socket.
  CHECK(choices_in(server + "job: {gpus_per_node: 1}\nfaults: {pcie: gpu0, speed: 50%}") ==
        GpuLists{{1}, {2}, {4}});
}

TEST_CASE("explain finds the bridged pair") {
  const auto changes = sim_json("explain -b 16M -e 16M --gpus-per-node 2 " + bridged_cards)["changes"];
  CHECK(changes[0]["flags"] == "--set 'job.gpus=[0,3]'");
  CHECK(changes[0]["shell"] == "export CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=0,3");
  CHECK(changes[0]["time_us"] == time_on_gpus(bridged_cards, "[0,3]"));
}

}  // namespace
}  // namespace collsim
