#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/base/diagnostics.hpp"
#include "model/base/units.hpp"

namespace collsim::inline hardware {

/// How an InfiniBand link runs. A part that the tool could not name is zero.
struct IbMode {
  int lanes = 0;
  int speed = 0;  // from 1 for SDR

  /// As links are sold, and as NCCL counts them. Zero if a part is unknown.
  Rate rate() const;
  /// "4x NDR".
  std::string name() const;
};

enum class IbNodeKind { unstated, a_switch, adapter, router };

struct IbEnd {
  std::string node;  // the same on every line that names this node
  std::string_view port;
  std::string_view description;
  std::string_view guid;  // in hexadecimal digits; may be empty at the far end
  IbNodeKind kind = IbNodeKind::unstated;
};

/// One port, as a line of a dump shows it. It points into the dump's text.
struct IbPortLine {
  int line = 0;
  IbEnd near;
  IbEnd far;  // with no node if nothing is plugged in
  bool is_active = true;
  IbMode mode;
  IbMode could_be;  // the best that both ends support, as far as the line says
};

bool is_ib_dump_line(std::string_view line);
/// The ports in the output of ibnetdiscover, `ibnetdiscover -p`, iblinkinfo or `iblinkinfo -l`.
std::vector<IbPortLine> read_ib_lines(std::string_view text, const std::string& path, Warnings& warnings);

}  // namespace collsim::inline hardware
