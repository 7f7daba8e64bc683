// Reads a machine from Linux's sysfs, into the XML that NCCL would make of it.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <map>

#include "model/base/spelling.hpp"
#include "model/base/unit_text.hpp"
#include "model/hardware/import/importers.hpp"
#include "model/hardware/import/nccl_xml.hpp"
#include "model/hardware/import/nearest_preset.hpp"

namespace collsim::inline hardware {
namespace {

namespace fs = std::filesystem;

/// The first line of an attribute; empty if it cannot be read.
std::string attribute(const fs::path& path) {
  std::array<char, 4096> line{};
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored)) std::ifstream(path).get(line.data(), line.size());
  return std::string(trim(line.data()));
}

std::vector<fs::path> entries(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
    paths.push_back(entry.path());
  // Shorter names first, so that mlx5_2 comes before mlx5_10.
  std::ranges::sort(paths, {}, [](const fs::path& path) { return std::pair(path.native().size(), path); });
  return paths;
}

bool is_pci_device(const fs::path& path) {
  const std::string name = path.filename();
  return std::ranges::count(name, ':') == 2 && name.size() > 2 && name.end()[-2] == '.';
}

/// The folder of the PCI device that a link leads to or below; empty if there is none.
fs::path pci_device_of(const fs::path& link) {
  std::error_code ignored;
  fs::path path = fs::canonical(link, ignored);
  while (path.has_relative_path() && !is_pci_device(path)) path = path.parent_path();
  return is_pci_device(path) ? path : fs::path();
}

double leading_number(const std::string& text) { return parse_number(split(text, ' ').front()).value_or(0); }

int hex_after(std::string_view text, std::string_view label) {
  const std::size_t at = text.find(label);
  text = at == std::string_view::npos ? "" : text.substr(at + label.size(), 4);
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, 16);
  return number;
}

struct Interface {
  fs::path device;
  std::string name;
  int port;  // from 1 for RDMA, and 0 for sockets
  double megabits;
  NetworkKind kind;
};

/// The RDMA ports that are up or, as for NCCL, the other interfaces if there are none.
std::vector<Interface> find_interfaces(const fs::path& root) {
  std::vector<Interface> found;
  for (const fs::path& card : entries(root / "class/infiniband")) {
    const fs::path device = pci_device_of(card / "device");
    for (const fs::path& port : entries(card / "ports")) {
      if (device.empty() || !attribute(port / "state").ends_with("ACTIVE")) continue;
      const std::string layer = attribute(port / "link_layer");
      const int number = parse_count(port.filename().string()).value_or(1);
      found.push_back({device, card.filename().string() + (number > 1 ? fmt::format(":{}", number) : ""),
                       number, leading_number(attribute(port / "rate")) * 1e3,
                       attribute(device / "vendor") == "0x1d0f" ? NetworkKind::efa
                       : layer == "Ethernet"                    ? NetworkKind::roce
                                                                : NetworkKind::infiniband});
    }
  }
  if (!found.empty()) return found;
  for (const fs::path& net : entries(root / "class/net")) {
    const fs::path device = pci_device_of(net / "device");
    if (device.empty() || attribute(net / "operstate") != "up") continue;
    const std::string name = net.filename();
    found.push_back({device, name, 0, leading_number(attribute(net / "speed")),
                     name.starts_with("hsn") ? NetworkKind::slingshot : NetworkKind::tcp});
  }
  if (std::ranges::count(found, NetworkKind::slingshot, &Interface::kind) > 0)
    std::erase_if(found, [](const Interface& one) { return one.kind != NetworkKind::slingshot; });
  return found;
}

class SystemBuilder {
 public:
  explicit SystemBuilder(fs::path root) : root_(std::move(root)), system_(element("system")) {}

  const XmlElement& system() const { return system_; }

  /// Adds a device with the switches above it, unless it is there.
  XmlElement& add(const fs::path& device) {
    // Two levels up is a switch's own port towards the CPU, and between them its port towards the device.
    const fs::path upper = device.parent_path().parent_path();
    XmlElement& parent = is_pci_device(upper) ? add(upper) : numa_node(attribute(device / "numa_node"));
    for (XmlElement& child : parent.children) {
      if (child.text("busid") == device.filename()) return child;
    }
    XmlElement pci = element("pci");
    set(pci, "busid", device.filename().string());
    for (const char* name : {"class", "vendor", "device", "subsystem_vendor", "subsystem_device"})
      set(pci, name, attribute(device / name));
    set(pci, "link_speed", slower_end(device, "max_link_speed") + " GT/s");
    set(pci, "link_width", slower_end(device, "max_link_width"));
    return parent.children.emplace_back(std::move(pci));
  }

  void add(const Interface& interface, int index) {
    XmlElement net = element("net");
    set(net, "name", interface.name);
    set(net, "dev", index);
    set(net, "port", interface.port);
    if (interface.megabits > 0 && interface.megabits < 1e7)
      set(net, "speed", static_cast<int>(interface.megabits));
    XmlElement& pci = add(interface.device);
    if (pci.children.empty()) pci.children.push_back(element("nic"));
    pci.children.front().children.push_back(std::move(net));
  }

 private:
  XmlElement element(const std::string& name) const { return {name, Value(Value::Kind::map, {root_})}; }
  static void set(XmlElement& element, const std::string& name, const auto& value) {
    element.attributes.put(name,
                           {Value::Kind::scalar, {element.where().file, 0, name}, fmt::to_string(value)});
  }

