#include "model/schedule/check.hpp"

#include <fmt/core.h>

#include <map>
#include <numeric>
#include <set>
#include <stdexcept>

#include "model/nccl/expert_routing.hpp"
#include "model/schedule/symbols.hpp"

namespace collsim::inline schedule {
namespace {

class FlowFault : public std::runtime_error {
  using runtime_error::runtime_error;
};

class Checker {
 public:
  explicit Checker(const Schedule& schedule)
      : schedule_(schedule),
        call_(schedule.call()),
        ranks_(schedule.ranks()),
        queues_(schedule.connections().size()),
        buffers_(ranks_) {
    std::map<std::pair<int, int>, int> rails;
    for (const Connection& connection : schedule.connections()) {
      const auto own = static_cast<int>(queue_of_.size());
      queue_of_.push_back(connection.kind == Connection::Kind::sharp
                              ? rails.try_emplace({connection.channel, connection.rail}, own).first->second
                              : own);
    }
    for (const Lane& lane : schedule.lanes()) {
      cursors_.push_back({0, std::vector<int>(lane.inputs.size()), std::vector<int>(lane.outputs.size())});
      for (const int connection : lane.inputs) ++queues_[queue_of_[connection]].receivers;
      for (const int connection : lane.outputs) ++queues_[queue_of_[connection]].senders;
    }
    if (is_moe(call_.collective)) {
      deal_tokens();
      return;
    }
    for (int rank = 0; rank < ranks_; ++rank) {
      each_range(input_span(call_, ranks_, rank),
                 [&](Bytes begin, Bytes end) { buffers_[rank].input.add(begin, end, Terms{rank}); });
    }
  }

  void run() {
    while (sweep()) {
    }
    for (std::size_t index = 0; index < cursors_.size(); ++index) {
      const Lane& lane = schedule_.lanes()[index];
      if (cursors_[index].step == lane.steps) continue;
      throw FlowFault(fmt::format("rank {} is stuck at step {} on channel {}", lane.rank,
                                  cursors_[index].step, lane.channel));
    }
    for (std::size_t index = 0; index < queues_.size(); ++index) {
      if (queues_[index].messages.empty()) continue;
      throw FlowFault(
          fmt::format("a message from rank {} is never received", schedule_.connections()[index].from));
    }
    for (int rank = 0; rank < ranks_; ++rank) check_output(rank);
  }

 private:
  struct Message {
    SymbolBuffer sum;
    int posted = 0;
    int taken = 0;
  };
  struct Queue {
    int senders = 0;
    int receivers = 0;
    int freed = 0;
    std::map<int, Message> messages;
  };
  struct Cursor {
    std::int64_t step;
    std::vector<int> received;
    std::vector<int> sent;
  };
  struct RankBuffers {
    SymbolBuffer input, output, scratch;
    SymbolBuffer wanted;  // in the output, if that follows no rule
  };

  /// A token has one address on all ranks. Its source has it and its destinations want it, or for a combine
  /// each of those has a result and the source wants their sum.
  void deal_tokens() {
    const Bytes size = call_.moe->on_wire(call_.collective);
    const bool dispatches = call_.collective == Collective::moe_dispatch;
    for (int source = 0; source < ranks_; ++source) {
      for (int token = 0; token < call_.moe->tokens; ++token) {
        const Bytes begin = size * call_.moe->number_of(source, token);
        std::set<int> holders;
        for (const int destination : schedule_.choice().routing->destinations(source, token)) {
          const int holder = dispatches ? source : destination;
          if (holders.insert(holder).second) buffers_[holder].input.add(begin, begin + size, Terms{holder});
          buffers_[dispatches ? destination : source].wanted.add(begin, begin + size, Terms{holder});
        }
      }
    }
  }

