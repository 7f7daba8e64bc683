#include "model/nccl/candidates.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/base/unit_text.hpp"
#include "model/nccl/eligibility.hpp"
#include "model/nccl/plugin.hpp"
#include "model/nccl/tuning.hpp"
#include "model/nccl/what_if.hpp"

namespace collsim::inline nccl {
namespace {

constexpr std::array algorithms{Algorithm::tree,
                                Algorithm::ring,
                                Algorithm::collnet_direct,
                                Algorithm::collnet_chain,
                                Algorithm::nvls,
                                Algorithm::nvls_tree,
                                Algorithm::pat};
constexpr std::array protocols{Protocol::ll, Protocol::ll128, Protocol::simple};

const Allowed& requested(const Communicator& comm, const Call& call) {
  return comm.settings.algorithms[static_cast<std::size_t>(call.collective)];
}

void add_candidates(const Communicator& comm, const Call& call, Algorithm algorithm,
                    std::vector<Candidate>& to) {
  if (obstacle(comm, call, algorithm)) return;
  for (const Protocol protocol : protocols) {
    if (allows(comm, call.collective, algorithm, protocol)) {
      to.push_back({algorithm, protocol, estimate(comm, call, algorithm, protocol)});
    }
  }
}

std::vector<Candidate> requested_candidates(const Communicator& comm, const Call& call) {
  std::vector<Candidate> found;
  for (const Algorithm algorithm : algorithms) {
    if (requested(comm, call).has(algorithm)) add_candidates(comm, call, algorithm, found);
  }
  return found;
}

/// A what-if may use the protocols that a ring all-reduce may.
std::vector<Candidate> what_if_candidates(const Communicator& comm, const Call& call) {
  const Algorithm algorithm = what_if_algorithm(comm, call);
  std::vector<Candidate> found;
  for (const Protocol protocol : protocols) {
    if (allows(comm, Collective::all_reduce, Algorithm::ring, protocol))
      found.push_back({algorithm, protocol, estimate_what_if(comm, call, algorithm, protocol)});
  }
  std::ranges::stable_sort(found, {}, &Candidate::estimate);
  return found;
}

bool falls_back_to_ring(const Communicator& comm, Collective collective) {
  const RingFallback rule = comm.settings.release.tuning.ring_fallback;
  return rule == RingFallback::always ||
         (rule == RingFallback::except_all_reduce && collective != Collective::all_reduce);
}

/// What is wrong with each algorithm that NCCL_ALGO asks for, and what would do instead.
std::string why_none(const Communicator& comm, const Call& call) {
  std::vector<std::string> reasons;
  std::vector<std::string_view> possible;
  for (const Algorithm algorithm : algorithms) {
    std::vector<Candidate> found;
    add_candidates(comm, call, algorithm, found);
    if (!found.empty()) possible.push_back(name(algorithm));
    if (!requested(comm, call).has(algorithm)) continue;
    reasons.push_back(
        fmt::format("{} {}", name(algorithm),
                    obstacle(comm, call, algorithm).value_or("has only Simple, which NCCL_PROTO excludes")));
  }
  if (reasons.empty()) reasons.emplace_back("it names none");
  return fmt::format("leaves {} no algorithm: {}; possible here: {}", name(call.collective),
                     fmt::join(reasons, "; "), fmt::join(possible, ", "));
}

}  // namespace

std::vector<Candidate> list_candidates(const Communicator& comm, const Call& call) {
  if (call.strategy != Strategy::nccl) return what_if_candidates(comm, call);
  if (is_point_to_point(call.collective)) return {};
  if (comm.ranks == 1) return {{Algorithm::ring, Protocol::simple, Time()}};
  std::vector<Candidate> found = requested_candidates(comm, call);
  if (found.empty() && falls_back_to_ring(comm, call.collective))
    add_candidates(comm, call, Algorithm::ring, found);
  std::ranges::stable_sort(found, {}, &Candidate::estimate);
  return found;
}

void refuse(const Communicator& comm, const Call& call) {
  std::vector<Candidate> rings;
  if (call.strategy == Strategy::nccl) add_candidates(comm, call, Algorithm::ring, rings);
  if (!rings.empty()) throw CannotRun(comm.settings.where("NCCL_ALGO"), why_none(comm, call));
  throw CannotRun(comm.settings.where("NCCL_PROTO"),
                  fmt::format("leaves {} no protocol; expected at least one of {}", name(call.collective),
                              fmt::join(protocol_names, ", ")));
}

void require_carried(const Communicator& comm, const Call& call, Protocol protocol) {
  const Plugin* plugin = comm.settings.plugin.get();
  if (comm.nodes == 1 || plugin == nullptr || plugin->carries(protocol)) return;
  std::vector<std::string_view> carried;
  carried.reserve(plugin->protocols.size());
  for (const Protocol other : plugin->protocols) carried.push_back(name(other));
  throw CannotRun(
      comm.settings.where("NCCL_PROTO"),
      fmt::format("NCCL picks {} for {} of {}, which {} cannot carry, so the job fails; set NCCL_PROTO={}",
                  name(protocol), name(call.collective), to_string(call.size), plugin->name,
                  fmt::join(carried, ",")));
}

void warn_of_ring_fallback(const Communicator& comm, Warnings& warnings) {
  const Call call;
  if (comm.ranks > 1 && falls_back_to_ring(comm, call.collective) && comm.settings.algorithms[0].listed &&
      requested_candidates(comm, call).empty()) {
    warnings.add(comm.settings.where("NCCL_ALGO"),
                 why_none(comm, call) + "; this release falls back to Ring");
  }
}

}  // namespace collsim::inline nccl
