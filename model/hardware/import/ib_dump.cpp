#include "model/hardware/import/ib_dump.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "model/base/spelling.hpp"
#include "model/hardware/switches.hpp"

namespace collsim::inline hardware {
namespace {

/// The lines of each node's own ports.
using IbNodes = std::unordered_map<std::string_view, std::vector<const IbPortLine*>>;

/// `iblinkinfo -l` states no kinds, but only a switch's ports share one GUID.
bool is_ib_switch(const std::vector<const IbPortLine*>& ports) {
  const IbEnd& first = ports.front()->near;
  if (first.kind != IbNodeKind::unstated) return first.kind == IbNodeKind::a_switch;
  return first.port != ports.back()->near.port;
}

/// A managed switch calls itself "MF0;<host name>:<model>/U1", and any other by its chip and its maker.
std::string name_ib_switch(const IbEnd& end) {
  std::string_view text = end.description;
  if (const std::size_t start = text.find(';'); text.starts_with("MF") && start != std::string_view::npos)
    text = trim(text.substr(start + 1, text.find(':', start) - start - 1));
  if (text.empty() || text == "all" || text.ends_with("Mellanox Technologies"))
    return fmt::format("0x{}", end.guid);
  std::string name(text);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter < ' '; }, '_');
  return name;
}

/// Returns the number of each switch's node.
std::unordered_map<std::string_view, int> number_ib_switches(const IbNodes& nodes, IbDump& dump) {
  std::vector<std::pair<std::string, const IbEnd*>> named;
  std::map<std::string, int> uses;
  for (const auto& [node, ports] : nodes) {
    if (is_ib_switch(ports))
      ++uses[named.emplace_back(name_ib_switch(ports[0]->near), &ports[0]->near).first];
  }
  if (named.size() > most_graph_switches)
    throw InputError({dump.path},
                     fmt::format("the dump is past the limit of {} switches", most_graph_switches));
  for (auto& [name, end] : named) {
    if (uses[name] > 1) name += fmt::format("-0x{}", end->guid);
  }
  std::ranges::sort(named,
                    [](const auto& a, const auto& b) { return is_naturally_before(a.first, b.first); });
  std::unordered_map<std::string_view, int> numbers;
  for (auto& [name, end] : named) {
    if (!dump.switches.empty() && dump.switches.back() == name)
      throw InputError({dump.path},
                       fmt::format("switch {} is listed twice; keep one dump in a file", quote(name)));
    numbers.emplace(end->node, static_cast<int>(dump.switches.size()));
    dump.switches.push_back(std::move(name));
  }
  return numbers;
}

void require_both_ends(const std::vector<IbPortLine>& ports, const std::string& path) {
  std::set<std::pair<std::string_view, std::string_view>> listed;
  for (const IbPortLine& port : ports) {
    // Until the subnet manager gives out LIDs, ports that iblinkinfo shows cannot be told apart.
    if (!listed.emplace(port.near.node, port.near.port).second && port.is_active)
      throw InputError({path, port.line}, "this port is listed twice; keep one dump in a file");
  }
  for (const IbPortLine& port : ports) {
    if (port.far.node.empty() || !port.is_active || listed.contains({port.far.node, port.far.port})) continue;
    throw InputError(
        {path, port.line},
        fmt::format("this link leads to port {} of {}, which has no line of its own, so the dump "
                    "is cut off or filtered; give the tool's whole output",
                    quote(port.far.port), quote(port.far.description)));
  }
}

/// Without the codes that colour a terminal.
std::string uncoloured(std::string_view text) {
  std::string plain;
  for (std::size_t code = 0; (code = text.find("\x1b[")) != std::string_view::npos;) {
    plain += text.substr(0, code);
    const std::size_t last = text.find_first_not_of("0123456789;?", code + 2);
    text.remove_prefix(std::min(last, text.size() - 1) + 1);
  }
  return plain += text;
}

}  // namespace

bool looks_like_ib_dump(std::string_view text) {
  constexpr std::size_t telling_bytes = 1 << 20;  // the tool's warnings come first
  const std::string start = uncoloured(text.substr(0, telling_bytes));
  return std::ranges::any_of(split(start, '\n'), is_ib_dump_line);
}

IbDump read_ib_dump(std::string_view text, const std::string& path, Warnings& warnings) {
  const std::string plain = uncoloured(text);
  const std::vector<IbPortLine> ports = read_ib_lines(plain, path, warnings);
  IbNodes nodes;
  for (const IbPortLine& port : ports) nodes[port.near.node].push_back(&port);
  IbDump dump{path};
  const auto switches = number_ib_switches(nodes, dump);
  require_both_ends(ports, path);
  for (const IbPortLine& port : ports) {
    const auto near = switches.find(port.near.node);
    if (near == switches.end()) continue;
    const IbLink link{port.line, port.mode, port.could_be};
    if (port.far.node.empty() || !port.is_active) {
      ++dump.idle_ports;
    } else if (const auto far = switches.find(port.far.node); far != switches.end()) {
      if (near->second < far->second) dump.cables.push_back({link, near->second, far->second});
    } else if (nodes.at(port.far.node).front()->near.kind == IbNodeKind::router) {
      ++dump.routers;
    } else {
      dump.adapters.push_back(
          {link, std::string(port.far.description), std::string(port.far.port), near->second});
    }
  }
  if (dump.adapters.empty())
    throw InputError(
        {path},
        "no HCA has an active link to a switch, so the dump is cut off or filtered, or no subnet "
        "manager was running");
  return dump;
}

Rate usual_ib_rate(std::span<const IbLink> links) {
  // Where many links could all be faster, their cables or splitters are meant to be as they are.
  constexpr std::ptrdiff_t most_accidents = 8;
  const auto held_back =
      std::ranges::count_if(links, [](const IbLink& link) { return link.best() > link.mode.rate(); });
  const bool is_by_design = held_back > most_accidents && 2 * held_back > std::ssize(links);
  std::map<Rate, int> counts;
  for (const IbLink& link : links) ++counts[is_by_design ? link.mode.rate() : link.best()];
  counts[Rate()] = 0;
  const auto rarer = [](const auto& a, const auto& b) { return a.second < b.second; };
  return std::max_element(counts.rbegin(), counts.rend(), rarer)->first;
}

bool is_naturally_before(std::string_view one, std::string_view other) {
  // A run of digits goes by its value, and any other letter by itself.
  const auto take = [](std::string_view& text) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    std::string_view piece = text.substr(0, std::max<std::size_t>(digits, 1));
    text.remove_prefix(piece.size());
    const char lead = digits > 0 ? '0' : piece[0];
    while (piece.starts_with('0')) piece.remove_prefix(1);
    return std::tuple(lead, piece.size(), piece);
  };
  std::string_view a = one;
  std::string_view b = other;
  while (!a.empty() && !b.empty()) {
    if (const auto order = take(a) <=> take(b); std::is_neq(order)) return std::is_lt(order);
  }
  return a.empty() && b.empty() ? one < other : a.empty();
}

}  // namespace collsim::inline hardware
