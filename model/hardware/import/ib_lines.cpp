// The four layouts follow the print statements of infiniband-diags, in rdma-core.

#include "model/hardware/import/ib_lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/base/integer_text.hpp"
#include "model/base/spelling.hpp"
#include "model/base/unit_text.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline hardware {
namespace {

constexpr std::ptrdiff_t most_dump_lines = 1'000'000;

/// In Gb/s of one lane.
struct IbSpeed {
  std::string_view name;
  double signalled;  // which iblinkinfo prints
  double nominal;
};

constexpr auto ib_speeds = std::to_array<IbSpeed>({{"?", 0, 0},
                                                   {"SDR", 2.5, 2.5},
                                                   {"DDR", 5, 5},
                                                   {"QDR", 10, 10},
                                                   {"FDR10", 10, 10},
                                                   {"FDR", 14.0625, 14},
                                                   {"EDR", 25.78125, 25},
                                                   {"HDR", 53.125, 50},
                                                   {"NDR", 106.25, 100},
                                                   {"XDR", 212.5, 200}});

template <class Test>
int find_ib_speed(Test test) {
  return static_cast<int>((std::ranges::find_if(ib_speeds, test) - ib_speeds.begin()) %
                          std::ssize(ib_speeds));
}

/// Takes a line apart from the left. What is not there is empty, and leaves the scanner incomplete.
class IbScanner {
 public:
  explicit IbScanner(std::string_view text) : rest_(text) {}

  bool is_complete() const { return is_complete_; }
  std::string_view rest() const { return trim(rest_); }
  std::string_view word() {
    rest_ = rest();
    const std::string_view found = cut(std::min(rest_.find_first_of(" \t"), rest_.size()), 0);
    is_complete_ = is_complete_ && !found.empty();
    return found;
  }
  /// Passes the mark too.
  std::string_view until(std::string_view mark) { return cut(rest_.find(mark), mark.size()); }
  std::string_view until_last(std::string_view mark) { return cut(rest_.rfind(mark), mark.size()); }
  std::string_view between(std::string_view open, std::string_view close) {
    until(open);
    return until(close);
  }
  /// A description may itself hold quotes.
  std::string_view description() {
    until("\"");
    return until_last("\"");
  }

 private:
  std::string_view cut(std::size_t length, std::size_t skipped) {
    is_complete_ = is_complete_ && length != std::string_view::npos;
    if (!is_complete_) return {};
    const std::string_view found = trim(rest_.substr(0, length));
    rest_.remove_prefix(length + skipped);
    return found;
  }

  std::string_view rest_;
  bool is_complete_ = true;
};

/// Finds "4xNDR", "4x NDR" or "4X 106.25 Gbps" among other words. What it lacks stays as in `mode`.
IbMode scan_ib_mode(std::string_view text, IbMode mode = {}) {
  IbScanner words(text);
  for (std::string_view word, before; !(word = words.word()).empty(); before = word) {
    const std::size_t x = word.find_first_of("xX");
    if (x == 1 || x == 2) {
      const int lanes = parse_integer(word.substr(0, x)).value_or(0);
      if (lanes > 0 && lanes <= 12) mode.lanes = lanes;
      word.remove_prefix(x + 1);
    }
    const double signalled = word.starts_with("Gbps") ? parse_number(before).value_or(0) : 0;
    const int speed = find_ib_speed([&](const IbSpeed& one) {
      return word == one.name || (signalled > 0 && signalled == one.signalled);
    });
    if (speed > 0) mode.speed = speed;
  }
  return mode;
}

IbNodeKind ib_kind_of(std::string_view word) {
  if (word == "S" || word == "SW") return IbNodeKind::a_switch;
  return word == "R" || word == "RT" ? IbNodeKind::router : IbNodeKind::adapter;
}

/// From "S-0002c90300000001".
IbEnd discovered_end(std::string_view name) {
  return {.node = std::string(name),
          .guid = name.substr(std::min<std::size_t>(2, name.size())),
          .kind = ib_kind_of(name.substr(0, 1))};
}

IbEnd end_with_guid(std::string_view guid) {
  if (guid.starts_with("0x")) guid.remove_prefix(2);
  return {.node = std::string(guid), .guid = guid};
}

enum class IbLine { other, node, port, listed_port, linked_node, linked_port };

IbLine classify_ib_line(std::string_view line) {
  const auto has = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
  IbScanner words(line);
  const std::string_view first = words.word();
  if (first.empty() || first.starts_with('#')) return IbLine::other;
  const bool names_node = has("\"S-") || has("\"H-") || has("\"R-");
  if (first == "Switch" || first == "Ca" || first == "Rt") return names_node ? IbLine::node : IbLine::other;
  if (first == "SW" || first == "CA" || first == "RT")
    return has(" 0x") ? IbLine::listed_port : IbLine::other;
  if (first == "CA:" || first == "Router:" || (first == "Switch:" && has("0x"))) return IbLine::linked_node;
  if (has("] ==(")) return IbLine::linked_port;
  return first.starts_with('[') && names_node ? IbLine::port : IbLine::other;
}

class IbLineReader {
 public:
  explicit IbLineReader(const std::string& path) : path_(path) {}

  void read(std::string_view line, int number) {
    IbScanner in(line);
    IbPortLine port{number, node_};
    const IbLine kind = classify_ib_line(line);
    if (kind == IbLine::other) return note_complaint(line, number);
    if (kind == IbLine::node) read_node(in);
    if (kind == IbLine::linked_node) read_linked_node(in);
    if (kind == IbLine::port) read_port(in, port);
    if (kind == IbLine::listed_port) read_listed_port(in, port);
    if (kind == IbLine::linked_port) read_linked_port(in, port);
    if (!in.is_complete())
      throw InputError({path_, number}, fmt::format("this line is cut off or wrapped: {}", quote(line)));
    if (kind == IbLine::node || kind == IbLine::linked_node) return;
    if (port.near.node.empty())
      throw InputError({path_, number}, "no line before this port names its node, so the start is cut off");
    ports_.push_back(std::move(port));
  }