  /// What a link can do: an idle GPU lowers its current speed.
  static std::string slower_end(const fs::path& device, const char* name) {
    const double own = leading_number(attribute(device / name));
    const double port = leading_number(attribute(device.parent_path() / name));
    return fmt::to_string(port > 0 ? std::min(own, port) : own);
  }

  XmlElement& numa_node(const std::string& stated) {
    const std::string id = std::to_string(parse_count(stated).value_or(0));  // -1 on a machine of one node
    for (XmlElement& cpu : system_.children) {
      if (cpu.text("numaid") == id) return cpu;
    }
    XmlElement cpu = element("cpu");
    set(cpu, "numaid", id);
    set(cpu, "affinity", attribute(root_ / "devices/system/node" / ("node" + id) / "cpumap"));
    // As in "cpu:type:x86,ven0002fam0019mod0011:feature:...", with Linux's numbers for the vendors.
    const std::string alias = attribute(root_ / "devices/system/cpu/modalias");
    const int vendor = hex_after(alias, "ven");
    const int family = hex_after(alias, "fam");
    if (alias.starts_with("cpu:type:aarch64")) set(cpu, "arch", "arm64");
    if (alias.starts_with("cpu:type:x86") && (vendor == 0 || vendor == 2)) {
      set(cpu, "arch", "x86_64");
      set(cpu, "vendor", vendor == 0 ? "GenuineIntel" : "AuthenticAMD");
      set(cpu, "familyid", family > 15 ? 15 + 16 * (family - 15) : family);  // as NCCL adds up CPUID's fields
      set(cpu, "modelid", hex_after(alias, "mod"));
    }
    return system_.children.emplace_back(std::move(cpu));
  }

  fs::path root_;
  XmlElement system_;
};

/// Names by bus id, which nvidia-smi writes with a longer domain than Linux does.
std::map<std::string, std::string> listed_gpus(std::string_view text) {
  constexpr std::size_t bus_id_length = 12;
  std::map<std::string, std::string> gpus;
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> fields = split(line, ',');
    if (fields.size() == 2 && fields[0].size() >= bus_id_length)
      gpus.emplace(lower_case(fields[0].substr(fields[0].size() - bus_id_length)), fields[1]);
  }
  return gpus;
}

/// A container sees all of its host's devices in sysfs, but only its own in nvidia-smi.
std::vector<fs::path> find_gpus(const fs::path& root, const std::map<std::string, std::string>& listed) {
  std::vector<fs::path> gpus;
  for (const fs::path& link : entries(root / "bus/pci/devices")) {
    const bool is_gpu =
        attribute(link / "vendor") == "0x10de" && attribute(link / "class").starts_with("0x03");
    if (is_gpu && (listed.empty() || listed.contains(link.filename()))) gpus.push_back(pci_device_of(link));
  }
  std::erase(gpus, fs::path());
  return gpus;
}

Sketch read_sysfs(const fs::path& root, const std::vector<fs::path>& gpus) {
  SystemBuilder builder(root);
  for (const fs::path& gpu : gpus) builder.add(gpu);
  const std::vector<Interface> interfaces = find_interfaces(root);
  for (int index = 0; index < std::ssize(interfaces); ++index) builder.add(interfaces[index], index);
  Sketch sketch = read_nccl_xml(builder.system(), "");
  if (!interfaces.empty()) {
    sketch.withdraw("network.kind");
    sketch.network = std::ranges::max_element(interfaces, {}, &Interface::megabits)->kind;
  }
  return sketch;
}

}  // namespace

Sketch detect_topology(const std::string& root, const NvidiaSmiOutput& smi) {
  if (std::error_code ignored; !fs::is_directory(root, ignored))
    throw InputError(Location{root}, "this is not a folder; expected the root of a sysfs, such as /sys");
  const std::map<std::string, std::string> listed = listed_gpus(smi.gpus);
  const std::vector<fs::path> gpus = find_gpus(root, listed);
  std::optional<Sketch> matrix =
      read_nvidia_smi_matrix(split_log(smi.matrix, "nvidia-smi topo -m"), "nvidia-smi topo -m");
  if (gpus.empty() && !matrix) {
    throw InputError(Location{root},
                     "no NVIDIA GPU is among the PCI devices, and nvidia-smi shows none; run this on "
                     "a GPU node, or give a preset or a file from one");
  }
  // A sandbox may hide the PCI devices.
  const bool sysfs_is_whole = !gpus.empty() && (!matrix || matrix->counts.gpus == std::ssize(gpus));
  Sketch sketch = sysfs_is_whole ? read_sysfs(root, gpus) : *matrix;
  if (sysfs_is_whole && matrix && matrix->states_nvlinks) {
    sketch.states_nvlinks = true;
    sketch.blueprint.nvlinks = matrix->blueprint.nvlinks;
    sketch.counts.nvlinks_per_gpu = matrix->counts.nvlinks_per_gpu;
    for (const TopologyAssumption& guess : matrix->assumed) {
      if (guess.key == "nvlink") sketch.assumed.push_back(guess);
    }
  }
  if (!listed.empty() && recognise_gpu(listed.begin()->second) != nullptr) {
    sketch.withdraw("gpu");
    sketch.gpu = listed.begin()->second;
  }
  return sketch;
}

}  // namespace collsim::inline hardware
