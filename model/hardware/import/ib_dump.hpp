#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/hardware/import/ib_lines.hpp"

namespace collsim::inline hardware {

struct IbLink {
  int line = 0;
  IbMode mode;
  IbMode could_be;

  Rate best() const { return std::max(mode.rate(), could_be.rate()); }
};

/// The working links of an InfiniBand fabric, whichever tool listed them.
struct IbDump {
  struct Adapter : IbLink {
    std::string description;
    std::string port;
    int leaf = 0;
  };
  struct Cable : IbLink {
    int one = 0;
    int other = 0;
  };

  std::string path;
  std::vector<std::string> switches;  // unique names, in natural order
  std::vector<Adapter> adapters;
  std::vector<Cable> cables;  // between switches
  int routers = 0;
  int idle_ports = 0;  // of switches
};

bool looks_like_ib_dump(std::string_view text);
/// Throws InputError unless every link is listed from both its ends, as it is in a whole dump.
IbDump read_ib_dump(std::string_view text, const std::string& path, Warnings& warnings);

/// The healthy rate of some links of one kind: the commonest that they could run at, and of two such the
/// faster. Zero if the dump names none.
Rate usual_ib_rate(std::span<const IbLink> links);
/// "mlx5_2" comes before "mlx5_10".
bool is_naturally_before(std::string_view one, std::string_view other);

}  // namespace collsim::inline hardware
