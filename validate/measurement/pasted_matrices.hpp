#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/input/log_lines.hpp"
#include "model/topology/sketch.hpp"

namespace collsim {

/// The matrices of `nvidia-smi topo -m` that stand among a log's lines.
struct PastedMatrices {
  std::vector<Sketch> hosts;
  std::string product;  // a line beside them that names a GPU
};

/// Null if there is none. One that is damaged gets a warning, as the log can be judged without it.
std::shared_ptr<const PastedMatrices> read_pasted_matrices(std::span<const LogLine> lines,
                                                           const std::string& file, Warnings& warnings);

}  // namespace collsim
