#include "validate/run/nccl/launched.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <sstream>

#include "validate/run/group/star.hpp"
#include "validate/run/host.hpp"
#include "validate/run/load/watch.hpp"

namespace collsim::run {
namespace {

using Texts = std::vector<std::string>;

// A child's line with one of these asks its parent to meet the other ranks for it.
constexpr std::string_view first_text_mark = "first ";
constexpr std::string_view mean_mark = "mean ";

Meeting meeting_through_parent(const LineSink& send, const Child::LineSource& receive) {
  const auto ask = [&](std::string_view mark, const std::string& text) {
    send(std::string(mark) + text);
    return receive();
  };
  return {
      [ask](const std::string& own) { return ask(first_text_mark, own); },
      [ask](Time own) { return Time::from_whole_ps(std::stoll(ask(mean_mark, std::to_string(own.ps())))); }};
}

std::string mean_of_texts(const Texts& texts) {
  std::int64_t total = 0;
  for (const std::string& text : texts)
    total += net::peer_number(text, 0, Time::never().ps() / net::most_ranks);
  return std::to_string(total / std::ssize(texts));
}

Texts rank_names(net::Group& group) {
  Texts names = group.all_gather(host_name());
  for (std::size_t rank = 0; rank < names.size(); ++rank)
    names[rank] = fmt::format("rank {} ({})", rank, names[rank]);
  return names;
}

/// The options that every rank acts on.
std::string shared_options(const NcclOptions& options) {
  std::string text = fmt::format("{} {} {}", options.quick, options.loopback, options.env);
  for (const Collective collective : options.collectives) text += fmt::format(" {}", name(collective));
  for (const Bytes size : options.sizes) text += fmt::format(" {}", size.count());
  return text;
}

class LaunchedProcess {
 public:
  LaunchedProcess(net::Group& group, const NcclOptions& options, const logs::Recorder& recorder,
                  const GpuSteps& steps)
      : group_(group),
        options_(options),
        recorder_(recorder),
        steps_(steps),
        star_(group, rank_names(group), options.patience) {}

  void run() {
    try {
      measure_all();
    } catch (const net::Dismissed&) {  // NOLINT(bugprone-empty-catch): the root says why.
    } catch (const std::exception& error) {
      const bool root_is_lost = !star_.is_root() && dynamic_cast<const net::PeerError*>(&error) != nullptr;
      if (!root_is_lost) star_.abort(error.what());
      if (root_is_lost || star_.is_root()) throw;
    }
  }

 private:
  void measure_all() {
    require_same_options();
    converse([&](const LineSink& send,
                 const Child::LineSource&) { send(steps_.inspect(options_.library).text()); },
             [&](const std::string& line) { equipment_ = Equipment::from_text(line); });
    take_seat();
    const std::vector gpus{equipment_.watched(seat_.gpu)};
    LoadWatch watch(recorder_, equipment_.cores, gpus,
                    [this](const std::string& own) { return gather(own); });
    for (NcclSetting setting : settings_of(options_, placement_.loopback, group_.ranks())) {
      setting.ranks = group_.ranks();
      measure(setting);
      watch.check(gpus);
    }
  }

  /// Empty but on the root.
  Texts gather(const std::string& own) {
    Texts all;
    star_.agree(own, [&](const Texts& texts) {
      all = texts;
      return "";
    });
    return all;
  }

  void require_same_options() {
    const Texts all = gather(shared_options(options_));
    for (int rank = 1; rank < std::ssize(all); ++rank) {
      if (all[rank] != all[0])
        throw InputError(star_.name(rank) + " was started with other flags than rank 0");
    }
  }

  void take_seat() {
    std::istringstream words(
        star_.round(equipment_.text(), [&](const Texts& texts) { return place(texts); }));
    words >> seat_.rank >> seat_.gpu >> placement_.loopback >> placement_.nodes;
  }

