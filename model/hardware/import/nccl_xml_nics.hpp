#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "model/hardware/import/sketch.hpp"
#include "model/hardware/import/xml.hpp"

namespace collsim::inline hardware::nccl_xml {

/// Adds NICs to the last host of a sketch, and guesses from them the kind of its network.
class NicReader {
 public:
  NicReader(Sketch& sketch, bool is_hint) : sketch_(sketch), is_hint_(is_hint) {}

  /// `holder` is the <pci> or <cpu> that the NIC is in. In a hint, `nic` may be bare, or that <pci> itself.
  void add(const XmlElement& nic, const XmlElement& holder, PartId parent);
  void finish_host();
  void state_network();

 private:
  struct SeenOnHost {
    std::map<std::pair<PartId, std::string>, PartId> cards;  // by parent, and bus id without the function
    std::set<std::string> port_names;
    int ports_end = 0;                     // one more than the highest index
    std::vector<PartId> unnumbered_ports;  // which come after those
  };

  Host& host() { return sketch_.blueprint.hosts.back(); }
  PartId find_or_add_card(const XmlElement& holder, PartId parent);
  void add_port(const XmlElement& net, const XmlElement& holder, PartId card);
  void weigh_port(const Part& port, const XmlElement& net, const XmlElement& holder);

  Sketch& sketch_;
  bool is_hint_;
  SeenOnHost seen_;
  Rate fastest_port_;
  Rate widest_slot_;
};

}  // namespace collsim::inline hardware::nccl_xml
