#include <fmt/core.h>

#include "model/base/tests/expect_error.hpp"
#include "sim/experiment/tests/case.hpp"
#include "sim/reduce/least_gain.hpp"

namespace collsim {
namespace {

/// One GPU a node, beside a NIC that is never the limit, and a thread that copies 2 GB/s each way for nothing
/// else.
const std::string ethernet = R"(
topology:
  {gpu: h100, pcie: gen5 x16, nodes: 2, cpu: {model: sapphire-rapids, cores: 32},
   numa_nodes: [{devices: [gpu, nic]}, {devices: [nic]}], network: {kind: tcp, speed: 400Gb/s}}
job: {bindings: [{nic: 0}]}
collective: transfer
sizes: 256MiB
costs: {network: {tcp: {send_rate: 2GB/s, receive_rate: 2GB/s, packet: 0us, task: 0us, request: 0us, wake_up: 0us, sibling: 0, streaming: 0, far_numa: 0.25}}}
)";

std::string layout(int channels, int threads, int sockets) {
  return fmt::format(
      "{{transfer: {{channels: {}}}, nccl: {{env: {{NCCL_SOCKET_NTHREADS: {}, NCCL_NSOCKS_PERTHREAD: "
      "{}}}}}}}",
      channels, threads, sockets);
}

void check_refused(std::initializer_list<std::string> layers, std::initializer_list<std::string_view> parts) {
  expect_input_error([&] { Case(layers).run(); }, parts);
}

void check_rate(const Case& scenario, double gigabytes, Limit limit) {
  CHECK(scenario.scenario.calls[0].size.real() / scenario.us() / 1e3 == about(gigabytes, 0.02).scale(0));
  CHECK(name(scenario.bottleneck()) == name(limit));
}

TEST_CASE("channels alone gain nothing without socket threads") {
  check_rate(Case{ethernet, layout(1, 0, 1)}, 2, Limit::proxy_thread);
  check_rate(Case{ethernet, layout(8, 0, 1)}, 2, Limit::proxy_thread);
}

TEST_CASE("sockets on one thread help only under a cap on each flow") {
  check_rate(Case{ethernet, layout(1, 1, 1)}, 2, Limit::socket_thread);
  check_rate(Case{ethernet, layout(1, 1, 8)}, 2, Limit::socket_thread);
  const std::string capped = "topology: {network: {flow_cap: 2Gb/s}}";
  check_rate(Case{ethernet, capped, layout(1, 1, 1)}, 0.25, Limit::tcp_flow);
  check_rate(Case{ethernet, capped, layout(1, 1, 4)}, 1, Limit::tcp_flow);
}

TEST_CASE("a thread's rate follows its CPU and the MTU") {
  check_rate(Case{ethernet, layout(1, 1, 1), "topology: {cpu: {model: skylake}}"}, 2 * 0.7,
             Limit::socket_thread);
  // Half a nanosecond a byte, and 0.724 us for each segment of 1448 or 8948 B.
  const std::string packets = "costs: {network: {tcp: {packet: 0.724us}}}";
  check_rate(Case{ethernet, layout(1, 1, 1), packets}, 1, Limit::socket_thread);
  check_rate(Case{ethernet, layout(1, 1, 1), packets, "topology: {network: {mtu: 9000}}"}, 1.72,
             Limit::socket_thread);
}

TEST_CASE("over socket threads, Tree gains nothing on Ring at a large size") {
  // Real NCCL's Tree took 1.12 to 1.24 times as long at 64 MiB, with 2 to 16 channels on two ranks.
  for (const int channels : {2, 4, 8, 16}) {
    const auto us = [&](const char* algorithm) {
      return Case{
          fmt::format(
              "{{topology: {{preset: h100-loopback, nodes: 2}}, sizes: 64MiB, nccl: {{env: {{NCCL_ALGO: {0}, "
              "NCCL_MIN_NCHANNELS: {1}, NCCL_MAX_NCHANNELS: {1}, NCCL_SOCKET_NTHREADS: 1}}}}}}",
              algorithm, channels)}
          .us();
    };
    CAPTURE(channels);
    CHECK(us("Tree") * least_gain > us("Ring"));
  }
}

TEST_CASE("a second channel with its own thread helps") {
  check_rate(Case{ethernet, layout(2, 1, 1)}, 4, Limit::socket_thread);
}

TEST_CASE("a request of 128 KiB can use two sockets and no more") {
  const Case eight{ethernet, layout(1, 8, 1), "transfer: {chunk: 128KiB}"};
  CHECK(eight.us() == about((256_MiB).real() / 4e3, 0.05));
}

TEST_CASE("more spinning threads than cores hurt") {
  const std::string two_cores = "job: {cores_per_rank: 2}";
  check_rate(Case{ethernet, two_cores, layout(1, 1, 1)}, 2, Limit::socket_thread);
  const Case oversubscribed{ethernet, two_cores, layout(1, 8, 1)};
  CHECK(oversubscribed.us() > 2 * Case{ethernet, two_cores, layout(1, 1, 1)}.us());
  CHECK(oversubscribed.bottleneck() == Limit::cpu_cores);
  CHECK(oversubscribed.warns("more channels"));
  const Case unbound{ethernet, two_cores, layout(1, 8, 1), "nccl: {env: {NCCL_IGNORE_CPU_AFFINITY: 1}}"};
  CHECK(unbound.us() < oversubscribed.us() / 8);
}

TEST_CASE("threads past the cores add nothing") {
  // 4 cores at half speed copy 4 GB/s, of which the proxy's turns take a fifth.
  const std::string four_cores = "{job: {cores_per_rank: 4}, costs: {network: {tcp: {sibling: 1}}}}";
  for (const int channels : {4, 16})
    check_rate(Case{ethernet, four_cores, layout(channels, 1, 1)}, 3.2, Limit::cpu_cores);
}

TEST_CASE("requests that overlap hide a thread's wake-up") {
  // 512 KiB take 262 us to copy, and as long again to wake up for.
  const std::string own = "{job: {executor: threads}, costs: {network: {tcp: {wake_up: 262us}}}}";
  check_rate(Case{ethernet, own, layout(1, 1, 1)}, 1, Limit::socket_thread);
  check_rate(Case{ethernet, own, layout(1, 1, 1), "job: {overlap_requests: true}"}, 2, Limit::socket_thread);
  check_refused({ethernet, "job: {overlap_requests: true}"}, {"job.overlap_requests", "threads"});
}

TEST_CASE("our own code has neither the costs nor a prediction for what it cannot run") {
  const std::string own = "{topology: hgx-h100, job: {executor: kernels}, sizes: 1MiB}";
  check_refused({own, "nccl: {env: {NCCL_PROTO: LL128}}"}, {"job.executor", "LL128"});
  check_refused({own, "nccl: {env: {NCCL_ALGO: NVLS}}"}, {"job.executor", "NVLS"});
  check_refused({own, "costs: {own: {kernels: {ll128: {hop: 1us}}}}"}, {"ll128", "unknown key"});
}

TEST_CASE("a far NUMA node costs") {
  check_rate(Case{ethernet, layout(1, 1, 1), "job: {bindings: [{nic: 1}]}"}, 2 / 1.25, Limit::socket_thread);
  check_rate(Case{ethernet, layout(1, 1, 1), "job: {bindings: [{nic: 0, numa_node: 1}]}"}, 2 / 1.25,
             Limit::socket_thread);
}

TEST_CASE("a flow is bounded by its window and by loss, and a NIC by framing") {
  // 100 kB a millisecond; 1.22 x 1448 B / (100 us x sqrt(1%)); 1448 of 1538 B at 0.99 of 1.25 GB/s.
  check_rate(Case{ethernet, layout(1, 1, 1), "topology: {network: {window: 100kB, rtt: 1ms}}"}, 0.1,
             Limit::window);
  check_rate(Case{ethernet, layout(1, 1, 1), "topology: {network: {loss: 0.01, rtt: 100us}}"}, 0.1767,
             Limit::tcp_flow);
  check_rate(Case{ethernet, layout(2, 1, 1), "topology: {network: {speed: 10Gb/s}}"}, 1.165, Limit::nic);
}

const std::string tcpx =
    "{topology: {preset: gcp-a3-high, nodes: 2}, job: {gpus_per_node: 1}, collective: transfer, sizes: "
    "64MiB}";

TEST_CASE("a serial cost of 175 us a request hides TCPX's layout") {
  // 512 KiB in 175 us and the proxy's own 4.6 us.
  for (const std::string& shape : {layout(1, 1, 4), layout(4, 1, 1), layout(2, 1, 2)}) {
    check_rate(Case{tcpx, shape, "transfer: {serial_cost: 175us}"}, 2.92, Limit::proxy_thread);
  }
  CHECK(Case{tcpx, layout(4, 1, 1)}.us() < 0.6 * Case{tcpx, layout(1, 1, 4)}.us());
}

TEST_CASE("two GPUs share a NIC") {
  const Case shared{tcpx, layout(4, 1, 2), "job: {gpus_per_node: 2}"};
  CHECK(shared.us() == about(2 * Case{tcpx, layout(4, 1, 2)}.us(), 0.08));
  CHECK(shared.bottleneck() == Limit::nic);
}

TEST_CASE("TCPX frees a slot on the acknowledgement, and Socket on the copy") {
  // With one slot, TCPX moves a request each round trip of 2 ms. Socket's receiver takes 262 us to
  // fill the slot and 48 to empty it over PCIe.
  const std::string narrow = "{transfer: {window: 1}, topology: {network: {rtt: 2ms, window: 1GiB}}}";
  CHECK(Case{tcpx, layout(1, 1, 4), narrow}.bottleneck() == Limit::window);
  CHECK(Case{tcpx, layout(1, 1, 4), narrow}.us() == about(128 * 2000, 0.08));
  check_rate(Case{ethernet, layout(1, 1, 1), narrow}, 1.69, Limit::socket_thread);
}

TEST_CASE("TCPXO ignores both socket variables") {
  const std::string mega = "{topology: {preset: gcp-a3-mega, nodes: 2}, sizes: 64MiB}";
  const Case with{mega, "nccl: {env: {NCCL_SOCKET_NTHREADS: 4, NCCL_NSOCKS_PERTHREAD: 2}}"};
  CHECK(with.us() == Case{mega}.us());
  CHECK(with.warns("NCCL_SOCKET_NTHREADS: has no effect"));
  CHECK(with.warns("NCCL_NSOCKS_PERTHREAD: has no effect"));
}

TEST_CASE("each transport's defaults and clamps apply") {
  const auto in_force = [](const Case& scenario) {
    const SocketPlan& plan = scenario.system.plan().sockets().value();
    return fmt::format("{}x{}", plan.threads, plan.sockets_per_thread);
  };
  CHECK(in_force(Case{ethernet}) == "0x1");
  CHECK(in_force(Case{ethernet, "topology: {network: {vendor: amazon}}"}) == "2x8");
  CHECK(in_force(Case{ethernet, "topology: {network: {vendor: google}}"}) == "4x1");
  CHECK(in_force(Case{ethernet, layout(1, 20, 8)}) == "16x4");
  CHECK(Case{ethernet, "nccl: {env: {NCCL_NSOCKS_PERTHREAD: 4}}"}.warns("no effect without socket threads"));
  CHECK(in_force(Case{tcpx}) == "1x1");
  CHECK(in_force(Case{tcpx, layout(1, 4, 4)}) == "4x2");
  CHECK(in_force(Case{tcpx, layout(1, 1, 9)}) == "1x1");
  CHECK(Case{tcpx, layout(1, 4, 4)}.warns("limit of 8"));
  check_refused({tcpx, layout(1, 9, 1)}, {"NCCL_SOCKET_NTHREADS", "no data socket"});
  check_refused({tcpx, "transfer: {window: 17}"}, {"transfer.window", "16"});
}

TEST_CASE("connections are counted for each GPU and NIC") {
  // Eight channels leave a node through four NICs, from one GPU beside each.
  const Case ring{"{topology: {preset: gcp-a3-high, nodes: 2}, nccl: {env: {NCCL_MAX_NCHANNELS: 8}}}"};
  const ConnectionCounts counts = count_connections(ring.system.plan(), {});
  CHECK(counts.per_machine == 8);
  CHECK(counts.per_nic == 2);
  CHECK(counts.per_gpu == 2);
}

}  // namespace
}  // namespace collsim
