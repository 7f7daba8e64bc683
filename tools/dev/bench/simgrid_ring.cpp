// The benchmark's peer: a ring all-reduce in SimGrid, on nodes of eight GPUs with an NVSwitch and a NIC each.
// Usage: simgrid_ring NODES CHANNELS BYTES. Prints the transfers, the seconds that they took to simulate, and
// the simulated time in microseconds.

#include <simgrid/s4u.hpp>

#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

namespace {

namespace s4u = simgrid::s4u;

constexpr int gpus_per_node = 8;
constexpr double nvlink_bytes_per_second = 370e9;
constexpr double nic_bytes_per_second = 49e9;
constexpr double link_latency_seconds = 1e-6;

/// Channel c enters a node at GPU c and leaves it from the GPU before that, so that each uses its own NIC.
int next_in_ring(int rank, int channel, int ranks) {
  const int first = rank - rank % gpus_per_node;
  const int following = (rank + 1) % gpus_per_node;
  return (following == channel % gpus_per_node ? (first + gpus_per_node) % ranks : first) + following;
}

std::vector<s4u::Host*> build_cluster(int ranks) {
  struct Links {
    const s4u::Link *nvlink_out, *nvlink_in, *nic_out, *nic_in;
  };
  s4u::NetZone* zone = s4u::create_full_zone("cluster");
  std::vector<s4u::Host*> gpus;
  std::vector<Links> links;
  for (int rank = 0; rank < ranks; ++rank) {
    const std::string name = "gpu" + std::to_string(rank);
    const auto link = [&](const char* suffix, double rate) {
      return zone->create_link(name + suffix, rate)->set_latency(link_latency_seconds)->seal();
    };
    gpus.push_back(zone->create_host(name, 1e9)->seal());
    links.push_back({link("-nvlink-out", nvlink_bytes_per_second),
                     link("-nvlink-in", nvlink_bytes_per_second), link("-nic-out", nic_bytes_per_second),
                     link("-nic-in", nic_bytes_per_second)});
  }
  const auto route = [&](int from, int to, const s4u::Link* out, const s4u::Link* in) {
    zone->add_route(gpus[from]->get_netpoint(), gpus[to]->get_netpoint(), nullptr, nullptr,
                    {s4u::LinkInRoute(out), s4u::LinkInRoute(in)}, false);
  };
  for (int rank = 0; rank < ranks; ++rank) {
    const int near = next_in_ring(rank, rank, ranks);
    const int far = next_in_ring(rank, rank + 1, ranks);
    route(rank, near, links[rank].nvlink_out, links[near].nvlink_in);
    if (far != near) route(rank, far, links[rank].nic_out, links[far].nic_in);
  }
  zone->seal();
  return gpus;
}

s4u::Mailbox* inbox(int rank, int channel) {
  return s4u::Mailbox::by_name(std::to_string(rank) + "/" + std::to_string(channel));
}

}  // namespace

int main(int argc, char** argv) {
  s4u::Engine engine(&argc, argv);
  if (argc != 4) {
    std::cerr << "usage: simgrid_ring NODES CHANNELS BYTES\n";
    return 2;
  }
  s4u::Engine::set_config("network/model:CM02");
  s4u::Engine::set_config("network/crosstraffic:0");
  const int ranks = std::stoi(argv[1]) * gpus_per_node;
  const int channels = std::stoi(argv[2]);
  const std::uint64_t chunk = std::stoull(argv[3]) / channels / ranks;
  const std::vector<s4u::Host*> gpus = build_cluster(ranks);

  std::int64_t transfers = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    for (int channel = 0; channel < channels; ++channel) {
      s4u::Actor::create("lane", gpus[rank], [=, &transfers] {
        s4u::Mailbox* own = inbox(rank, channel);
        s4u::Mailbox* next = inbox(next_in_ring(rank, channel, ranks), channel);
        for (int step = 0; step < 2 * (ranks - 1); ++step) {
          const s4u::CommPtr sent = next->put_async(&transfers, chunk);
          own->get<std::int64_t>();
          sent->wait();
          ++transfers;
        }
      });
    }
  }
  const auto start = std::chrono::steady_clock::now();
  engine.run();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::cout << transfers << ' ' << elapsed.count() << ' ' << s4u::Engine::get_clock() * 1e6 << '\n';
}
