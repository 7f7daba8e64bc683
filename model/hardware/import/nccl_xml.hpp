#pragma once

#include <string_view>

#include "model/hardware/import/sketch.hpp"
#include "model/hardware/import/xml.hpp"

namespace collsim::inline hardware {

/// Reads what NCCL writes to NCCL_TOPO_DUMP_FILE, or a hint for NCCL_TOPO_FILE, whose <gpu> is missing or
/// bare. The comments in the file's `text` may name the cloud instance that it is for.
Sketch read_nccl_xml(const XmlElement& system, std::string_view text);

}  // namespace collsim::inline hardware
