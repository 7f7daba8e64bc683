// How one call is spread over channels and cut into chunks (enqueue.cc, transport/nvls.cc).

#include "model/nccl/work.hpp"

#include <algorithm>

#include "model/nccl/bits.hpp"
#include "model/nccl/rails.hpp"
#include "model/nccl/tuning.hpp"

namespace collsim::inline nccl {
namespace {

constexpr int warp = 32;
constexpr int whole_block = 640;

Bytes grain(Protocol protocol) {
  return protocol == Protocol::ll ? 16_B : protocol == Protocol::ll128 ? 1920_B : 512_B;
}

int most_threads(const Communicator& comm, Algorithm algorithm, Protocol protocol) {
  if (algorithm != Algorithm::ring && algorithm != Algorithm::tree) return whole_block;
  if (protocol == Protocol::ll128) return comm.settings.ll128_threads.value_or(whole_block);
  const SearchResult& ring = comm.agreed.ring;
  const bool slow_ring = algorithm == Algorithm::ring && protocol == Protocol::simple &&
                         ring.bw_intra * ring.channels <= 12_GBps;
  return comm.settings.threads.value_or(slow_ring ? 256 : 512);
}

/// A call gets one more channel for each so many bytes.
Bytes bytes_per_channel(const Communicator& comm, Algorithm algorithm, Protocol protocol) {
  const bool ring = algorithm == Algorithm::ring;
  const Bytes usual = protocol == Protocol::simple       ? 64_B
                      : ring && protocol == Protocol::ll ? 8_B * comm.ranks
                                                         : 8_B;
  const auto& given = comm.settings.thread_thresholds[(ring ? 3 : 0) + static_cast<std::size_t>(protocol)];
  return std::max(1_B, given.value_or(usual) * most_threads(comm, algorithm, protocol));
}

int collnet_channels(const Communicator& comm, Bytes size, Algorithm algorithm) {
  Bytes per_channel = 512_B * whole_block * count_rails(comm.layout, algorithm);
  int channels = comm.channels;
  for (; channels > 1 && size < per_channel * channels; --channels) {
    const bool halves = channels == 24 || channels == 12 || channels == 6 || channels == 3;
    if (algorithm == Algorithm::collnet_direct && halves) per_channel = per_channel / 2;
  }
  return channels;
}

int usable_channels(const Communicator& comm, Bytes size, Algorithm algorithm, Protocol protocol) {
  if (is_collnet(algorithm)) return collnet_channels(comm, size, algorithm);
  if (uses_nvswitch(algorithm))
    return uses_sharp(comm.layout, algorithm) ? std::min(comm.nvls_channels, comm.channels)
                                              : comm.nvls_channels;
  if (algorithm == Algorithm::pat) return comm.channels;
  return static_cast<int>(
      std::clamp<std::int64_t>(size / bytes_per_channel(comm, algorithm, protocol), 1, comm.channels));
}

/// What the threads of a block move in one pass.
Bytes one_pass(const Communicator& comm, Algorithm algorithm, Protocol protocol) {
  const int threads = most_threads(comm, algorithm, protocol);
  return protocol == Protocol::ll      ? 8_B * threads
         : protocol == Protocol::ll128 ? 480_B * (threads / warp)
                                       : 4_KiB;
}

/// Shares are whole numbers of this.
Bytes share_grain(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol) {
  const WorkRules& rules = comm.settings.release.work;
  if (rules.shares == ShareRule::cells) {
    const int passes = call.collective == Collective::all_reduce ? 2
                       : has_blocks(call.collective)             ? comm.ranks
                                                                 : 1;
    const std::int64_t traffic =
        std::int64_t{passes} * (protocol == Protocol::ll ? rules.ll_traffic_factor : 1);
    return round_up(ceil_div(rules.cell_traffic, traffic), 16_B);
  }
  return rules.shares == ShareRule::equal ? 16_B : one_pass(comm, algorithm, protocol);
}

/// Before NCCL 2.22 a chunk is a whole number of passes, of as many threads as a small call is left with.
Bytes short_chunk_grain(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol) {
  if (comm.settings.release.work.shares == ShareRule::cells) return 16_B;
  const int threads = most_threads(comm, algorithm, protocol);
  const Bytes enough = bytes_per_channel(comm, algorithm, protocol);
  int fewer = 1;
  while (call.size * fewer < enough && threads % (4 * warp * fewer) == 0) fewer *= 2;
  return one_pass(comm, algorithm, protocol) / fewer;
}

/// Shrinks a chunk until a channel's load holds enough of them to fill the pipeline.
class Chunk {
 public:
  Chunk(Bytes start, Bytes load) : size_(start), load_(load) {}