  template <class Visit>
  void each_range(const Span& span, Visit visit) const {
    for (int i = 0; i < span.count && span.size > Bytes(); ++i) {
      Bytes begin = span.offset + span.stride * i;
      if (has_blocks(call_.collective) && !is_point_to_point(call_.collective)) {
        begin = begin % (call_.block(ranks_) * ranks_);
      }
      visit(begin, begin + span.size);
    }
  }

  /// Advances every lane as far as it can go. False if none moved.
  bool sweep() {
    bool moved = false;
    const Lane* unfinished = nullptr;  // the first on its rank and channel
    for (std::size_t index = 0; index < cursors_.size(); ++index) {
      const Lane& lane = schedule_.lanes()[index];
      if (unfinished != nullptr && (unfinished->rank != lane.rank || unfinished->channel != lane.channel)) {
        unfinished = nullptr;
      }
      if (unfinished != nullptr && unfinished->batch < lane.batch) continue;
      Cursor& cursor = cursors_[index];
      for (; cursor.step < lane.steps; ++cursor.step, moved = true) {
        const Step step = schedule_.step(lane, cursor.step);
        if (!is_ready(lane, cursor, step)) break;
        const std::vector<Parcel> parcels = schedule_.parcels(lane, cursor.step);
        check_packing(lane, step, parcels);
        scatter(lane, cursor, step, parcels, gather(lane, cursor, step, parcels));
      }
      if (unfinished == nullptr && cursor.step < lane.steps) unfinished = &lane;
    }
    return moved;
  }

  bool is_ready(const Lane& lane, const Cursor& cursor, const Step& step) const {
    for (int port = step.receives.first; port < step.receives.first + step.receives.count; ++port) {
      const Queue& queue = queues_[queue_of_[lane.inputs[port]]];
      const auto message = queue.messages.find(cursor.received[port]);
      if (message == queue.messages.end() || message->second.posted < queue.senders) return false;
    }
    for (int port = step.sends.first; port < step.sends.first + step.sends.count; ++port) {
      const int connection = lane.outputs[port];
      if (cursor.sent[port] >=
          queues_[queue_of_[connection]].freed + schedule_.connections()[connection].window)
        return false;
    }
    return true;
  }

  /// The simulator reads only the step, so that must cost what its parcels do.
  static void check_packing(const Lane& lane, const Step& step, const std::vector<Parcel>& parcels) {
    Bytes total;
    bool alike = true;
    for (const Parcel& parcel : parcels) {
      total += parcel.data.bytes();
      alike = alike && count(parcel.reads) == count(step.reads) && count(parcel.writes) == count(step.writes);
    }
    if (!alike || total != step.data.bytes())
      throw FlowFault(fmt::format("rank {} moves other parcels than its step says", lane.rank));
  }

  SymbolBuffer gather(const Lane& lane, Cursor& cursor, const Step& step,
                      const std::vector<Parcel>& parcels) {
    SymbolBuffer sum;
    const auto add = [&](const Parcel& parcel, const SymbolBuffer& source, const char* must_exist_in) {
      each_range(parcel.data, [&](Bytes begin, Bytes end) {
        source.each_run(begin, end, [&](Bytes from, Bytes to, const Terms& terms) {
          if (terms.empty() && must_exist_in != nullptr) {
            throw FlowFault(fmt::format("rank {} reads byte {}, which is not in {}", lane.rank, from.count(),
                                        must_exist_in));
          }
          sum.add(from, to, terms);
        });
      });
    };
    for (int port = step.receives.first; port < step.receives.first + step.receives.count; ++port) {
      Queue& queue = queues_[queue_of_[lane.inputs[port]]];
      const auto message = queue.messages.find(cursor.received[port]++);
      for (const Parcel& parcel : parcels) add(parcel, message->second.sum, "the message");
      if (++message->second.taken < queue.receivers) continue;
      queue.messages.erase(message);
      ++queue.freed;
    }
    const RankBuffers& buffers = buffers_[lane.rank];
    for (const Parcel& parcel : parcels) {
      if ((parcel.reads & input) != 0) add(parcel, buffers.input, "its input");
      if ((parcel.reads & output) != 0) add(parcel, buffers.output, "its output yet");
      if ((parcel.reads & scratch) != 0)
        add(parcel, buffers.scratch, nullptr);  // It starts as the empty sum.
    }
    return sum;
  }

