#include "validate/run/cuda/step_tables.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace collsim::run {
namespace {

/// Each flag and each slot starts a cache line.
constexpr Bytes cache_line = 128_B;
constexpr Bytes vector_size = 16_B;

void require(bool holds, std::string_view what) {
  if (!holds) throw std::invalid_argument(fmt::format("the pipeline kernel needs {}", what));
}

/// Where a slice lies in the buffer that holds these addresses.
std::uint64_t offset_in(const Span& buffer, const Span& slice) {
  if (slice.size == Bytes()) return 0;
  const Bytes into = slice.offset - buffer.offset;
  const std::int64_t range = buffer.count > 1 ? into / buffer.stride : 0;
  const Bytes within = into - buffer.stride * range;
  require(into >= Bytes() && range < buffer.count && within + slice.size <= buffer.size,
          "every slice to lie in one range of its buffer");
  const Bytes offset = buffer.size * range + within;
  require(offset % vector_size == Bytes(), "slices that start at multiples of 16 B");
  return offset.count();
}

class Flattener {
 public:
  explicit Flattener(const Schedule& schedule) : schedule_(schedule), ports_(schedule.connections().size()) {
    tables_.mailboxes.resize(schedule.ranks());
    for (const Lane& lane : schedule.lanes()) tables_.batches = std::max(tables_.batches, lane.batch + 1);
  }

  StepTables run() && {
    std::vector<const Lane*> lanes;
    for (const Lane& lane : schedule_.lanes()) lanes.push_back(&lane);
    std::ranges::stable_sort(lanes, {}, &Lane::rank);
    std::vector<cuda::LaneRow> rows;
    rows.reserve(lanes.size());
    for (const Lane* lane : lanes) rows.push_back(add_steps(*lane));
    for (std::size_t index = 0; index < ports_.size(); ++index)
      place(schedule_.connections()[index], ports_[index]);

    for (std::size_t index = 0; index < lanes.size(); ++index) {
      const Lane& lane = *lanes[index];
      const Lane* previous = index == 0 ? nullptr : lanes[index - 1];
      const bool new_block =
          previous == nullptr || previous->rank != lane.rank || previous->channel != lane.channel;
      if (new_block) add_block(lane.rank);
      if (new_block || previous->batch != lane.batch) next_warp_ = barriers_ = 0;
      place(lane, rows[index]);
    }
    tables_.first_blocks.resize(schedule_.ranks() + 1, blocks_);
    return std::move(tables_);
  }

 private:
  cuda::LaneRow add_steps(const Lane& lane) {
    require(lane.protocol != Protocol::ll128, "the LL or the Simple protocol");
    require(lane.inputs.size() <= 1 && lane.outputs.size() <= 1,
            "lanes with at most one input and one output");
    const cuda::LaneRow row{.first_step = static_cast<std::uint32_t>(tables_.steps.size()),
                            .steps = static_cast<std::uint32_t>(lane.steps),
                            .rank = static_cast<std::uint8_t>(lane.rank),
                            .warps = static_cast<std::uint8_t>(std::max(1.0, lane.warps + 1e-9)),
                            .low_latency = lane.protocol == Protocol::ll};
    for (std::int64_t index = 0; index < lane.steps; ++index) {
      const cuda::StepRow& step = tables_.steps.emplace_back(step_row(lane, schedule_.step(lane, index)));
      if (!step.sends) continue;
      cuda::PortRow& port = ports_[lane.outputs[0]];
      const Bytes on_wire = round_up(Bytes(step.bytes).scaled(wire_factor(lane.protocol)), cache_line);
      port.slot_bytes = std::max(port.slot_bytes, static_cast<std::uint32_t>(on_wire.count()));
      ++port.messages;
    }
    return row;
  }

  cuda::StepRow step_row(const Lane& lane, const Step& step) const {
    require(step.data.count == 1 && step.data.size % vector_size == Bytes(), "slices of whole 16 B vectors");
    require((step.reads | input) == input && (step.writes | output) == output,
            "steps that read only the input and write only the output");
    const bool reads = step.reads == input;
    const bool writes = step.writes == output;
    return {reads ? offset_in(input_span(schedule_.call(), schedule_.ranks(), lane.rank), step.data) : 0,
            writes ? offset_in(output_span(schedule_.call(), schedule_.ranks(), lane.rank), step.data) : 0,
            static_cast<std::uint32_t>(step.data.size.count()),
            step.receives.count > 0,
            reads,
            writes,
            step.sends.count > 0};
  }

  void place(const Connection& connection, cuda::PortRow& port) {
    require(connection.kind == Connection::Kind::direct, "connections from rank to rank");
    const auto take = [&](int rank, Bytes size) {
      return ((tables_.mailboxes[rank] += size) - size).count();
    };
    port.window = connection.window;
    port.slots = take(connection.to, Bytes(port.slot_bytes) * connection.window);
    port.posted = take(connection.to, cache_line);
    port.freed = take(connection.from, cache_line);
  }

  void add_block(int rank) {
    tables_.first_blocks.resize(rank + 1, blocks_++);
    tables_.lanes.resize(tables_.lanes.size() + std::size_t{cuda::block_warps} * tables_.batches);
  }

  /// Gives a lane the next warps of the last block.
  void place(const Lane& lane, cuda::LaneRow row) {
    require(next_warp_ + row.warps <= cuda::block_warps, "the lanes of a batch to fit in 20 warps");
    row.first_warp = static_cast<std::uint8_t>(next_warp_);
    if (row.warps > 1) row.barrier = static_cast<std::uint8_t>(++barriers_);  // The block itself uses 0.
    for (const int connection : lane.inputs) {
      row.in = ports_[connection];
      row.in.peer = schedule_.connections()[connection].from;
    }
    for (const int connection : lane.outputs) {
      row.out = ports_[connection];
      row.out.peer = schedule_.connections()[connection].to;
    }
    const int first = ((blocks_ - 1) * tables_.batches + lane.batch) * cuda::block_warps + next_warp_;
    std::fill_n(tables_.lanes.begin() + first, row.warps, row);
    next_warp_ += row.warps;
  }

  const Schedule& schedule_;
  std::vector<cuda::PortRow> ports_;  // by connection
  StepTables tables_;
  int blocks_ = 0;
  int next_warp_ = 0;
  int barriers_ = 0;
};

}  // namespace

StepTables flatten(const Schedule& schedule) {
  require(schedule.ranks() <= cuda::most_pipeline_ranks,
          fmt::format("at most {} ranks", cuda::most_pipeline_ranks));
  require(schedule.call().type == DataType::float32 && schedule.call().op == ReduceOp::sum, "sums of floats");
  return Flattener(schedule).run();
}

std::vector<Stretch> expected_output(const Call& call, int ranks, int rank) {
  const Span span = output_span(call, ranks, rank);
  const Bytes block = call.block(ranks);
  std::vector<Stretch> stretches;
  for (Bytes offset; offset < span.bytes(); offset += block) {
    const Bytes address = span.offset + span.stride * (offset / span.size) + offset % span.size;
    const bool per_pair = is_point_to_point(call.collective) && has_blocks(call.collective);
    cuda::Pattern pattern{static_cast<std::uint64_t>(address.count())};
    if (reduces(call.collective)) {
      pattern.ranks = ranks;
    } else if (call.collective == Collective::broadcast) {
      pattern.first_rank = call.root;
    } else {
      pattern.first_rank = static_cast<int>(address / block / (per_pair ? ranks : 1));
    }
    stretches.push_back({offset, block, pattern});
  }
  return stretches;
}

}  // namespace collsim::run
