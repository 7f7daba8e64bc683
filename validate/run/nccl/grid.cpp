#include "validate/run/nccl/grid.hpp"

#include <algorithm>

namespace collsim::run {
namespace {

NcclSetting with_sockets(int ranks, int channels, int threads, int sockets_per_thread = 1) {
  NcclSetting setting{
      ranks,
      {{"NCCL_MIN_NCHANNELS", std::to_string(channels)}, {"NCCL_MAX_NCHANNELS", std::to_string(channels)}}};
  if (threads > 0) {
    setting.env.emplace_back("NCCL_SOCKET_NTHREADS", std::to_string(threads));
    setting.env.emplace_back("NCCL_NSOCKS_PERTHREAD", std::to_string(sockets_per_thread));
  }
  return setting;
}

NcclSetting forced(int ranks, const char* algorithm, const char* protocol) {
  return {ranks, {{"NCCL_ALGO", algorithm}, {"NCCL_PROTO", protocol}}};
}

/// For ranks that share one GPU and talk over sockets: channels against socket threads, and the other
/// collectives.
std::vector<NcclSetting> loopback_grid(bool quick) {
  if (quick) return {with_sockets(2, 1, 0), with_sockets(2, 4, 1)};
  std::vector<NcclSetting> grid;
  for (const int channels : {1, 2, 4, 8}) {
    for (const int threads : {0, 1, 2, 4}) grid.push_back(with_sockets(2, channels, threads));
  }
  grid.insert(grid.end(), {with_sockets(2, 1, 8), with_sockets(2, 1, 1, 4), with_sockets(2, 4, 1, 4),
                           with_sockets(2, 16, 1), forced(4, "Ring", "LL"), forced(4, "Tree", "Simple")});
  for (const int channels : {2, 8})
    grid.emplace_back(with_sockets(2, channels, 1)).env.emplace_back("NCCL_ALGO", "Tree");
  for (const int threads : {0, 1}) {
    grid.emplace_back(with_sockets(4, 2, threads)).collectives = {
        Collective::all_reduce, Collective::all_gather, Collective::alltoall};
  }
  return grid;
}

/// For a rank on each of several GPUs: every collective, then each algorithm and protocol.
std::vector<NcclSetting> multi_gpu_grid(int gpus, bool quick) {
  using enum Collective;
  if (quick) return {{gpus, {}, {all_reduce, alltoall}}};
  std::vector<NcclSetting> grid{
      {gpus, {}, {all_reduce, all_gather, reduce_scatter, broadcast, reduce, alltoall, sendrecv}}};
  for (const char* algorithm : {"Ring", "Tree"}) {
    // LL128 is left to NCCL, as forcing it can corrupt data.
    for (const char* protocol : {"LL", "Simple"}) grid.push_back(forced(gpus, algorithm, protocol));
  }
  return grid;
}

}  // namespace

std::vector<NcclSetting> settings_of(const NcclOptions& options, bool loopback, int ranks) {
  if (!options.ranks && options.env.empty() && options.collectives.empty())
    return loopback ? loopback_grid(options.quick) : multi_gpu_grid(ranks, options.quick);
  NcclSetting setting{options.ranks.value_or(ranks), options.env};
  if (!options.collectives.empty()) setting.collectives = options.collectives;
  return {setting};
}

std::vector<TimedCall> calls_of(const NcclOptions& options, const NcclSetting& setting, bool loopback,
                                int nodes) {
  std::vector<Bytes> sizes = options.sizes;
  const Bytes largest = loopback ? 64_MiB : 1_GiB;
  for (Bytes size = 1_KiB; options.sizes.empty() && size <= largest; size = size * (options.quick ? 16 : 4))
    sizes.push_back(size);
  std::vector<TimedCall> calls;
  for (const Collective collective : setting.collectives) {
    const Bytes grain = has_blocks(collective) ? 16_B * setting.ranks : 4_B;
    for (const Bytes size : sizes) {
      const Call call{collective, std::max(grain, round_down(size, grain))};
      const bool is_slow = nodes > 1 && call.size > (loopback ? 4_MiB : 16_MiB);
      calls.push_back({call, is_slow ? 5 : 20});
    }
  }
  return calls;
}

}  // namespace collsim::run