  Chunk& halve_below(double chunks, Bytes floor) {
    while (size_ > floor && static_cast<double>(load_ / size_) < chunks) size_ = size_ / 2;
    return *this;
  }
  Chunk& drop_below(std::int64_t chunks, Bytes to) {
    if (size_ > to && load_ < size_ * chunks) size_ = to;
    return *this;
  }
  Bytes size() const { return size_; }

 private:
  Bytes size_;
  Bytes load_;
};

Bytes tree_chunk(const Communicator& comm, Protocol protocol, Bytes load) {
  const WorkRules& rules = comm.settings.release.work;
  const Bytes slot = slot_payload(comm, protocol);
  const double per_node = comm.ranks_per_node();
  if (protocol == Protocol::ll128) {
    const double depth = (1 + floor_log2(comm.nodes) + 0.1 * per_node) / per_node;
    Chunk chunk(rules.halves_ll128_wire_size ? comm.buffer(protocol) / buffer_slots : slot, load);
    chunk.halve_below(64 * depth, 128_KiB).halve_below(16 * depth, 32_KiB);
    return rules.halves_ll128_wire_size ? chunk.size() * 15 / 16 : chunk.size();
  }
  if (protocol == Protocol::ll || !rules.shrinks_tree_simple_chunks) return slot;
  const double depth = per_node - 1 + floor_log2(comm.nodes);
  return Chunk(slot, load)
      .halve_below(8 * depth, 128_KiB)
      .halve_below(4 * depth, 64_KiB)
      .halve_below(depth, 32_KiB)
      .size();
}

std::optional<Bytes> blackwell_nvls_tree_start(const Communicator& comm) {
  if (!comm.settings.release.work.tunes_nvls_to_nics || comm.gpu() != GpuClass::blackwell ||
      comm.nic_path_rate < 48_GBps) {
    return std::nullopt;
  }
  const double per_node = comm.ranks_per_node();
  const bool fastest = comm.nic_path_rate >= 96_GBps;
  const bool on_switch = comm.nic_path_type <= PathType::pxb;
  if (comm.nodes == 2) {
    if (per_node <= 4) return 256_KiB;
    return per_node >= 16 || (per_node <= 8 && on_switch && !fastest) ? 64_KiB : 128_KiB;
  }
  if (fastest) return per_node <= 8 ? 256_KiB : per_node < 32 ? 128_KiB : 64_KiB;
  return on_switch ? 64_KiB : 128_KiB;
}

Bytes nvls_tree_start(const Communicator& comm) {
  const Settings& settings = comm.settings;
  const WorkRules& rules = settings.release.work;
  const std::optional<Bytes> tuned = blackwell_nvls_tree_start(comm);
  const Bytes slot = settings.nvls_chunk.value_or(std::max(rules.nvls_tree_chunk, tuned.value_or(0_B)));
  const Bytes usual =
      tuned.value_or(rules.small_nvls_tree_chunks_from_4_nodes && comm.nodes >= 4 ? 64_KiB : slot);
  return std::min(slot, settings.nvls_tree_max_chunk.value_or(usual));
}

Bytes nvls_start(const Communicator& comm) {
  const Bytes slot = comm.settings.nvls_chunk.value_or(128_KiB);
  const bool slow = comm.nodes > 1 && estimated_rate(comm, {}, Algorithm::nvls, Protocol::simple) < 150_GBps;
  return slow ? std::min(slot, 32_KiB) : slot;
}

Bytes collnet_chunk(const Communicator& comm, Algorithm algorithm, Bytes load) {
  const Bytes slot = slot_payload(comm, Protocol::simple);
  if (algorithm == Algorithm::collnet_direct) {
    const int depth = comm.ranks == comm.nodes ? 1 : 2;
    return Chunk(slot, load / count_rails(comm.layout, algorithm))
        .halve_below(64 * depth, 128_KiB)
        .halve_below(8 * depth, 32_KiB)
        .size();
  }
  const double depth = comm.ranks_per_node();
  return Chunk(std::min(slot, 256_KiB), load)
      .halve_below(64 * depth, 128_KiB)
      .halve_below(8 * depth, 64_KiB)
      .halve_below(depth, 32_KiB)
      .size();
}

}  // namespace

Bytes chunk_size(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol,
                 Bytes load) {
  const Bytes slot = slot_payload(comm, protocol);
  const std::int64_t heads = comm.agreed.nvls ? comm.agreed.nvls->channels : 0;
  switch (algorithm) {
    case Algorithm::tree: return tree_chunk(comm, protocol, load);
    case Algorithm::collnet_direct:
    case Algorithm::collnet_chain: return collnet_chunk(comm, algorithm, load);
    case Algorithm::nvls:
      return Chunk(nvls_start(comm), load)
          .drop_below(64 * heads, 64_KiB)
          .drop_below(8 * heads, 32_KiB)
          .drop_below(2 * heads, 16_KiB)
          .size();
    case Algorithm::nvls_tree:
      return Chunk(nvls_tree_start(comm), load)
          .drop_below(32 * heads, 256_KiB)
          .drop_below(16 * heads, 128_KiB)
          .drop_below(4 * heads, 64_KiB)
          .drop_below(heads, 32_KiB)
          .size();
    case Algorithm::pat:
      return Chunk(slot, load)
          .halve_below(call.collective == Collective::all_gather ? 32 : 16, 64_KiB)
          .size();
    default:
      return protocol == Protocol::simple && !has_root(call.collective) ? slot * (buffer_slots / 2) : slot;
  }
}

Bytes slot_payload(const Communicator& comm, Protocol protocol) {
  const Bytes slot = comm.buffer(protocol) / buffer_slots;
  const Bytes payload = protocol == Protocol::ll      ? slot / 2
                        : protocol == Protocol::ll128 ? slot / 16 * 15
                                                      : slot;
  return round_down(payload, grain(protocol));
}

std::vector<Bytes> cut(Bytes total, Bytes piece) {
  std::vector<Bytes> pieces;
  for (Bytes left = total; left > 0_B; left -= pieces.back()) pieces.push_back(std::min(left, piece));
  return pieces;
}

std::vector<Bytes> deal(Bytes total, Bytes piece, int channels) {
  std::vector<Bytes> shares;
  for (Bytes rest = total; rest > 0_B; rest -= shares.back(), --channels)
    shares.push_back(std::min(rest, round_up(ceil_div(rest, channels), piece)));
  return shares;
}

Choice divide_work(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol,
                   Registration registration, int tuners_channels) {
  const Bytes block = call.block(comm.ranks);
  const int usual =
      comm.ranks == 1 ? 1
      : tuners_channels > 0
          ? std::min(tuners_channels, uses_nvswitch(algorithm) ? comm.nvls_channels : comm.channels)
          : usable_channels(comm, call.size, algorithm, protocol);
  const int channels = registered_channels(comm, call, algorithm, registration, usual);
  const Bytes share = round_up(ceil_div(block, channels), share_grain(comm, call, algorithm, protocol));
  const Bytes load = std::min(share, block) * (has_blocks(call.collective) ? comm.ranks : 1);
  const bool full_block = algorithm == Algorithm::tree && comm.settings.release.work.tree_takes_whole_block;
  const int for_two_ways = algorithm == Algorithm::tree && protocol == Protocol::simple ? 4 * warp : 0;

  Choice choice{
      .algorithm = algorithm,
      .protocol = protocol,
      .shares = cut(block, share),
      .chunk = round_down(chunk_size(comm, call, algorithm, protocol, load), grain(protocol)),
      .short_chunk_grain = short_chunk_grain(comm, call, algorithm, protocol),
      .warps = (full_block ? whole_block : most_threads(comm, algorithm, protocol) + for_two_ways) / warp,
      .registered = registration.with_peers,
      .nics = registration.nics};
  // With no buffer of NCCL's to fit, NVLS's all-gather and reduce-scatter take larger chunks.
  if (choice.registered && algorithm == Algorithm::nvls && has_blocks(call.collective) && comm.nodes == 1)
    choice.chunk = slot_payload(comm, protocol);
  if (choice.nics == NicAccess::offloaded && call.collective == Collective::all_gather)
    choice.chunk = unstaged_chunk;
  if (uses_sharp(comm.layout, algorithm))
    choice.shares = deal(block, sharp_round(comm.layout, call, choice), channels);
  choice.channels = static_cast<int>(choice.shares.size());
  choice.network_protocol = choice.protocol;
  choice.network_chunk = choice.chunk;
  return choice;
}

}  // namespace collsim::inline nccl
