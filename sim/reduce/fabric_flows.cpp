#include "sim/reduce/fabric_flows.hpp"

#include "model/hardware/router.hpp"
#include "sim/reduce/choose.hpp"
#include "sim/reduce/exchange/party.hpp"
#include "sim/reduce/exchange/sampler.hpp"
#include "sim/reduce/experts/fabric_sums.hpp"
#include "sim/reduce/pipeline/pipeline_model.hpp"
#include "sim/timing/transport/passage.hpp"

namespace collsim::inline reduce {
namespace {

/// With more, an exchange has so many flows on each link, or so many links, that the busiest hardly differs
/// from draw to draw.
constexpr double most_messages = 500'000;

/// By connection.
std::vector<Bytes> bytes_sent(const Schedule& schedule) {
  std::vector<Bytes> sent(schedule.connections().size());
  for (const Lane& lane : schedule.lanes()) {
    if (lane.outputs.empty()) continue;
    for (std::int64_t index = 0; index < lane.steps; ++index) {
      const Step step = schedule.step(lane, index);
      for (const int output : std::span(lane.outputs).subspan(step.sends.first, step.sends.count))
        sent[output] += step.data.size;
    }
  }
  return sent;
}

void add_flows_of_schedule(const System& communicator, const Problem& whole, std::vector<FabricFlow>& flows) {
  const Plan& plan = communicator.plan();
  const Fabric& fabric = *communicator.cluster().fabric;
  const Problem shorter = whole.with_rounds(std::min(whole.rounds(), whole.outline().rounds_to_fill));
  const auto schedule = make_schedule(shorter.layout, shorter.call, shorter.choice);
  const std::vector<Bytes> sent = bytes_sent(*schedule);
  const int count = flows_a_connection(plan);
  const auto gpu_of = [&](int rank) { return Place{plan.machine_of(rank), plan.gpu_of(rank)}; };
  for (std::size_t index = 0; index < sent.size(); ++index) {
    const Connection& connection = schedule->connections()[index];
    if (connection.kind != Connection::Kind::direct || sent[index] == Bytes()) continue;
    const Hop hop = plan.hop(whole.choice.algorithm, connection.channel, connection.from, connection.to);
    if (hop.transport != Transport::net) continue;
    const double bytes =
        sent[index].real() * ratio(whole.call.size, shorter.call.size) * share_of_port_pair(hop) / count;
    for_each_flow(communicator.group(), connection.channel, gpu_of(connection.from), gpu_of(connection.to),
                  hop, count, [&](int /*flow*/, Place out, Place in, std::uint64_t hash) {
                    const Endpoint from = communicator.endpoint_of(out.machine, out.device);
                    const Endpoint to = communicator.endpoint_of(in.machine, in.device);
                    if (fabric.leaf_of(from) != fabric.leaf_of(to)) flows.push_back({from, to, hash, bytes});
                  });
  }
}

void add_flows_of_exchange(const System& communicator, const Problem& whole, std::vector<FabricFlow>& flows) {
  const Fabric& fabric = *communicator.cluster().fabric;
  // PAT takes each chunk over the same connections.
  const Problem shorter = whole.choice.algorithm == Algorithm::pat
                              ? whole.with_rounds(std::min<std::int64_t>(whole.rounds(), 1))
                              : whole;
  Party party(communicator, shorter, {.in_teams = true}, std::nullopt);
  for (const Bundle& bundle : party.batches.bundles()) {
    const Cargo& cargo = party.cargoes.of(bundle.from, bundle);
    const double bytes = cargo.largest.data.size.real() * ratio(whole.call.size, shorter.call.size);
    for_each_stream(party, bundle.from, bundle, cargo,
                    [&](Endpoint from, Endpoint to, std::uint64_t hash, double load) {
                      if (fabric.leaf_of(from) != fabric.leaf_of(to))
                        flows.push_back({from, to, hash, bytes * load});
                    });
  }
}

}  // namespace

std::vector<FabricFlow> list_fabric_flows(const ReducedCall& call) {
  const Problem& whole = call.whole;
  if (is_moe(whole.call.collective)) return list_token_flows(call);
  if (!call.own_choices && suits_recurrence(call.system, whole))
    return PipelineModel(call.system, whole).fabric_flows();
  std::vector<FabricFlow> flows;
  if (is_exchange(call.system, whole) &&
      count_messages(whole) * static_cast<double>(call.system.communicators()) > most_messages)
    return flows;
  for (std::size_t index = 0; index < call.system.communicators(); ++index) {
    const System communicator = call.system.communicator(index);
    const Problem own{communicator.layout(), whole.call,
                      call.own_choices ? communicator.plan().choose(whole.call) : whole.choice};
    if (own.layout.machines == 1 || own.choice.shares.empty()) continue;
    if (is_exchange(communicator, own)) {
      add_flows_of_exchange(communicator, own, flows);
    } else if (own.layout.ranks() * own.outline().lanes_a_rank <= lane_limit()) {
      // One that has no room is refused when it is simulated.
      add_flows_of_schedule(communicator, own, flows);
    }
  }
  return flows;
}

std::vector<FabricFlow> list_fabric_flows(const System& job, const CommunicatorGroup& group, const Call& call,
                                          const SimulationOptions& options) {
  const auto choose = [&](const Plan& plan) { return plan.choose(call, options.stop()); };
  std::vector<FabricFlow> flows;
  for (const ReducedCall& part : reduce_group_call(job, group, call, choose, {})) {
    const std::vector<FabricFlow> more = list_fabric_flows(part);
    flows.insert(flows.end(), more.begin(), more.end());
  }
  return flows;
}

std::vector<double> load_links(const Fabric& fabric, const std::vector<FabricFlow>& flows, int seed) {
  Router router(fabric, seed, /*spray_efficiency=*/1);
  std::vector<double> busy(fabric.links().count());
  for (const FabricFlow& flow : flows) {
    for (const FabricLeg& leg : router.route(flow.from, flow.to, flow.hash).legs)
      busy[leg.link] += flow.bytes / leg.rate.bytes_per_second();
  }
  return busy;
}

}  // namespace collsim::inline reduce
