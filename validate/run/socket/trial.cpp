#include "validate/run/socket/trial.hpp"

#include <fmt/core.h>

#include "model/base/unit_text.hpp"
#include "model/base/yaml.hpp"
#include "sim/experiment/edit.hpp"
#include "validate/run/group/group.hpp"

namespace collsim::run::net {
namespace {

constexpr std::size_t most_sizes = 256;

Bytes read_size(const Value& value, Bytes least, Bytes most) {
  const Bytes size = value.as_bytes();
  if (size < least || size > most || size % least != Bytes())
    value.expected(fmt::format("a multiple of {} up to {}", to_string(least), to_string(most)));
  return size;
}

std::vector<Bytes> read_sizes(const Value& list) {
  if (list.items().size() > most_sizes) list.fail(fmt::format("there are more than {} sizes", most_sizes));
  std::vector<Bytes> sizes;
  for (const Value& item : list.items()) sizes.push_back(read_size(item, 4_B, 16_GiB));
  return sizes;
}

Time read_duration(const Value& value) {
  const Time duration = value.as_time();
  if (duration > Time::from_seconds(60)) value.expected("a time of at most 60s");
  return duration;
}

}  // namespace

void Trial::set(std::string_view key, const Value& value) {
  constexpr std::array algorithms{name(Algorithm::tree), name(Algorithm::ring)};
  if (key == "collective") collective = value.as_enum<Collective>(names_through(Collective::transfer));
  if (key == "algorithm") algorithm = value.as_enum<Algorithm>(algorithms);
  if (key == "ranks") ranks = value.as_int(2, most_ranks);
  if (key == "channels") channels = value.as_int(1, 64);
  if (key == "threads") threads = value.as_int(0, 16);
  if (key == "sockets") sockets = value.as_int(1, 64);
  if (key == "window") window = value.as_int(1, 32);
  if (key == "chunk") chunk = read_size(value, 1_KiB, 256_MiB);
  if (key == "wait") wait = value.as_enum<Wait>(wait_names);
  if (key == "buffers") buffers = value.as_enum<BufferKind>(buffer_kind_names);
  if (key == "sizes") sizes = read_sizes(value);
  if (key == "duration") duration = read_duration(value);
  if (key == "working-set") working_set = read_size(value, 4_B, 16_GiB);
}

std::string Trial::text() const {
  std::string list;
  for (const Bytes size : sizes) list += fmt::format("{}{}", list.empty() ? "" : ", ", size.count());
  return fmt::format(
      "{{collective: {}, algorithm: {}, ranks: {}, channels: {}, threads: {}, sockets: {}, window: {}, "
      "chunk: {}, wait: {}, buffers: {}, sizes: [{}], duration: {:.0f}us, working-set: {}}}",
      name(collective), name(algorithm), ranks, channels, threads, sockets, window, chunk.count(),
      wait_names[static_cast<std::size_t>(wait)], buffer_kind_names[static_cast<std::size_t>(buffers)], list,
      duration.us(), working_set.count());
}

Trial Trial::from_text(const std::string& text) {
  Trial trial;
  const Value fields = parse_yaml(text, "the root's settings");
  for (const Value& field : fields.entries()) trial.set(field.key(), field);
  return trial;
}

logs::MeasuredCase Trial::blank_case(Bytes size) const {
  const std::string how = is_point_to_point(collective) ? "" : lower_case(name(algorithm)) + " ";
  logs::MeasuredCase result{.name = fmt::format("sockets/{}{}", how, name(collective)), .size = size};
  const auto note = [&](const char* key, std::string_view value) {
    result.settings.emplace_back(key, value);
  };
  note("ranks", std::to_string(ranks));
  note("channels", std::to_string(channels));
  note("threads", std::to_string(threads));
  if (threads > 0) note("sockets", std::to_string(sockets));
  if (collective == Collective::transfer) {
    note("window", std::to_string(window));
    note("chunk", to_string(chunk));
  }
  if (working_set != Trial().working_set) note("working_set", to_string(working_set));
  if (wait == Wait::spin) note("wait", "spin");
  if (buffers == BufferKind::gpu) note("buffers", "gpu");
  return result;
}

Value Trial::scenario(const Value& topology) const {
  Edits keys{{"topology", topology},
             {"collective", name(collective)},
             {"job.executor", "threads"},
             set_variable("NCCL_PROTO", name(Protocol::simple)),
             set_variable("NCCL_MIN_NCHANNELS", channels),
             set_variable("NCCL_MAX_NCHANNELS", channels),
             set_variable("NCCL_SOCKET_NTHREADS", threads)};
  if (threads > 0) keys.emplace_back("nccl.env.NCCL_NSOCKS_PERTHREAD", sockets);
  if (collective == Collective::transfer) {
    keys.emplace_back("transfer.channels", channels);
    keys.emplace_back("transfer.window", window);
    keys.emplace_back("transfer.chunk", chunk);
  } else if (is_point_to_point(collective)) {
    keys.emplace_back("nccl.env.NCCL_NCHANNELS_PER_NET_PEER", channels);
  } else {
    keys.emplace_back("nccl.env.NCCL_ALGO", name(algorithm));
  }
  if (wait == Wait::poll) {
    keys.emplace_back("job.overlap_requests", true);
    // A thread that sleeps while it waits holds no core for another to wait out.
    keys.emplace_back("costs.network.tcp.stall_chance", 0);
  }
  return map_of(keys);
}

std::vector<Trial> default_trials(bool quick, int cores) {
  using enum Collective;
  std::vector<Trial> trials{{transfer, 1, 0},
                            {transfer, 1, 1},
                            {transfer, 2, 2, 2},
                            {all_reduce, 1, 0},
                            {all_reduce, 1, 1},
                            {all_reduce, 2, 1},
                            {all_reduce, 2, 1, 1, Algorithm::tree},
                            {alltoall, 2, 1}};
  if (quick) return trials;
  trials.insert(trials.end(), {{transfer, 1, 1, 8},
                               {transfer, 1, 4},
                               {transfer, 4, 0},
                               {transfer, 4, 1},
                               {.collective = transfer, .window = 1},
                               {.collective = transfer, .chunk = 64_KiB},
                               {.collective = transfer, .threads = 0, .chunk = 64_KiB},
                               {.collective = transfer, .threads = 2, .chunk = 4_MiB},
                               {all_reduce, 1, 2},
                               {all_reduce, 1, 4},
                               {all_reduce, 2, 2, 4},
                               {all_reduce, 4, 0},
                               {all_reduce, 4, 1},
                               {all_reduce, 8, 1},
                               {all_gather, 2, 1},
                               {reduce_scatter, 2, 1},
                               {alltoall, 1, 0},
                               {.channels = 1, .threads = 0, .ranks = 4},
                               {.channels = 1, .threads = 1, .ranks = 4},
                               {.channels = 2, .algorithm = Algorithm::tree, .ranks = 4},
                               {.collective = alltoall, .threads = 0, .ranks = 4}});
  // These show what spinning costs, as NCCL's threads do it. On a few cores they would take minutes.
  if (cores >= 8) {
    for (const auto& [channels, threads] : {std::pair{1, 2}, {1, 4}, {1, 8}, {4, 1}})
      trials.push_back({.channels = channels, .threads = threads, .wait = Wait::spin});
  }
  return trials;
}

}  // namespace collsim::run::net