  /// On the root.
  Texts place(const Texts& texts) {
    std::vector<Equipment> processes;
    for (const std::string& text : texts) processes.push_back(Equipment::from_text(text));
    placement_ = place_ranks(processes, options_.loopback);
    equipment_.record(recorder_);
    recorder_.hardware("cores", std::to_string(placement_.cores));
    recorder_.hardware("ranks",
                       placement_.loopback
                           ? fmt::format("{} processes on one shared GPU, over loopback", texts.size())
                           : fmt::format("{} processes on {} node{}", texts.size(), placement_.nodes,
                                         placement_.nodes == 1 ? "" : "s"));
    Texts answers;
    for (const Placement::Seat& seat : placement_.seats)
      answers.push_back(
          fmt::format("{} {} {:d} {}", seat.rank, seat.gpu, placement_.loopback, placement_.nodes));
    return answers;
  }

  void measure(const NcclSetting& setting) {
    const std::vector<TimedCall> calls = calls_of(options_, setting, placement_.loopback, placement_.nodes);
    std::optional<CaseLog> log;
    if (star_.is_root()) log.emplace(options_, setting, calls, placement_, equipment_.version, recorder_);
    const auto work = [&](const LineSink& send, const Child::LineSource& receive) {
      const NcclEnvironment environment(setting, placement_.loopback, nccl_interfaces());
      // NCCL refuses two ranks on one GPU unless they seem to be on different hosts.
      if (placement_.loopback) setenv("NCCL_HOSTID", fmt::format("rank{}", seat_.rank).c_str(), 1);
      steps_.time_calls(
          {equipment_, seat_, setting.ranks, calls}, meeting_through_parent(send, receive),
          log ? log->sender(send, [&] { return environment.detected_topology(); }) : TimingSink());
    };
    converse(work, [&](const std::string& line) { log.value().receive(line); });
  }

  std::string nccl_interfaces() const {
    if (placement_.loopback) return "lo";
    Texts names;
    for (const net::Interface& interface : group_.interfaces()) names.push_back(interface.name);
    return fmt::format("{}", fmt::join(names, ","));
  }

  /// Runs a child to its end, and meets the other ranks for it. `receive` gets its other lines.
  void converse(const std::function<void(const LineSink&, const Child::LineSource&)>& work,
                const LineSink& receive) {
    Child child(work);
    while (const std::optional<std::string> line = next_line(child)) {
      if (line->starts_with(first_text_mark)) {
        child.answer(star_.agree(line->substr(first_text_mark.size()), first_of));
      } else if (line->starts_with(mean_mark)) {
        child.answer(star_.agree(line->substr(mean_mark.size()), mean_of_texts));
      } else {
        receive(*line);
      }
    }
  }

  std::optional<std::string> next_line(Child& child) {
    try {
      return child.next_line([this](int descriptor) { star_.await(descriptor); });
    } catch (const net::PeerError&) {
      throw;
    } catch (const std::runtime_error& error) {
      if (!star_.is_root()) throw;  // The root adds this rank's name.
      throw std::runtime_error(fmt::format("{}: {}", star_.name(0), error.what()));
    }
  }

  net::Group& group_;
  const NcclOptions& options_;
  const logs::Recorder& recorder_;
  const GpuSteps& steps_;
  net::Star star_;
  Equipment equipment_;
  Placement placement_;  // Only the root knows more than `nodes` and `loopback`.
  Placement::Seat seat_{};
};

}  // namespace

GpuSteps real_gpu_steps() {
  return {
      Equipment::inspect, [](const GpuSteps::Task& task, const Meeting& meeting, const TimingSink& report) {
        const NcclLibrary library(task.equipment.library);
        time_nccl_calls({&library, task.seat.gpu, task.seat.rank, task.ranks}, task.calls, meeting, report);
      }};
}

void validate_launched_nccl(net::Group& group, const NcclOptions& options, const logs::Recorder& recorder,
                            const GpuSteps& steps) {
  LaunchedProcess(group, options, recorder, steps).run();
}

}  // namespace collsim::run
