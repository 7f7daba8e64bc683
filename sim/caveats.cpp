#include "sim/caveats.hpp"

namespace collsim {

namespace {

void add_socket_caveats(const Plan& plan, Warnings& warnings) {
  const std::optional<SocketPlan>& sockets = plan.sockets();
  if (sockets && sockets->crowded) {
    warnings.add(
        "with this many socket threads on a channel, some hosts are several times slower than with one; more "
        "channels "
        "with a thread each is the safer way to the same rate");
  }
  if (sockets && plan.network_kind() == NetworkKind::tcpx &&
      (sockets->threads != 1 || sockets->sockets != 4 || sockets->piece != 512_KiB)) {
    warnings.add(
        "TCPX has been measured only with 1 thread x 4 sockets and pieces of 512 KiB: this is an "
        "extrapolation");
  }
  if (plan.network_kind() != NetworkKind::tcpxo || plan.layout().nodes() == 1) return;
  const Settings& settings = plan.settings();
  if (settings.tcpxo_flows != 2 || settings.buffer != 8_MiB || settings.min_channels != 4) {
    warnings.add(
        "TCPXO has been measured only with Google's profile (NCCL_BUFFSIZE=8388608, NCCL_MIN_NCHANNELS=4, 2 "
        "flows), and "
        "Google's checker stops a job that differs: this is an extrapolation");
  }
}

}  // namespace

void add_caveats(const System& system, const std::vector<CallResult>& results, Warnings& warnings) {
  if (results.empty() || !results.front().timing) return;
  if (system.plan().ring_search().type_intra >= PathType::phb) {
    warnings.add(
        "GPUs here reach each other through a CPU, where servers differ widely: some measured ones are "
        "several "
        "times slower than predicted");
  }
  add_socket_caveats(system.plan(), warnings);
  if (std::ranges::any_of(
          results, [](const CallResult& result) { return result.choice.algorithm == Algorithm::pat; })) {
    warnings.add("times for PAT have not been compared with a measurement");
  }
}

}  // namespace collsim