  std::vector<IbPortLine> finish(Warnings& warnings) && {
    if (complaints_ > 0) {
      warnings.add({path_, first_complaint_},
                   fmt::format("the tool printed {}, so it may have missed parts of the fabric",
                               count_of(complaints_, "warning")));
    }
    return std::move(ports_);
  }

 private:
  void note_complaint(std::string_view line, int number) {
    const auto has = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
    if ((has("ibwarn") || has("iberror") || has(" failed")) && complaints_++ == 0) first_complaint_ = number;
  }

  /// Switch 65 "S-<guid>"  # "<description>" enhanced port 0 lid 1 lmc 0
  void read_node(IbScanner& in) {
    node_ = discovered_end(in.between("\"", "\""));
    node_.description = in.description();
  }

  /// [1] "H-<guid>"[1](<guid>)  # "<description>" lid 2 4xNDR
  static void read_port(IbScanner& in, IbPortLine& port) {
    port.near.port = in.between("[", "]");
    port.far = discovered_end(in.between("\"", "\""));
    port.far.port = in.between("[", "]");
    port.far.description = in.description();
    in.until("lid");
    in.word();
    port.mode = scan_ib_mode(in.word());
  }

  /// SW <lid> <port> <guid> 4x NDR - CA <lid> <port> <guid> ( '<description>' - '<description>' )
  static void read_listed_port(IbScanner& in, IbPortLine& port) {
    const auto read_end = [&] {
      const IbNodeKind kind = ib_kind_of(in.word());
      in.word();
      const std::string_view number = in.word();
      IbEnd end = end_with_guid(in.word());
      end.port = number;
      end.kind = kind;
      return end;
    };
    port.near = read_end();
    if (in.rest().find(" - ") >= in.rest().find('\'')) {
      in.until("'");
      port.near.description = in.until_last("'");
      return;
    }
    port.mode = scan_ib_mode(in.until(" - "));
    port.far = read_end();
    port.near.description = in.between("'", "' - '");
    port.far.description = in.until_last("'");
  }

  /// "Switch: <guid> <description>:" or "CA: <description>:"
  void read_linked_node(IbScanner& in) {
    const std::string_view kind = in.word();
    node_ = kind == "Switch:" ? end_with_guid(in.word()) : IbEnd();
    node_.kind = ib_kind_of(kind == "CA:" ? kind : kind.substr(0, 1));
    node_.description = in.until_last(":");
  }

  /// Returns the LID in "<lid> <port>[".
  static std::string_view read_address(IbScanner& in, IbEnd& end) {
    const std::string_view lid = in.word();
    end.port = in.until("[");
    return lid;
  }

  /// <lid> <port>[ ] ==( 4X 106.25 Gbps Active/ LinkUp)==> <lid> <port>[ ] "<description>" (Could be ...)
  /// An HCA's line starts with its GUID. With -l, both ends do, and the first has its description too.
  static void read_linked_port(IbScanner& in, IbPortLine& port) {
    IbScanner near(in.until("] ==("));
    const bool stands_alone = near.rest().find('"') != std::string_view::npos;
    if (stands_alone) {
      port.near = end_with_guid(near.word());
      port.near.description = near.description();
    } else if (near.rest().starts_with("0x")) {
      port.near.guid = end_with_guid(near.word()).guid;
    }
    // Without -l the far end has no GUID, so nodes go by their LID and description.
    const std::string_view near_lid = read_address(near, port.near);
    if (!stands_alone && port.near.kind != IbNodeKind::unstated)
      port.near.node = fmt::format("{} {}", near_lid, port.near.description);
    const std::string_view state = in.until("==>");
    port.is_active = state.find("Active/") != std::string_view::npos;
    if (state.find("Down/") != std::string_view::npos || in.rest().starts_with('"')) return;
    port.mode = scan_ib_mode(state);
    if (stands_alone) port.far = end_with_guid(in.word());
    const std::string_view far_lid = read_address(in, port.far);
    port.far.description = in.description();
    if (!stands_alone) port.far.node = fmt::format("{} {}", far_lid, port.far.description);
    port.could_be = scan_ib_mode(in.between("(", ")"), port.mode);
  }

  const std::string& path_;
  IbEnd node_;  // whose ports follow
  std::vector<IbPortLine> ports_;
  int complaints_ = 0;
  int first_complaint_ = 0;
};

}  // namespace

Rate IbMode::rate() const { return Rate::from_gigabits(lanes * ib_speeds.at(speed).nominal); }

std::string IbMode::name() const { return fmt::format("{}x {}", lanes, ib_speeds.at(speed).name); }

bool is_ib_dump_line(std::string_view line) {
  const IbLine kind = classify_ib_line(line);
  return (kind != IbLine::other && kind != IbLine::linked_node) || line.starts_with("Switch: 0x") ||
         line.starts_with("switchguid=") || line.starts_with("caguid=");
}

std::vector<IbPortLine> read_ib_lines(std::string_view text, const std::string& path, Warnings& warnings) {
  if (std::ranges::count(text, '\n') > most_dump_lines)
    throw InputError({path}, fmt::format("the dump is past the limit of {} lines", most_dump_lines));
  IbLineReader reader(path);
  int number = 0;
  for (const std::string_view line : split(text, '\n')) reader.read(line, ++number);
  return std::move(reader).finish(warnings);
}

}  // namespace collsim::inline hardware
