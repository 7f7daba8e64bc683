#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "model/base/unit_text.hpp"
#include "model/hardware/wording.hpp"
#include "model/nccl/traffic.hpp"
#include "model/scenario/distance.hpp"
#include "sim/study/gain.hpp"
#include "tools/report/explain_report.hpp"
#include "tools/report/moe_text.hpp"
#include "tools/report/ranges.hpp"
#include "tools/report/results.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

constexpr std::size_t most_link_rows = 12;

std::string gigabytes(Rate rate) { return fixed(rate.gigabytes(), rate < 10_GBps ? 2 : 1); }

std::string exactly(Bytes size) {
  return size < 10_KiB || size % 1_KiB == Bytes()
             ? to_string(size)
             : fmt::format("{} (about {})", to_string(size), describe_size(size));
}

std::string_view meaning_of(Limit limit) {
  constexpr ByLimit<std::string_view> meanings{
      {"hops and the fixed cost of each step", "launching and starting kernels", "the SMs' copying", "NVLink",
       "PCIe", "CPU links", "host memory", "the NICs", "the links between switches", "credits and windows",
       "the limit of a TCP flow", "the socket threads", "the proxy thread", "the CPU cores"}};
  return meanings[limit];
}

std::string summarise(const System& system, const Explanation& explanation) {
  const CallResult& pick = explanation.call.pick;
  const Timing& timing = pick.timing.value();
  std::string text =
      fmt::format("\n{} of {} is predicted to take {} us, at a busbw of {} GB/s.\nIt runs {} on {}.\n",
                  name(pick.call.collective), exactly(pick.call.size), fixed(timing.time.us()),
                  gigabytes(bus_bandwidth(pick, system.layout().ranks())), pair_of(pick.choice),
                  count_of(pick.choice.channels, pick.call.moe ? "SM" : "channel"));
  const TimeRange& range = pick.range.value();
  text += fmt::format("In 80% of runs, it should take {} to {} us.\n", fixed(range.low.us()),
                      fixed(range.high.us()));
  RangeNotes notes;
  notes.add(range);
  for (const std::string& sentence : notes.sentences()) text += paragraph(sentence, 0);
  const double saved = timing.time > Time() ? 1 - ratio(explanation.relieved, timing.time) : 0;
  text += paragraph(
      fmt::format(
          "The bottleneck is {}. If all parts of {} were twice as fast, the call would take {} less time.",
          describe_bottleneck(pick), bottleneck_of(pick).relief.size() > 1 ? "these kinds" : "this kind",
          percent(saved)),
      0);
  if (const Time round_trip = spans_distance(system.scenario())
                                  ? system.cluster().fabric->switches().longest_latency() * 2
                                  : Time();
      round_trip > Time()) {
    text += paragraph(fmt::format("The longest link has a round trip of {} us. A connection over it sends no "
                                  "more than its buffer in each.",
                                  fixed(round_trip.us())),
                      0);
  }
  if (const Rival* winner = explanation.call.winner()) {
    text += fmt::format("Its choice of algorithm and protocol takes {} longer than {} would.\n",
                        percent(explanation.call.loss()), pair_of(winner->candidate));
  }
  if (explanation.sizes.size() > 1) text += "To explain another size, give --size.\n";
  return text;
}

std::string describe_remedies(const Explanation& explanation, int ranks) {
  const auto outcome = [&](const Remedy& change) {
    return fmt::format(", busbw {} GB/s, then limited by {}", gigabytes(bus_bandwidth(change.result, ranks)),
                       name(bottleneck_of(change.result).kind));
  };
  std::string text = describe_changes(explanation.changes, explanation.not_tried,
                                      {explanation.call.pick.range.value(),
                                       [&](const Remedy& change) { return gain_range(explanation, change); },
                                       outcome, !explanation.held_back.empty()});
  for (const Remedy& change : explanation.held_back) {
    text += paragraph(fmt::format("This would be {:.2f}x as fast, but is held back: {}. It {}.", change.gain,
                                  change.description, change.harm));
  }
  if (!explanation.held_back.empty())
    text +=
        "  If the job makes no such calls, tell `sim tune` so with --other-calls. It also combines "
        "settings.\n";
  return text;
}

std::string describe_time(const Timing& timing) {
  if (timing.time == Time()) return "";
  Table table;
  for (std::size_t index = 0; index < time_use_names.size(); ++index) {
    const auto use = static_cast<TimeUse>(index);
    std::vector<Limit> limits;
    for (std::size_t i = 0; i < limit_names.size(); ++i) {
      if (use_of(static_cast<Limit>(i)) == use && timing.path[i] * 200 >= timing.time)
        limits.push_back(static_cast<Limit>(i));
    }
    std::ranges::stable_sort(limits, std::greater(), [&](Limit limit) { return timing.path[limit]; });
    std::vector<std::string> parts;
    parts.reserve(limits.size());
    for (const Limit limit : limits) {
      parts.push_back(std::string(meaning_of(limit)) +
                      (limits.size() > 1 ? " " + percent(ratio(timing.path[limit], timing.time)) : ""));
    }
    const Time time = time_in(timing, use);
    const double share = ratio(time, timing.time);
    table.row()
        .text("", time_use_names[index])
        .time("time", time)
        .number("share", percent(share))
        .text("", bar(share))
        .text("spent on", fmt::format("{}", fmt::join(parts, ", ")));
  }
  return "\nWhere the time goes, along the critical path\n" + table.to_plain_text();
}

