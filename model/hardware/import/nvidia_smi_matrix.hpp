#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/base/diagnostics.hpp"
#include "model/base/log_lines.hpp"

namespace collsim::inline hardware {

/// What `nvidia-smi topo -m` prints.
struct SmiMatrix {
  /// What lies between two devices on PCIe, nearest first. NVLink hides it.
  enum class Distance { self, pix, pxb, phb, node, sys, unknown };

  struct Cell {
    Distance distance = Distance::unknown;
    int nvlinks = 0;

    bool operator==(const Cell&) const = default;
  };

  struct Row {
    std::string name;  // of a NIC, if the matrix gives one
    int line = 0;
    std::vector<Cell> cells;  // one for each row
    std::string cpus;         // of a GPU: "0-31,64-95"
    std::optional<int> numa_node;
  };

  int gpus = 0;
  std::vector<Row> rows;  // the GPUs, then the NICs
  bool has_header = false;
  bool shows_nvlink = true;  // not with -mp
  std::string product;       // a line beside the matrix that names a GPU
};

/// Finds the first matrix in pasted text, with or without its header and legend. Empty if there is none.
std::optional<SmiMatrix> parse_smi_matrix(std::span<const LogLine> lines, const std::string& file,
                                          Warnings& warnings);

}  // namespace collsim::inline hardware
