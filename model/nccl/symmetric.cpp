// NCCL's choice among its symmetric kernels (sym_kernels.cc). Bare numbers are its own figures, in
// microseconds and GiB/s.

#include "model/nccl/symmetric.hpp"

#include <algorithm>
#include <cmath>

#include "model/nccl/work.hpp"

namespace collsim::inline nccl {
namespace {

constexpr int most_symmetric_blocks = 64;
/// NCCL holds one more SM to be worth this share of the time.
constexpr double price_of_sm = 0.025;

class SymmetricModel {
 public:
  SymmetricModel(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol)
      : settings_(comm.settings) {
    const double ranks = comm.ranks;
    const double block = call.block(comm.ranks).real();
    const bool multicast = algorithm == Algorithm::symmetric_multicast;
    const bool all_reduce = call.collective == Collective::all_reduce;
    const bool blackwell = comm.gpu() == GpuClass::blackwell;
    sm_rate_ = blackwell ? 55 : all_reduce ? 65 : 44;
    peak_ = blackwell ? 600 : 320;
    if (protocol == Protocol::ll) {
      latency_ = !blackwell ? 4.5 : call.collective == Collective::all_gather ? 8.5 : 11;
      bus_bytes_ = 9 * ranks * block;
      gain_ = multicast ? 1.1 : 1;
      return;
    }
    latency_ = !blackwell ? 7.8 : all_reduce ? 19.5 : 13;
    bus_bytes_ = !all_reduce ? (ranks - 1) * block : block * (multicast ? 1 + 1 / ranks : 2 - 2 / ranks);
    if (!multicast) return;
    gain_ = all_reduce ? ranks : 0.55 * ranks;
    if (all_reduce) peak_ = blackwell ? 1000 : 480;
    most_blocks_ = static_cast<int>(ceil_div(blackwell ? 32 : 16, comm.ranks));
  }

  /// The fewest that come close to the time of the most.
  int blocks() const {
    if (settings_.symmetric_ctas > 0) return settings_.symmetric_ctas;
    const int most = std::min(most_blocks_, settings_.max_ctas);
    int count = std::min(settings_.min_ctas, most);
    while (count < most && us(count) > (1 + price_of_sm) * us(most)) ++count;
    return count;
  }

  /// The rate bends smoothly into its peak, and the first microsecond of data hides in the latency.
  double us(int blocks) const {
    const double rate =
        peak_ - sm_rate_ * std::log1p(std::expm1(peak_ / sm_rate_) * std::exp(-blocks * gain_));
    const double beyond = bus_bytes_ / (rate * (1_GiB).real() / 1e6) - 1;
    return latency_ + std::max(beyond, 0.0) + std::log1p(std::exp(-std::abs(beyond)));
  }

 private:
  const Settings& settings_;
  double latency_;
  double bus_bytes_;
  double sm_rate_;
  double peak_;
  double gain_ = 1;  // what an SM's rate counts for, if the switch multiplies its work
  int most_blocks_ = most_symmetric_blocks;
};

bool is_8_bit_float(DataType type) { return type == DataType::f8e4m3 || type == DataType::f8e5m2; }

bool has_multicast_kernel(const Communicator& comm, const Call& call, Protocol protocol) {
  if (!comm.agreed.nvls || comm.ranks <= 2) return false;
  if (protocol == Protocol::ll) return call.collective != Collective::reduce_scatter;
  return !reduces(call.collective) || !is_8_bit_float(call.type) || comm.gpu() == GpuClass::blackwell;
}

}  // namespace

std::optional<std::string_view> why_not_symmetric(const Communicator& comm, const Call& call) {
  if (!comm.settings.release.buffers.has_symmetric_kernels) return "they came with NCCL 2.27";
  if (!comm.settings.windows_enable) return "NCCL_WIN_ENABLE turns them off";
  if (call.strategy != Strategy::nccl) return "a what-if algorithm runs";
  if (is_point_to_point(call.collective) || has_root(call.collective))
    return "they run only all_reduce, all_gather and reduce_scatter";
  if (comm.ranks == 1) return "one rank only copies";
  if (comm.nodes > 1) return "the model has them only inside one NVLink domain";
  for (const ViewGpu& gpu : comm.machine_nodes[0].view.gpus()) {
    for (const PeerPath& peer : gpu.peers) {
      if (peer.route.type != PathType::loc && (peer.transport != Transport::nvlink || peer.relay))
        return "they need NVLink between every two GPUs";
    }
  }
  const bool short_float = call.type == DataType::float32 || call.type == DataType::half ||
                           call.type == DataType::bfloat16 || is_8_bit_float(call.type);
  if (reduces(call.collective) && !(short_float && call.op == ReduceOp::sum))
    return "they reduce only by adding floats of up to 32 bits";
  return std::nullopt;
}

std::optional<Candidate> best_symmetric_kernel(const Communicator& comm, const Call& call) {
  if (why_not_symmetric(comm, call)) return std::nullopt;
  std::optional<Candidate> best;
  double lowest = 0;
  for (const Protocol protocol : {Protocol::ll, Protocol::simple}) {
    for (const Algorithm algorithm : {Algorithm::symmetric, Algorithm::symmetric_multicast}) {
      if (algorithm == Algorithm::symmetric_multicast && !has_multicast_kernel(comm, call, protocol))
        continue;
      const SymmetricModel model(comm, call, algorithm, protocol);
      const int blocks = model.blocks();
      const double price = model.us(blocks) * (1 + price_of_sm * blocks);
      if (best && price >= lowest) continue;
      best = {algorithm, protocol, Time::from_us(model.us(blocks))};
      lowest = price;
    }
  }
  return best;
}

Choice divide_symmetric(const Communicator& comm, const Call& call, Algorithm algorithm, Protocol protocol) {
  constexpr Bytes cell = 1_KiB;
  const int blocks = SymmetricModel(comm, call, algorithm, protocol).blocks();
  Choice choice{.algorithm = algorithm,
                .protocol = protocol,
                .shares = deal(call.block(comm.ranks), cell, blocks),
                .network_protocol = protocol,
                .registered = true};
  choice.channels = static_cast<int>(choice.shares.size());
  // No buffer lies between the ranks, so a share moves in one piece.
  choice.network_chunk = choice.chunk = choice.shares.empty() ? cell : choice.shares.front();
  return choice;
}

}  // namespace collsim::inline nccl
