#include "model/scenario/keys.hpp"

#include "model/base/unit_text.hpp"
#include "model/hardware/job.hpp"
#include "model/hardware/keys.hpp"
#include "model/nccl/collective.hpp"
#include "model/nccl/keys.hpp"
#include "model/scenario/cost/regime.hpp"

namespace collsim::inline scenario {
namespace {

KeyType call_size(Bytes least = {}) { return byte_size(least, 1024_GiB); }
KeyType any_collective() { return one_word_of(collective_names).called("collective"); }

KeyType size_range_keys() {
  return map_of({
      {"min", call_size(1_B), "This is the first size.", "8B"},
      {"max", call_size(), "This is the last size.", "8GiB"},
      {"factor", whole_number(2, 1 << 20), "Each size is so many times the one before.", "2"},
      {"step", call_size(1_B), "In place of `factor`, each size is so much larger."},
  });
}

KeyType transfer_keys() {
  const TransferShape usual;
  return map_of({
      {"channels", whole_number(1, 64), "Each pair of GPUs has so many connections.", "NCCL's channels"},
      {"chunk", byte_size(16_B, 1_GiB), "One request has this size.", to_string(usual.chunk)},
      {"window", whole_number(1, 256), "A connection keeps so many requests in flight.",
       std::to_string(usual.window)},
      {"serial_cost", time_span(Time::from_seconds(1)),
       "The receiver's one polling thread spends this on each request.", to_string(usual.serial_cost)},
  });
}

KeyType price_keys() {
  const KeyType price = real_number(0, 1e15);
  return map_of({
      {"node", price, "A node costs this without its NICs; a tray's price includes its share of the rack."},
      {"nic", price, "A network card costs this, whatever its number of ports."},
      {"switch", price, "A switch of the network costs this."},
      {"cable", price, "A cable costs this, with the transceivers at both ends."},
  });
}

Key repeat_key() {
  return {"repeat", whole_number(1, most_tasks), "The operation or block runs so many times.", "1"};
}

KeyType ordering_keys() {
  return map_of({
      {"stream", any_text(), "Operations on one stream run in order.", "main"},
      {"after", one_or_more(any_text()),
       "It waits for these operations; `name-2` is the run two repetitions earlier."},
      {"stages", index_ranges(), "Only these of the pipeline's stages run it.", "all"},
      repeat_key(),
  });
}

std::vector<KeyType> kinds_of_fault() {
  const auto effect = [](std::string_view key) { return *effect_keys().find(key); };
  const auto of_link = [&](std::vector<Key> part) {
    return map_of(std::move(part)) + map_of({effect("down"), effect("speed"), effect("background")});
  };
  const Key node{"node", one_or_more(any_text()),
                 "The part is on these nodes, by number, range or Slurm's host name, or on `all`."};
  return {
      of_link({{"nic", any_text(), "This port is at fault, as in `net2`, and NCCL sees its speed."}, node}),
      of_link(
          {{"cable", any_text(), "This port's cable is at fault, and NCCL does not see its speed."}, node}),
      of_link({{"pcie", any_text(), "The link above this GPU, NIC or PCIe switch is at fault."},
               node,
               effect("width")}),
      of_link({{"nvlink", one_or_more(any_text()),
                "This GPU's links to the NVSwitch, or those between two GPUs, are at fault."},
               node,
               effect("links_down")}),
      map_of({effect("gdr"), node}),
      map_of({effect("acs"),
              node,
              {"forwards", effect("speed").type, "Under `acs`, a root port forwards at most this each way.",
               "the cost `root_complex_efficiency`"}}),
      map_of({effect("cores"),
              node,
              {"turn", time_span(Time::from_seconds(1)), "A thread keeps one of those `cores` for so long.",
               "TCP's cost `wake_up`"}}),
      map_of({effect("mtu"), node}),
      of_link({{"link", list_of(any_text()), "A link between these two switches is at fault."},
               {"count", whole_number(1).limited_to("1 to all"),
                "So many parallel links of that `link` are at fault.", "1"}}),
      of_link({{"switch", any_text(),
                "This switch's links to other switches are at fault; `all` names every switch."}}),
      map_of({{"rank", index_ranges(), "The threads that launch these ranks are at fault."}, effect("late")}),
  };
}

}  // namespace

const KeyType& call_keys() {
  static const KeyType keys = map_of({
      {"dtype", one_word_of(data_type_names).called("data type"), "The elements have this type.", "float"},
      {"op", one_word_of(reduce_op_names).called("reduction"), "The elements are reduced in this way.",
       "sum"},
      {"root", whole_number(0).limited_to("0 to the last rank"), "This rank is the root.", "0"},
      {"algorithm", one_word_of(strategy_names).called("algorithm"),
       "The call runs as NCCL chooses, or with an algorithm that NCCL lacks.", "nccl"},
      {"traffic", traffic_keys().called("traffic"),
       "An alltoallv takes its sizes from a matrix, a list of pairs or a skew."},
      {"moe", moe_keys().called("expert layer"),
       "This layer's tokens take the place of `sizes` for `moe_dispatch` and `moe_combine`."},
  });
  return keys;
}

const KeyType& sweep_keys() {
  static const KeyType keys = map_of({
      {"points", list_of(names_to({})),
       "Each point sets dotted keys, as in `{name: small, topology.nodes: 2}`."},
      {"vary", names_to(list_of({})),
       "Every combination of these values is run, as in `{topology.nodes: [2, 4]}`."},
  });
  return keys;
}

const KeyType& effect_keys() {
  static const KeyType share = either({data_rate(), written_as("percentage", "[0-9.eE+-]+ *%", {"50%"})});
  static const KeyType keys = map_of({
      {"down", true_or_false().limited_to("true"), "The part carries nothing."},
      {"speed", share, "The part carries at most this each way."},
      {"background", share, "Other traffic takes this much of the part."},
      {"width", either({pcie_link(), whole_number(1)}),
       "The `pcie` link came up narrower or slower, as in `8` or `gen4 x8`."},
      {"links_down", whole_number(1).limited_to("1 to all"), "So many links of the `nvlink` are down."},
      {"late", time_span(Time::from_seconds(3600)), "The first launch of the `rank` is so much later."},
      {"gdr", true_or_false().limited_to("false"), "The node has lost GPUDirect RDMA."},
      {"acs", true_or_false().limited_to("true"),
       "ACS or an IOMMU sends the traffic between the node's PCIe devices through its CPUs."},
      {"cores", whole_number(1, 4096), "All the node's ranks are bound to the same so many cores."},
      {"mtu", whole_number(256, 2048).limited_to("256, 512, 1024 or 2048"),
       "The node's InfiniBand or RoCE packets carry so many bytes in place of 4096."},
  });
  return keys;
}

const KeyType& fault_keys() {
  static const KeyType keys = either(kinds_of_fault()).called("fault");
  return keys;
}

const KeyType& group_keys() {
  static const KeyType keys = map_of({
      {"size", whole_number(1).limited_to("1 to all ranks"), "Each communicator has so many ranks.",
       "all that the stride leaves"},
      {"stride", any_text(),
       "Its ranks are so far apart; an earlier group's name means that group's size times its stride.", "1"},
      {"ranks", index_ranges(), "Only these ranks are divided.", "all"},
  });
  return keys;
}

const KeyType& compute_keys() {
  // With this limit, the most tasks stay within the 106 days that Time spans.
  static const KeyType keys =
      map_of({{"compute", time_span(Time::from_seconds(60)), "The operation computes for so long."}}) +
      ordering_keys();
  return keys;
}

const KeyType& block_keys() {
  static const KeyType keys = map_of({
      repeat_key(),
      {"operations", same_as("operations"), "The entry is a block of these operations."},
      {"schedule", one_word_of(schedule_names),
       "With `1f1b`, the block has a forward and a backward entry, and a stage is ahead by one forward for "
       "each later stage.",
       "in_order"},
  });
  return keys;
}

const KeyType& send_keys() {
  static const KeyType keys =
      map_of({{"send", one_word_of(neighbour_names),
               "The operation sends `size` bytes to this stage, if there is one."},
              {"size", call_size(), "The call has this size, as nccl-tests prints it."}}) +
      ordering_keys();
  return keys;
}

const KeyType& receive_keys() {
  static const KeyType keys =
      map_of({{"receive", one_word_of(neighbour_names),
               "The operation receives the next message from this stage, if there is one."}}) +
      ordering_keys();
  return keys;
}

const KeyType& operation_keys() {
  static const KeyType call =
      map_of({
          {"collective", any_collective(),
           "The operation is one call, which also takes the scenario's keys from `dtype` to `moe`."},
          {"size", call_size(), "The call has this size, as nccl-tests prints it."},
          {"group", any_text(), "Every communicator of this group makes the call.", "all"},
      }) +
      call_keys() + ordering_keys();
  static const KeyType keys = either({compute_keys(), call, send_keys(), receive_keys(), block_keys()});
  return keys;
}

const KeyType& workload_keys() {
  static const KeyType keys = map_of({
      {"groups", names_to(either({whole_number(1), group_keys()})),
       "Each named group divides the ranks into communicators; a number is its `size`."},
      {"operations", names_to(operation_keys()).called("operations"),
       "These named operations are issued in order."},
      {"stages", any_text(), "This group is the pipeline, and a rank's place in it is its stage."},
      {"trace", one_or_more(file_path(), most_trace_files),
       "These PyTorch traces, or folders of them, take the place of `groups` and `operations`."},
      {"resize", any_text(),
       "This process group, by name or description, takes up any difference between the trace's ranks and "
       "the job's."},
  });
  return keys;
}

const KeyType& scenario_keys() {
  static const KeyType keys =
      map_of({
          format_key(scenario_format),
          {"topology", either({topology_keys(), file_path()}),
           "This describes the cluster, and only a trace can do without it; a preset's name also serves."},
          {"job", job_keys(), "This says which GPUs take part and how calls are launched."},
          {"nccl", nccl_keys(), "This gives NCCL's release and variables."},
          {"collective", one_or_more(any_collective(), 32), "These collectives are timed.", "all_reduce"},
          {"sizes", either({one_or_more(call_size(), most_sizes), size_range_keys()}),
           "These sizes are timed; a range is rounded as nccl-tests rounds it.", "8B to 8GiB"},
      }) +
      call_keys() +
      map_of({
          {"transfer", transfer_keys(), "This shapes the one-way collective `transfer`."},
          {"faults", one_or_more(fault_keys(), most_faults),
           "Each fault names one part and one thing that is wrong with it."},
          {"workload", workload_keys(), "One step of a job is timed, in place of `collective` and `sizes`."},
          {"startup",
           either({true_or_false(), map_of({{"roots", whole_number(1).limited_to("1 to all ranks"),
                                             "ncclCommInitRankScalable has so many roots.", "1"}})}),
           "The communicator's start-up is estimated, in place of calls.", "false"},
          {"sweep", sweep_keys(), "`sim sweep` runs these variants."},
          {"prices", price_keys(), "`sim topo` and `sim sweep` add these up, in your own currency."},
          {"calibration", file_path(), "This cost profile replaces built-in costs and the topology's."},
          {"costs", cost_keys(), "These costs replace all others."},
      });
  return keys;
}

const KeyType& profile_keys() {
  static const KeyType fitted_to = map_of({
      {"gpu", any_text(), "The runs used this GPU model or generation."},
      {"network", nic_keys().find("kind")->type, "The runs crossed this network."},
      {"loopback", true_or_false(), "The ranks shared one GPU.", "false"},
      {"executor", job_keys().find("executor")->type, "This code ran.", "nccl"},
  });
  static const KeyType keys = map_of({
      format_key(profile_format),
      {"hardware", one_or_more(fitted_to.called("hardware")),
       "The costs were fitted to this hardware, and get a warning on any other."},
      {"regimes", list_of(regime_keys().called("regime")),
       "The fit saw these kinds of call, and only their ranges narrow."},
      {"fit", {}, "This records the fit, for people to read."},
      {"costs", same_as("costs"), "These costs replace the built-in ones."},
  });
  return keys;
}

}  // namespace collsim::inline scenario
