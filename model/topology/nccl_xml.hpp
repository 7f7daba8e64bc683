#pragma once

#include <string_view>

#include "model/topology/sketch.hpp"
#include "model/topology/xml.hpp"

namespace collsim {

/// Reads what NCCL writes to NCCL_TOPO_DUMP_FILE, or a hint for NCCL_TOPO_FILE, whose <gpu> is missing or
/// bare. The comments in the file's `text` may name the cloud instance that it is for.
Sketch read_nccl_xml(const XmlElement& system, std::string_view text);

}  // namespace collsim
