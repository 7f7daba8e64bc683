#include "validate/run/socket/program.hpp"

#include <algorithm>
#include <stdexcept>

namespace collsim::run::net {
namespace {

/// Where an address of the call lies in a buffer that holds `span`.
std::byte* locate(std::byte* buffer, const Span& span, Bytes address) {
  const Bytes offset = address - span.offset;
  return buffer +
         (span.count == 1 ? offset : span.size * (offset / span.stride) + offset % span.stride).count();
}

/// Lets steps that only send pass the steps just before them that only receive. No step reads what another
/// wrote, and the wire then has work while a round's last results are copied out.
void send_ahead(std::vector<Program::Action>& actions) {
  const auto only_receives = [](const Program::Action& action) { return action.sends.empty(); };
  const auto only_sends = [](const Program::Action& action) { return action.receives.empty(); };
  for (auto end = actions.begin(); end != actions.end();) {
    const auto receives = std::find_if(end, actions.end(), only_receives);
    const auto sends = std::find_if_not(receives, actions.end(), only_receives);
    end = std::find_if_not(sends, actions.end(), only_sends);
    std::rotate(receives, sends, end);
  }
}

class Compiler {
 public:
  Compiler(const Schedule& schedule, int rank, Memory& memory, int copies)
      : schedule_(schedule),
        input_(input_span(schedule.call(), schedule.ranks(), rank)),
        output_(output_span(schedule.call(), schedule.ranks(), rank)),
        in_place_(memory.on_host()) {
    int channels = 0;
    for (const Lane& lane : schedule.lanes()) {
      if (lane.rank != rank) continue;
      lanes_.push_back(&lane);
      channels = std::max(channels, lane.channel + 1);
      lay_out_slots(lane);
    }
    areas_ = memory.reserve(stride(input_) * copies, stride(output_) * copies, all_slots_, channels);
  }

  Program for_copy(int copy) {
    program_ = {.areas = {areas_.input + (stride(input_) * copy).count(),
                          areas_.output + (stride(output_) * copy).count(), areas_.slots}};
    for (const Lane* lane : lanes_) {
      Program::Strand& strand = program_.lanes[lane->channel].emplace_back(Program::Strand{lane->batch});
      for (std::int64_t index = 0; index < lane->steps; ++index)
        strand.actions.push_back(translate(*lane, schedule_.step(*lane, index)));
      // A copy that the host starts and waits for leaves a longer gap than a kernel's step does.
      if (!in_place_) send_ahead(strand.actions);
    }
    return std::move(program_);
  }

 private:
  struct Slots {
    Bytes offset;
    Bytes each;
  };

  static Bytes stride(const Span& buffer) { return round_up(buffer.bytes(), 64_B); }

  void lay_out_slots(const Lane& lane) {
    Bytes largest;
    for (std::int64_t index = 0; index < lane.steps; ++index)
      largest = std::max(largest, round_up(schedule_.step(lane, index).data.bytes(), 64_B));
    for (const std::vector<int>* connections : {&lane.inputs, &lane.outputs}) {
      for (const int connection : *connections) {
        if (!slots_.try_emplace(connection, Slots{all_slots_, largest}).second)
          throw std::logic_error("two lanes of a rank share a connection");
        all_slots_ +=
            largest * std::min<std::int64_t>(schedule_.connections()[connection].window, lane.steps);
      }
    }
  }

  /// Adds a request to a connection, in its next slot unless `place` is given, and returns where it lies.
  std::byte* request(int connection, Bytes size, std::byte* place) {
    std::vector<ByteRange>& requests = program_.requests[connection];
    const Slots& slots = slots_.at(connection);
    const std::int64_t slot = std::ssize(requests) % schedule_.connections()[connection].window;
    if (place == nullptr) place = program_.areas.slots + (slots.offset + slots.each * slot).count();
    return requests.emplace_back(place, static_cast<std::size_t>(size.count())).data();
  }

  Program::Action translate(const Lane& lane, const Step& step) {
    if (step.data.count != 1 || ((step.reads | step.writes) & scratch) != 0 || (step.reads & output) != 0)
      throw std::logic_error("the socket transport runs only rings, trees, and sends and receives");
    const auto ports = [](const std::vector<int>& all, PortRange range) {
      return std::vector(all.begin() + range.first, all.begin() + range.first + range.count);
    };
    Program::Action action{ports(lane.inputs, step.receives), ports(lane.outputs, step.sends),
                           step.data.size};
    const auto in_buffer = [&](bool used, std::byte* buffer, const Span& span) {
      return used && action.size > Bytes() ? locate(buffer, span, step.data.offset) : nullptr;
    };
    std::byte* const own = in_buffer(step.reads != no_buffer, program_.areas.input, input_);
    std::byte* const result = in_buffer(step.writes != no_buffer, program_.areas.output, output_);

    const bool lands_in_place =
        in_place_ && result != nullptr && own == nullptr && action.receives.size() == 1;
    std::byte* outgoing = nullptr;  // where the sum lies, if that outlasts the step
    if (in_place_) outgoing = result != nullptr ? result : action.receives.empty() ? own : nullptr;

    if (own != nullptr) action.sources.push_back(own);
    for (const int connection : action.receives)
      action.sources.push_back(request(connection, action.size, lands_in_place ? result : nullptr));
    if (result != nullptr && !lands_in_place) action.targets.push_back(result);
    for (const int connection : action.sends) {
      std::byte* const place = request(connection, action.size, outgoing);
      if (outgoing == nullptr && action.size > Bytes()) action.targets.push_back(place);
    }
    return action;
  }

  const Schedule& schedule_;
  Span input_;
  Span output_;
  bool in_place_;
  std::map<int, Slots> slots_;  // by connection
  Bytes all_slots_;
  std::vector<const Lane*> lanes_;
  Memory::Areas areas_{};
  Program program_;
};

}  // namespace

std::vector<Program> compile(const Schedule& schedule, int rank, Memory& memory, int copies) {
  Compiler compiler(schedule, rank, memory, copies);
  std::vector<Program> programs(copies);
  for (int copy = 0; copy < copies; ++copy) programs[copy] = compiler.for_copy(copy);
  return programs;
}

}  // namespace collsim::run::net
