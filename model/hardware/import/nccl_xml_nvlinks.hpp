#pragma once

#include <span>
#include <string>

#include "model/hardware/import/sketch.hpp"
#include "model/hardware/import/xml.hpp"

namespace collsim::inline hardware::nccl_xml {

/// A GPU that is in the blueprint already.
struct FoundGpu {
  std::size_t host;
  PartId id;
  std::string bus;
  const XmlElement* element;
};

/// Adds the <nvlink> children of GPUs, which are in rank order.
void read_nvlinks(std::span<const FoundGpu> gpus, Sketch& sketch);

}  // namespace collsim::inline hardware::nccl_xml