std::string describe_knee(const Knee& knee) {
  return paragraph(fmt::format(
      "busbw peaks at {} GB/s (at {}), and reaches 90% of that at {}.{}", gigabytes(knee.peak),
      to_string(knee.peak_size), to_string(knee.size),
      knee.size * 2 > knee.largest
          ? fmt::format(" It is still rising at {}, the largest size tried.", to_string(knee.largest))
          : ""));
}

std::string describe_bandwidth(const System& system, const Explanation& explanation) {
  const CallResult& pick = explanation.call.pick;
  if (pick.call.size == Bytes()) return "";
  const int ranks = system.layout().ranks();
  const Rate busbw = bus_bandwidth(pick, ranks);
  Table table;
  const auto add = [&](std::string_view what, Rate rate, const std::string& meaning) {
    table.row().text("", what).number("GB/s", gigabytes(rate)).text("", meaning);
  };
  add("algbw", pick.call.size / pick.timing.value().time, "the size divided by the time");
  add("busbw", busbw,
      fmt::format("algbw x {:.3g}, the factor that nccl-tests uses for {}", bus_factor(pick.call, ranks),
                  pick.call.moe ? "an all-to-all" : "every algorithm"));
  std::vector<std::string_view> outrun;
  for (const WireRate& wire : explanation.wire) {
    const std::string ports = wire.kind != Limit::nic ? ""
                              : wire.links < wire.fitted_ports
                                  ? fmt::format(" in {} of its {} ports", wire.links, wire.fitted_ports)
                                  : " in " + count_of(wire.links, "port");
    add(name(wire.kind), wire.rate,
        fmt::format("what the busiest {} carries in one direction: {} of {} GB/s{}", wire.per,
                    percent(ratio(wire.rate, wire.capacity)), gigabytes(wire.capacity), ports));
    if (wire.per != "link" && busbw > wire.rate * 1.05) outrun.push_back(meaning_of(wire.kind));
  }
  std::string text = "\nBandwidth\n" + table.to_plain_text();
  if (!outrun.empty() && !is_point_to_point(pick.call.collective) &&
      pick.choice.algorithm != Algorithm::ring) {
    text += paragraph(fmt::format(
        "busbw is above the rate on the wire because it assumes a ring, and {} sends less over {}.{}",
        name(pick.choice.algorithm), fmt::join(outrun, " and "),
        is_what_if(pick.choice.algorithm) ? "" : " To test the links, set NCCL_ALGO=Ring."));
  }
  if (pick.call.moe) text += paragraph(fmt::format("{}", fmt::join(about_tokens(pick), " ")));
  return explanation.knee ? text + describe_knee(*explanation.knee) : text;
}

std::string describe_candidates(const System& system, const Contest& contest) {
  const CallResult& pick = contest.pick;
  if (system.layout().ranks() == 1 || pick.call.moe) return "";
  if (contest.rivals.empty())
    return fmt::format(
        "\nAlgorithms and protocols\n  There is none to choose, because NCCL runs {} as sends and "
        "receives.\n",
        name(pick.call.collective));
  const bool what_if = is_what_if(pick.choice.algorithm);
  Table table;
  for (const Rival& rival : contest.rivals) {
    std::string remark = &rival == contest.winner() ? "fastest" : rival.why_not;
    if (&rival == &contest.rivals.front()) {
      remark = std::string(what_if                                ? "chosen"
                           : pick.choice.chooser == Chooser::nccl ? "NCCL's choice"
                                                                  : "the tuner's choice") +
               (contest.winner() != nullptr ? ", takes " + percent(contest.loss()) + " longer" : "");
    }
    const auto busbw_at = [&](Time time) {
      return Rate::from_gigabytes(busbw(pick.call, time, system.layout().ranks()));
    };
    table.row()
        .text("algorithm", name(rival.candidate.algorithm))
        .text("protocol", name(rival.candidate.protocol))
        .count("channels", rival.channels)
        .time(what_if ? "estimate" : "NCCL's estimate", rival.candidate.estimate)
        .time("simulated", rival.time)
        .number("busbw", rival.time ? gigabytes(busbw_at(*rival.time)) : "-", "GB/s")
        .text("", remark);
  }
  const Settings& settings = system.plan().settings();
  const bool narrowed = settings.given.contains("NCCL_ALGO") || settings.given.contains("NCCL_PROTO");
  return fmt::format("\nAlgorithms and protocols{}\n",
                     narrowed ? " that NCCL_ALGO and NCCL_PROTO allow" : "") +
         table.to_plain_text();
}

