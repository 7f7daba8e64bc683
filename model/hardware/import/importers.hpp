#pragma once

#include <optional>
#include <span>
#include <string>

#include "model/hardware/import/debug_log.hpp"
#include "model/hardware/import/sketch.hpp"

namespace collsim::inline hardware {

/// Reads NCCL's XML, an NCCL log, the matrix of `nvidia-smi topo -m` or a fabric's file, whichever the
/// content shows. Empty for anything else.
std::optional<Sketch> import_topology(std::string_view text, const std::string& path);

/// Empty if the lines hold no matrix of `nvidia-smi topo -m`.
std::optional<Sketch> read_nvidia_smi_matrix(std::span<const LogLine> lines, const std::string& file);
/// Empty if the lines are not the output of NCCL or of nccl-tests. A matrix among them stands in for a tree
/// that the log lacks.
std::optional<Sketch> read_logged_topology(std::span<const LogLine> lines, const std::string& file);
/// A report often has the matrix of `nvidia-smi topo -m` beside a log. If the lines have one, the empty
/// sketch of the log becomes that machine, with only the NICs that NCCL found.
void take_pasted_matrix(std::span<const LogLine> lines, const DebugLog& log, Sketch& sketch);
/// Takes the GPU, its count and the network from the name of a cloud instance, if `text` holds a known one.
bool recognise_instance(std::string_view text, Sketch& sketch);

/// What nvidia-smi printed; empty if it is missing or failed.
struct NvidiaSmiOutput {
  std::string gpus;    // --query-gpu=pci.bus_id,name --format=csv,noheader
  std::string matrix;  // topo -m
};

/// Reads the machine whose sysfs is at `root`.
Sketch detect_topology(const std::string& root, const NvidiaSmiOutput& smi);

}  // namespace collsim::inline hardware
