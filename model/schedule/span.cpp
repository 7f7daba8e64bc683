#include "model/schedule/span.hpp"

#include <stdexcept>

#include "model/nccl/traffic.hpp"

namespace collsim::inline schedule {

Bytes message_address(const Call& call, int ranks, int from, int to) {
  // One message a rank needs no square of addresses, which could overflow at such sizes.
  if (!has_blocks(call.collective)) return call.size * from;
  return call.block(ranks) * (std::int64_t{from} * ranks + to);
}

Span message_span(const Call& call, int ranks, int from, int to) {
  if (call.collective != Collective::alltoallv)
    return {message_address(call, ranks, from, to), call.block(ranks)};
  const auto [offset, size] = call.traffic->message(call, from, to);
  return {offset, size};
}

bool sends_to(const Call& call, int ranks, int from, int to) {
  switch (call.collective) {
    case Collective::sendrecv: return to == (from + 1) % ranks;
    case Collective::transfer: return to == from + ranks / 2;
    case Collective::gather: return to == call.root;
    case Collective::scatter: return from == call.root;
    default: return true;
  }
}

Span input_span(const Call& call, int ranks, int rank) {
  const Bytes block = call.block(ranks);
  const auto message_to = [&](int to) { return message_address(call, ranks, rank, to); };
  switch (call.collective) {
    case Collective::all_reduce:
    case Collective::reduce: return {{}, block};
    case Collective::broadcast: return rank == call.root ? Span{{}, block} : Span{};
    case Collective::all_gather: return {block * rank, block};
    case Collective::reduce_scatter: return {{}, block * ranks};
    case Collective::moe_dispatch:
    case Collective::moe_combine: throw std::logic_error("the tokens of an expert layer are no one span");
    case Collective::alltoallv: {
      const Bytes begin = message_span(call, ranks, rank, 0).offset;
      const Span last = message_span(call, ranks, rank, ranks - 1);
      return {begin, last.offset + last.size - begin};
    }
    case Collective::alltoall: return {message_to(0), block * ranks};
    case Collective::scatter: return rank == call.root ? Span{message_to(0), block * ranks} : Span{};
    case Collective::gather: return {message_to(call.root), block};
    case Collective::transfer: return rank < ranks / 2 ? Span{message_to(rank + ranks / 2), block} : Span{};
    case Collective::sendrecv: return {message_to((rank + 1) % ranks), block};
  }
  return {};
}

Span output_span(const Call& call, int ranks, int rank) {
  const Bytes block = call.block(ranks);
  const auto message_from = [&](int from) { return Span{message_address(call, ranks, from, rank), block}; };
  switch (call.collective) {
    case Collective::all_reduce:
    case Collective::broadcast: return {{}, block};
    case Collective::reduce: return rank == call.root ? Span{{}, block} : Span{};
    case Collective::all_gather: return {{}, block * ranks};
    case Collective::reduce_scatter: return {block * rank, block};
    case Collective::moe_dispatch:
    case Collective::moe_combine:
    case Collective::alltoallv: throw std::logic_error("the output of this call is no one span");
    case Collective::alltoall: return message_from(0).repeated(ranks, block * ranks);
    case Collective::gather:
      return rank == call.root ? message_from(0).repeated(ranks, block * ranks) : Span{};
    case Collective::scatter: return message_from(call.root);
    case Collective::transfer: return rank < ranks / 2 ? Span{} : message_from(rank - ranks / 2);
    case Collective::sendrecv: return message_from((rank + ranks - 1) % ranks);
  }
  return {};
}

}  // namespace collsim::inline schedule