/// One row for each run of sizes with the same pick, limit and faster rival.
std::string describe_sizes(const Explanation& explanation, int ranks) {
  const std::vector<Contest>& sizes = explanation.sizes;
  if (sizes.size() == 1) return "";
  const auto story = [](const Contest& contest) {
    const Rival* winner = contest.winner();
    return std::array{pair_of(contest.pick.choice), std::string(name(bottleneck_of(contest.pick).kind)),
                      winner != nullptr ? pair_of(winner->candidate) : ""};
  };
  const auto span = [](const std::string& from, const std::string& to) {
    return from == to ? from : from + " - " + to;
  };
  const bool any_loss =
      std::ranges::any_of(sizes, [](const Contest& contest) { return contest.winner() != nullptr; });
  Table table;
  for (auto first = sizes.begin(); first != sizes.end();) {
    const auto end =
        std::find_if(first, sizes.end(), [&](const Contest& other) { return story(other) != story(*first); });
    const CallResult& last = std::prev(end)->pick;
    const auto [least, most] = std::ranges::minmax_element(first, end, {}, &Contest::loss);
    const auto [pick, limit, winner] = story(*first);
    table.row()
        .text("sizes", span(describe_size(first->pick.call.size), describe_size(last.call.size)))
        .text("choice", pick)
        .text("busbw",
              span(gigabytes(bus_bandwidth(first->pick, ranks)), gigabytes(bus_bandwidth(last, ranks))),
              "GB/s")
        .text("bottleneck", limit);
    if (!winner.empty())
      table.text("takes longer by", span(percent(least->loss()), percent(most->loss()))).text("than", winner);
    first = end;
  }
  std::string text = "\nBy size\n" + table.to_plain_text();
  if (explanation.call.rivals.size() < 2) return text;
  if (!explanation.rivals_at_all_sizes)
    return text + "  This job is slow to simulate, so the other choices were tried only at the size above.\n";
  return text + (any_loss ? "  These differences are predictions, and are least certain at middle sizes. "
                            "Measure before you act.\n"
                          : "  No other algorithm or protocol was more than 2% faster at any size.\n");
}

/// Links whose names differ only in their numbers, and whose loads are the same.
bool are_alike(const LinkLoad& a, const LinkLoad& b) {
  const auto letters = [](std::string text) {
    std::erase_if(text, [](unsigned char c) { return std::isdigit(c) != 0; });
    return text;
  };
  const auto near = [](double factor) { return std::abs(factor - 1) < 0.01; };
  return near(ratio(a.bytes, b.bytes)) && near(ratio(a.capacity, b.capacity)) &&
         letters(a.name) == letters(b.name);
}

std::string describe_links(const CallRecord& record) {
  if (record.links.empty()) return "";
  std::vector<std::pair<const LinkLoad*, int>> groups;
  int others = 0;
  for (const LinkLoad& link : record.links) {
    const auto group =
        std::ranges::find_if(groups, [&](const auto& known) { return are_alike(*known.first, link); });
    if (group != groups.end()) {
      ++group->second;
      if (link.name < group->first->name) group->first = &link;
    } else if (groups.size() < most_link_rows) {
      groups.emplace_back(&link, 1);
    } else {
      ++others;
    }
  }
  Table table;
  for (const auto& [link, count] : groups) {
    table.row()
        .text("kind", name(link->kind))
        .text("link", link->name)
        .count("such links", count)
        .number("carries", describe_size(link->bytes))
        .number("rate", gigabytes(link->rate), "GB/s")
        .number("capacity", gigabytes(link->capacity), "GB/s")
        .number("busy", percent(link->utilisation))
        .text("", bar(link->utilisation));
  }
  std::string text = "\nLoad on the links, in one call\n" + table.to_plain_text();
  if (others > 0) text += fmt::format("  --format json lists {} more, none of them busier.\n", others);
  return text + paragraph("A link is busier than its rate suggests, because it also carries overhead." +
                          (record.links_note ? " " + *record.links_note : ""));
}

/// The busiest of each other kind of part that matters.
std::string describe_other_parts(const Timing& timing) {
  std::string text;
  for (const Limit limit : {Limit::host_memory, Limit::proxy_thread, Limit::socket_thread, Limit::cpu_cores,
                            Limit::tcp_flow, Limit::window}) {
    const std::optional<Load>& load = timing.busiest[limit];
    if (load && load->utilisation >= 0.1)
      text += fmt::format("{}{}, {}", text.empty() ? "These parts are busy too: " : "; ", load->name,
                          percent(load->utilisation));
  }
  return text.empty() ? "" : paragraph(text + ".");
}

}  // namespace

std::string explanation_to_text(const System& system, const Explanation& explanation) {
  const int ranks = system.layout().ranks();
  const CallResult& pick = explanation.call.pick;
  return describe_system(system) + summarise(system, explanation) + describe_remedies(explanation, ranks) +
         describe_time(pick.timing.value()) + describe_bandwidth(system, explanation) +
         describe_candidates(system, explanation.call) + describe_sizes(explanation, ranks) +
         describe_links(explanation.record) + describe_other_parts(pick.timing.value()) +
         describe_routes(system, explanation.routes, pick.choice.algorithm);
}

}  // namespace collsim::report
