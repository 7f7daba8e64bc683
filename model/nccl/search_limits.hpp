#pragma once

#include <set>
#include <vector>

#include "model/nccl/view.hpp"

namespace collsim::inline nccl {

/// What bounds the search in a node.
struct SearchLimits {
  int compute_capability;
  std::vector<Rate> rates;  // that a channel may have, highest first
  Rate fastest_path;
  Rate gpu_total;  // the most that one GPU's links carry
  std::set<PathType> intra_types;
  std::set<PathType> inter_types;
  std::vector<Rate> ports;       // every channel comes in through one of these
  std::vector<Rate> host_links;  // and reaches its first GPU through one of these
};

SearchLimits search_limits(const View& view, const std::vector<NetDevice>& nics, const SearchRules& rules,
                           bool networked);

}  // namespace collsim::inline nccl
