#include "model/hardware/keys.hpp"
#include "model/hardware/source.hpp"
#include "model/hardware/yaml_parts.hpp"

namespace collsim::inline hardware {
namespace {

template <class Model>
KeyType one_model_of(std::span<const Model> models, std::string name) {
  std::vector<std::string_view> names;
  for (const Model& model : models) names.push_back(model.name);
  return one_word_of(names).called(std::move(name));
}

KeyType model_or_map(const KeyType& keys, std::string name) {
  return either({keys.find("model")->type, keys}).called(std::move(name));
}

KeyType any_index(int least = 0) { return whole_number(least, yaml_parts::largest_number); }
Key copies_key() { return {"count", whole_number(1, 256), "The item is repeated so many times.", "1"}; }
Key name_key() { return {"name", any_text(), "Reports show this name."}; }
Key index_key() { return {"index", any_index(), "The device has this number on its host.", "its place"}; }

KeyType device_keys(Key kind) {
  return map_of({std::move(kind),
                 copies_key(),
                 {"pcie", either({pcie_link(), the_word_none()}),
                  "This link leads to its parent; `none` makes a NIC virtual.", "the topology's"}});
}

KeyType any_device() {
  static constexpr std::array<std::string_view, 2> bare{"gpu", "nic"};
  return either({one_word_of(bare), gpu_device_keys(), switch_device_keys(), nic_device_keys(false),
                 nic_device_keys(true)})
      .called("device");
}

KeyType machine_keys() {
  const KeyType preset = one_word_of(preset_names()).called("preset");
  return map_of({
             name_key(),
             {"description", any_text(), "Reports show this description."},
             {"preset", preset, "The topology starts from this built-in one."},
             {"file", file_path(),
              "The topology starts from this YAML, NCCL XML, NCCL log or `nvidia-smi topo -m` output."},
             {"like", preset, "This preset supplies what an imported `file` does not say.", "the nearest"},
             {"nodes_per_domain", whole_number(1, Blueprint::most_hosts),
              "So many nodes share one NVLink switch.", "1"},
             {"p2p", true_or_false(), "GPUs may reach each other's memory.",
              "true, except for GeForce without NVLink"},
         }) +
         inside_keys();
}

}  // namespace

KeyType pcie_link() {
  return written_as("PCIe link", "[Gg][Ee][Nn] *[0-9]+(?: *[Xx] *[0-9]+)?|[Xx] *[0-9]+",
                    {"gen5 x16", "gen4", "x8"});
}

const KeyType& gpu_keys() {
  static const KeyType keys = map_of({
      {"model", one_model_of(gpu_models(), "GPU model"), "The GPU is of this model."},
      {"compute_capability", whole_number(30, 999),
       "This describes any other GPU, in place of `model`; 90 is Hopper."},
      {"gdr", true_or_false(), "The GPU supports GPUDirect RDMA.", "true, except for GeForce"},
      {"c2c", data_rate(), "A C2C link of this rate joins the GPU to its CPU."},
  });
  return keys;
}

const KeyType& cpu_keys() {
  const char* seen = "NCCL sees this CPU family and model number.";
  static const KeyType keys = map_of({
      {"model", one_model_of(cpu_models(), "CPU model"),
       "A typical socket of this model supplies the other figures."},
      {"numa_per_socket", whole_number(1, 16),
       "So many NUMA nodes share a socket's threads, memory and link.", "1"},
      {"cores", whole_number(1, yaml_parts::most_cpu_threads), "One NUMA node has so many hardware threads."},
      {"memory", data_rate(), "One NUMA node's memory carries this, reads and writes together."},
      {"link", data_rate(), "The link to each other NUMA node carries this."},
      {"vendor", one_word_of(cpu_vendor_names), "NCCL sees this vendor, which steers its choices."},
      {"family_id", any_index(), seen},
      {"model_id", any_index(), seen},
  });
  return keys;
}

const KeyType& nvlink_keys() {
  static const KeyType links = whole_number(1, 256);
  static const KeyType keys = map_of({
      {"switch", links, "Every GPU has so many links to the NVSwitch."},
      {"mesh", links, "Every pair of GPUs has so many links."},
      {"pairs", names_to(links, "[0-9]+ *- *[0-9]+|[0-9]+-switch"),
       "These ranks have so many links, as in `{0-1: 2, 2-switch: 9}`."},
      {"rate", data_rate(), "One link carries this in each direction.", "the GPU's"},
  });
  return keys;
}

const KeyType& port_keys() {
  static const KeyType keys = map_of({
      name_key(),
      {"speed", data_rate(), "The port has this speed.", "`network.speed`"},
      {"gdr", true_or_false(), "The port supports GPUDirect RDMA.", "`network.gdr`"},
      index_key(),
      {"port", any_index(), "The port has this number on its card.", "its place"},
      {"guid", any_text(), "The card has this GUID."},
      {"latency", time_span(), "The network plugin reports this latency, which only steers NCCL's choices."},
  });
  return keys;
}

const KeyType& gpu_device_keys() {
  static const KeyType keys =
      device_keys({"gpu", same_as("GPU"), "The device is a GPU; a value refines the topology's `gpu`."}) +
      map_of(
          {name_key(), {"rank", any_index(), "The GPU has this place in a job.", "its index"}, index_key()});
  return keys;
}

const KeyType& switch_device_keys() {
  static const KeyType keys = device_keys({"switch", one_or_more(same_as("device")),
                                           "The device is a PCIe switch with these devices below it."}) +
                              map_of({name_key()});
  return keys;
}

const KeyType& nic_device_keys(bool lists_ports) {
  static const KeyType card =
      device_keys({"nic", no_value(), "The device is a NIC, as in `{nic, speed: 400Gb/s}`."}) +
      map_of({{"ports", one_or_more(port_keys().called("port")),
               "These ports share the NIC's link, each with its own keys from `speed` to `latency`."}});
  static const KeyType with_one_port = card + port_keys();
  return lists_ports ? card : with_one_port;
}

const KeyType& numa_node_keys() {
  static const KeyType keys = map_of({
      {"devices", one_or_more(any_device()),
       "Its root ports lead to these, as in `[gpu, {switch: [gpu, nic]}]`."},
      copies_key(),
      name_key(),
      {"id", any_index(-1), "The NUMA node has this number on its host.", "its place"},
      {"cpu", same_as("CPU"), "This refines the topology's `cpu`."},
  });
  return keys;
}

const KeyType& host_keys() {
  static const KeyType keys = map_of({
      {"numa_nodes", one_or_more(numa_node_keys().called("NUMA node")),
       "The host's devices hang from these NUMA nodes."},
      {"side_links", list_of(list_of(any_text())),
       "Direct links join these named PCIe switches, as in `[[left, right]]`."},
  });
  return keys;
}

const KeyType& inside_keys() {
  static const KeyType keys =
      map_of({
          {"gpu", model_or_map(gpu_keys(), "GPU"), "This is the GPU, as a model's name or a map."},
          {"cpu", model_or_map(cpu_keys(), "CPU"), "This is the CPU, as a model's name or a map.",
           "typical of the PCIe generation"},
          {"pcie", pcie_link(), "Every device that states no link has this one.",
           "the GPU's generation, x16"},
          {"pcie_gen", whole_number(1, newest_pcie_generation), "This replaces the generation in `pcie`."},
          {"nvlink", either({nvlink_keys(), the_word_none()}), "The GPUs have these NVLinks.", "none"},
          {"gpus", whole_number(1, 64), "In place of `numa_nodes`, so many GPUs sit on root ports."},
          {"sockets", whole_number(1).limited_to("1 to `gpus`"), "Those GPUs are split over so many sockets.",
           "2 from four GPUs up, else 1"},
      }) +
      host_keys() +
      map_of({
          {"hosts", one_or_more(host_keys().called("host"), Blueprint::most_hosts),
           "These unlike hosts, each with `numa_nodes` and `side_links`, form one NVLink domain."},
      });
  return keys;
}

const KeyType& node_type_keys() {
  static const KeyType keys =
      map_of({
          {"at", index_ranges(), "These nodes are of this type."},
          {"count", whole_number(1, most_gpus), "In place of `at`, so many nodes of this type are added."},
          {"network", nic_keys(), "The type has these NICs, with the keys from `kind` to `fuse`."},
      }) +
      machine_keys();
  return keys;
}

const KeyType& topology_keys() {
  static const KeyType keys =
      map_of({
          format_key(topology_format),
          {"nodes", whole_number(1, most_gpus),
           "The cluster has so many hosts, or trays for the NVL72 presets.", "1"},
      }) +
      machine_keys() +
      map_of({
          {"network", network_keys(), "This describes the NICs and the network."},
          {"fabric", either({fabric_keys(), file_path(), the_word_none()}),
           "These switches join the nodes; a path is short for `file`.",
           "one switch, or past 64 nodes a fat tree"},
          {"node_types", one_or_more(node_type_keys().called("node type")),
           "These nodes differ; each type also takes the keys from `name` to `hosts`."},
          {"loopback", true_or_false(), "Every node is a rank on the same GPU and cores, over TCP.", "false"},
          {"costs", same_as("costs"), "These costs of this hardware replace the built-in ones."},
      });
  return keys;
}

}  // namespace collsim::inline hardware
