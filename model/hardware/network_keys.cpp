#include "model/base/unit_text.hpp"
#include "model/hardware/cable_length.hpp"
#include "model/hardware/fabric.hpp"
#include "model/hardware/keys.hpp"
#include "model/hardware/nic_placement.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline hardware {

const KeyType& nic_keys() {
  static const KeyType keys = map_of({
      {"kind", one_word_of(network_kind_names).called("network kind"), "The network is of this kind.",
       std::string(name_of(Network().kind))},
      {"nics_per_node", whole_number(0, 128), "So many NICs replace a node's own."},
      {"speed", data_rate(), "Each port has this speed."},
      {"gdr", true_or_false(), "The NICs support GPUDirect RDMA.", "true, except for tcp"},
      {"slot", one_word_of(nic_slot_names),
       "The NICs move to their GPUs' PCIe switches or to the CPU's root ports."},
      {"pcie", pcie_link(), "The NICs have this PCIe link.", "the topology's"},
      {"fuse", true_or_false(), "The network plugin presents the NICs beside one GPU as one device.",
       "true for efa with several NICs for each GPU"},
  });
  return keys;
}

const KeyType& network_keys() {
  static const KeyType keys =
      nic_keys() +
      map_of({
          {"sharp", true_or_false(), "The InfiniBand switches can reduce.", "false"},
          {"vendor", one_word_of(nic_vendor_names), "The NICs' vendor sets NCCL's default socket threads.",
           "other"},
          {"plugin", any_text(), "NCCL loads this vendor's network plugin, or `none`.", "the usual one"},
          {"plugin_version", any_text(), "AWS's plugin is of this release.", "as old as NCCL"},
          {"rtt", time_span(Time::from_seconds(1)), "Ping shows this round trip across one switch.",
           "twice the cost `latency`"},
          {"mtu", whole_number(576, 65536), "A TCP packet has so many bytes.",
           std::to_string(TcpPath().mtu.count())},
          {"window", byte_size(4_KiB), "A TCP flow keeps at most this in flight.",
           to_string(TcpPath().window)},
          {"flow_cap", either({data_rate(), the_word_none()}), "The provider caps one TCP flow at this.",
           "none"},
          {"loss", real_number(0, 0.5), "This share of TCP packets is lost.", "0"},
      });
  return keys;
}

const KeyType& listed_switch_keys() {
  static const KeyType links = whole_number(1, most_parallel_links);
  static const KeyType keys = map_of({
      {"nodes", index_ranges(), "These nodes are plugged into the switch."},
      {"rails", index_ranges(), "Only these ports of those nodes are plugged in.", "all"},
      {"nodes_by_rail", names_to(index_ranges()),
       "In place of those two, each rail has its own nodes on the switch."},
      {"switches", either({one_or_more(any_text()), names_to(links)}),
       "These are its neighbours; a map gives the links to each."},
      {"links", links, "So many links lead to each listed neighbour.", "enough never to block"},
      {"speed", data_rate(), "Those links have this speed.", "the fabric's"},
      {"length", cable_length(), "Those links are fibres of this length.", "the fabric's"},
      {"latency", time_span(), "In place of a length, each of them adds this, one way.", "the fabric's"},
  });
  return keys;
}

const KeyType& switch_graph_keys() {
  static const KeyType down_to_up =
      either({real_number(0), written_as("", "[0-9.eE+-]+(?: *: *[0-9.eE+-]+)?", {"2:1"})}).called("ratio");
  static const KeyType keys = map_of({
      {"file", file_path(),
       "The switches come from this output of ibnetdiscover or iblinkinfo, or from Slurm's topology."},
      {"hosts", one_or_more(any_text()), "These hosts of that output are the nodes.",
       "those with most of the usual HCAs"},
      {"hcas", one_or_more(any_text()), "These HCAs of each host are its NICs, in this order.",
       "those that most hosts have"},
      {"defects", true_or_false(), "Slow links and missing HCAs in that output are faults of the scenario.",
       "true"},
      {"topology", any_text(), "This topology of Slurm's topology.yaml is taken.", "the file's default"},
      {"switches", names_to(listed_switch_keys()).limited_to("up to " + std::to_string(most_graph_switches)),
       "In place of a fat tree, each switch is listed by name."},
      {"oversubscription", one_or_more(down_to_up),
       "This is a leaf's rate down over its rate up; a second item is a spine's.", "1"},
      {"speed", data_rate(), "Each link between switches has this speed.", "the fastest port's"},
      {"length", cable_length(),
       "Each link between switches is a fibre of this length, and adds 4.9us a kilometre.", "0m"},
      {"latency", time_span(), "In place of a length, each adds this, one way.", "0us"},
      {"routing", one_word_of(routing_names),
       "A switch hashes each flow onto one link, spreads it over all, or picks one by its destination.",
       "ecmp for roce, tcp and tcpx, else adaptive"},
      {"seed", whole_number(0, 1 << 30),
       "This picks one draw of ECMP. With neither this nor `seeds`, a result is the typical of 15 draws.",
       "1"},
      {"seeds", whole_number(1, 1000),
       "So many draws, from `seed` on, are each simulated, and the median is reported.", "1"},
  });
  return keys;
}

const KeyType& site_keys() {
  static const KeyType keys = map_of({
      {"count", whole_number(1, 64), "The nodes are in so many equal sites, in the order of their numbers.",
       "2"},
      {"distance", either({cable_length(), time_span()}),
       "The fibre between each two is so long, or takes so long one way."},
      {"links", whole_number(1, most_gpus), "So many links join each two, over all planes.",
       "enough never to block"},
      {"speed", data_rate(), "Each of those has this speed.", "the fabric's"},
  });
  return keys;
}

const KeyType& fabric_keys() {
  static const KeyType keys =
      map_of({
          {"ports", whole_number(2, most_ports_of_a_chassis),
           "The fabric is the smallest fat tree of switches with so many ports that has the other keys.",
           "any with nodes_per_leaf; else 64, or more if need be"},
          {"nodes_per_leaf", whole_number(1, most_gpus),
           "The fabric is a fat tree in which so many consecutive nodes share their leaves.",
           "as the ports allow; else 32 ports' worth"},
          {"tiers", whole_number(2, 3), "The tree has so many tiers of switches.",
           "3 with pods or very many leaves, else 2"},
          {"wiring", one_word_of(cabling_names),
           "Those nodes have a leaf for each rail, or one for all their ports.", "rail"},
          {"spines", whole_number(1, most_parallel_links), "The tree, or each pod, has so many spines.",
           "as the ports allow; else one for each link up from a leaf"},
          {"nodes_per_pod", whole_number(1, most_gpus),
           "With three tiers, so many nodes share one set of spines."},
          {"planes", whole_number(1, 128),
           "There are so many trees with no link between them, and a node's port i is on plane i mod planes.",
           "1"},
          {"sites", site_keys(), "The nodes are at distant sites, each with trees of its own."},
      }) +
      switch_graph_keys();
  return keys;
}

}  // namespace collsim::inline hardware