  void scatter(const Lane& lane, Cursor& cursor, const Step& step, const std::vector<Parcel>& parcels,
               const SymbolBuffer& sum) {
    RankBuffers& buffers = buffers_[lane.rank];
    for (const Parcel& parcel : parcels) {
      each_range(parcel.data, [&](Bytes begin, Bytes end) {
        if ((parcel.writes & output) != 0 && is_moe(call_.collective)) {
          buffers.output.add(begin, end, sum);  // Each copy of a token has its own slot, so all count.
        } else if ((parcel.writes & output) != 0) {
          buffers.output.assign(begin, end, sum);
        }
        if ((parcel.writes & scratch) != 0) buffers.scratch.assign(begin, end, sum);
      });
    }
    for (int port = step.sends.first; port < step.sends.first + step.sends.count; ++port) {
      Message& message = queues_[queue_of_[lane.outputs[port]]].messages[cursor.sent[port]++];
      ++message.posted;
      for (const Parcel& parcel : parcels)
        each_range(parcel.data, [&](Bytes begin, Bytes end) { message.sum.add(begin, end, sum); });
    }
  }

  /// The ranks whose inputs belong in an output byte.
  Terms wanted_at(Bytes address) const {
    if (call_.collective == Collective::broadcast) return {call_.root};
    if (reduces(call_.collective)) {
      Terms all(ranks_);
      std::iota(all.begin(), all.end(), 0);
      return all;
    }
    const std::int64_t block = address / call_.block(ranks_);
    const bool per_pair = is_point_to_point(call_.collective) && has_blocks(call_.collective);
    return {static_cast<int>(per_pair ? block / ranks_ : block)};
  }

  void check_output(int rank) const {
    const SymbolBuffer& result = buffers_[rank].output;
    Bytes total;
    const auto expect = [&](const Span& wanted, const auto& terms_at) {
      total += wanted.bytes();
      each_range(wanted, [&](Bytes begin, Bytes end) {
        result.each_run(begin, end, [&](Bytes from, Bytes to, const Terms& terms) {
          if (terms == terms_at(from) && terms == terms_at(to - 1_B)) return;
          throw FlowFault(fmt::format("rank {} ends with the wrong {} terms at byte {}", rank, terms.size(),
                                      from.count()));
        });
      });
    };
    if (is_moe(call_.collective)) {
      const Bytes all = call_.moe->on_wire(call_.collective) * call_.moe->number_of(ranks_, 0);
      buffers_[rank].wanted.each_run({}, all, [&](Bytes from, Bytes to, const Terms& terms) {
        if (!terms.empty()) expect({from, to - from}, [&](Bytes) { return terms; });
      });
    } else if (call_.collective == Collective::alltoallv) {
      for (int from = 0; from < ranks_; ++from)
        expect(message_span(call_, ranks_, from, rank), [&](Bytes) { return Terms{from}; });
    } else {
      expect(output_span(call_, ranks_, rank), [&](Bytes address) { return wanted_at(address); });
    }
    if (result.written() != total) throw FlowFault(fmt::format("rank {} writes outside its output", rank));
  }

  const Schedule& schedule_;
  const Call& call_;
  int ranks_;
  std::vector<Queue> queues_;
  std::vector<int> queue_of_;  // by connection; those of one rail of SHARP have the same
  std::vector<Cursor> cursors_;
  std::vector<RankBuffers> buffers_;
};

}  // namespace

std::optional<std::string> find_data_flow_fault(const Schedule& schedule) {
  try {
    Checker(schedule).run();
  } catch (const FlowFault& fault) {
    return fault.what();
  }
  return std::nullopt;
}

}  // namespace collsim::inline schedule
