#include "tools/report/run_rows.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>
#include <stdexcept>

#include "model/hardware/wording.hpp"
#include "model/nccl/traffic.hpp"
#include "model/scenario/faults.hpp"
#include "sim/experiment/experiment.hpp"
#include "tools/report/csv.hpp"
#include "tools/report/moe_text.hpp"
#include "tools/report/ranges.hpp"
#include "tools/report/results.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

// A figure that is wider, from 10 s or 10 TB/s, shifts the rest of its own row.
constexpr std::size_t time_width = 10;
constexpr std::size_t rate_width = 7;
constexpr std::size_t range_width = 11;

std::string describe_sockets(const Plan& plan, const Call& call) {
  if (!plan.sockets()) return "";
  const SocketPlan& sockets = *plan.sockets();
  if (sockets.threads == 0)
    return "# There are no socket threads, so each GPU's proxy thread copies all its data.\n";
  const ConnectionCounts counts = count_connections(plan, call);
  const auto totals = [&](int connections) {
    return count_of(connections * sockets.threads, "thread") + " and " +
           count_of(connections * sockets.sockets, "data socket");
  };
  return fmt::format(
      "# In each direction, a connection uses {}.\n# That makes up to {} per GPU, and {} per NIC.\n",
      totals(1), totals(counts.per_gpu), totals(counts.per_nic));
}

std::string heading(const CallResult& result) {
  const Call& call = result.call;
  std::string text =
      fmt::format("#\n# {}, {}\n", name(call.collective),
                  call.strategy != Strategy::nccl ? "with a what-if algorithm that NCCL does not have"
                  : result.timing                 ? "predicted"
                  : call.moe                      ? "as DeepEP would run it (not timed)"
                                                  : "as NCCL would run it (not timed)");
  if (call.moe) return text + fmt::format("# {}\n", fmt::join(about_tokens(result), "\n# "));
  if (call.collective != Collective::alltoallv) return text;
  const Traffic::Burden& hot = call.traffic->hottest();
  return text + fmt::format(
                    "# size is what the average rank sends. busbw is the rate of rank {}, which {} {:.2f} "
                    "times that much.\n",
                    hot.rank, hot.receives ? "receives" : "sends", hot.relative);
}

/// A result with every field that one of this call could have, where the run's first is `first`.
CallResult fullest_result(const System& system, const Call& call, CallResult first) {
  first.call = call;
  first.choice.routing = call.moe ? system.plan().choose(call).routing : nullptr;
  first.choice.algorithm = call.strategy == Strategy::nccl ? Algorithm::ring : Algorithm::bruck;
  if (!first.timing) return first;
  const SeedSpread::Draw draw{0, first.time()};
  if (count_draws(system) > 1) first.seeds = SeedSpread{1, draw, draw, draw};
  if (system.scenario().faults) first.culprit.emplace();
  return first;
}

}  // namespace

double slowdown(const CallResult& result) {
  return result.culprit ? ratio(result.timing->time, result.culprit->healthy) - 1 : 0;
}

RunTable::RunTable(const System& system) : system_(system) {
  const auto widen = [](std::size_t& width, std::string_view text) { width = std::max(width, text.size()); };
  for (const Call& call : largest_calls(system.scenario().calls)) {
    widen(size_width_, std::to_string(call.size.count()));
    widen(count_width_, std::to_string(call.block(system.layout().ranks()) / element_size(call.type)));
    if (call.moe) widen(algorithm_width_, name(Algorithm::deepep_low_latency));
    if (call.strategy != Strategy::nccl) widen(algorithm_width_, name(Algorithm::hierarchical_all_reduce));
  }
  if (system.plan().collnet_chain_search() || system.plan().collnet_direct_search())
    widen(algorithm_width_, name(Algorithm::collnet_direct));
  if (!system.scenario().faults) return;
  for (const Fault& fault : system.scenario().faults->list) widen(culprit_width_, fault.name);
}

std::string RunTable::lines_of(const CallResult& result) {
  const Call& call = result.call;
  const int ranks = system_.layout().ranks();
  Table table;
  const auto add_busbw = [&](const char* heading, Time time) {
    table.number(heading, fixed(busbw(call, time, ranks)), "GB/s").at_least(rate_width);
  };
  table.row().count("size", call.size.count(), "B").at_least(size_width_);
  table.count("count", call.block(ranks) / element_size(call.type), "elements").at_least(count_width_);
  table.text("type", name(call.type));
  if (result.timing) {
    table.time("time", result.time()).at_least(time_width);
    table.number("algbw", fixed(algbw(call, result.time())), "GB/s").at_least(rate_width);
    add_busbw("busbw", result.time());
  }
  if (result.timing && count_draws(system_) > 1) {
    add_busbw("best", result.seeds ? result.seeds->best.time : result.time());
    add_busbw("worst", result.seeds ? result.seeds->worst.time : result.time());
  }
  if (result.range)
    table.number("time range", describe_range(result.time(), *result.range), "80% of runs")
        .at_least(range_width);
  table.text("algorithm", name(result.choice.algorithm)).at_least(algorithm_width_);
  table.text("protocol", name(result.choice.protocol)).count("channels", result.choice.channels);
  if (result.timing && system_.scenario().faults) {
    table.number("faults add", result.culprit ? percent(slowdown(result)) : "-");
    table.text("culprit", result.culprit ? result.culprit->name : "-").at_least(culprit_width_);
  }
  // It is last, since its width cannot be known.
  if (result.timing) table.text("bottleneck", describe_bottleneck(result));

  std::string text = collective_ ? "" : describe_system(system_) + describe_sockets(system_.plan(), call);
  if (collective_ != call.collective) text += heading(result) + table.headings();
  collective_ = call.collective;
  return text + table.last_row();
}

RunPrinter::RunPrinter(const System& system, Format format, std::ostream& out)
    : system_(system), format_(format), out_(out), table_(system) {}

RunPrinter::~RunPrinter() = default;

std::string RunPrinter::csv_lines_of(const CallResult& result) {
  const int ranks = system_.layout().ranks();
  if (columns_) return columns_->row(result_to_json(result, ranks));
  columns_ = std::make_unique<CsvColumns>();
  for (const Call& call : largest_calls(system_.scenario().calls))
    columns_->add(as_record(result_to_json(fullest_result(system_, call, result), ranks)));
  return columns_->headings() + csv_lines_of(result);
}

bool RunPrinter::add(const CallResult& result) {
  if (format_ == Format::json) return false;
  const std::string lines = format_ == Format::csv ? csv_lines_of(result) : table_.lines_of(result);
  if (!(out_ << lines).flush()) throw std::runtime_error("could not write to standard output");
  printed_ += lines.size();
  return true;
}

void RunPrinter::finish(const Report& report, const Warnings& warnings) {
  if (printed_ == 0) return print(report, format_, warnings, out_);
  if (format_ == Format::table) out_ << std::string_view(report.text()).substr(printed_) << std::flush;
}

}  // namespace collsim::report
