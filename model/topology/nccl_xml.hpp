#pragma once

#include "model/topology/blueprint.hpp"
#include "model/topology/xml.hpp"

namespace collsim {

/// Reads what NCCL writes to NCCL_TOPO_DUMP_FILE. The kind of network is a guess from the interfaces' names.
Blueprint read_nccl_xml(const XmlElement& system, Warnings& warnings);

}  // namespace collsim
