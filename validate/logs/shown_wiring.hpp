#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/base/log_lines.hpp"
#include "model/hardware/import/sketch.hpp"

namespace collsim::logs {

/// How hosts are wired, as matrices of `nvidia-smi topo -m` among a log's lines or NCCL's own tree show it.
struct ShownWiring {
  std::vector<Sketch> hosts;
  std::string product;  // a line beside them that names a GPU
};

/// Null if there is none. One that is damaged gets a warning, as the log can be judged without it.
std::shared_ptr<const ShownWiring> read_pasted_matrices(std::span<const LogLine> lines,
                                                        const std::string& file, Warnings& warnings);

/// Null unless the lines hold the tree that NCCL_DEBUG_SUBSYS=GRAPH prints.
std::shared_ptr<const ShownWiring> read_logged_wiring(std::span<const LogLine> lines, const std::string& file,
                                                      Warnings& warnings);

}  // namespace collsim::logs
