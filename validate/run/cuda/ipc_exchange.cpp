#include "validate/run/cuda/ipc_exchange.hpp"

#include <unistd.h>

#include <array>
#include <cstdlib>

#include "validate/run/cuda/exchange_buffers.hpp"
#include "validate/run/cuda/runtime.hpp"

namespace collsim::run {
namespace {

constexpr const char* peer_variable = "COLLSIM_IPC_PEER";
constexpr int ranks_per_process = exchange_ranks / 2;

enum class Order { prepare, run, finish };

struct Request {
  Order order;
  Bytes size;
  cuda::IpcHandle output;
};

struct Reply {
  cuda::IpcHandle output;
  std::array<char, 256> fault;  // empty if all is well

  void set_fault(const std::string& text) { text.copy(fault.data(), fault.size() - 1); }
  std::optional<std::string> get_fault() const {
    return fault[0] == 0 ? std::nullopt : std::optional<std::string>(fault.data());
  }
};

void tell(const PeerProcess& peer, const Request& request) { peer.line().send(&request, sizeof request); }

Reply hear(const PeerProcess& peer) {
  Reply reply{};
  if (!peer.line().receive(&reply, sizeof reply))
    throw PeerLost("the second process of CUDA IPC ended early");
  reply.fault.back() = 0;
  return reply;
}

}  // namespace

/// What one of the two processes holds and does.
class ExchangeHalf {
 public:
  ExchangeHalf(int process, Bytes size)
      : process_(process), buffers_(process * ranks_per_process, ranks_per_process, size) {
    buffers_.prepare(streams_[0]);
  }

  cuda::IpcHandle share_output() const { return cuda::export_memory(buffers_.output().data()); }
  void map(const cuda::IpcHandle& other_output) { other_output_.reset(cuda::import_memory(other_output)); }

  void run() const {
    for (int call = 0; call < calls_per_sample; ++call) {
      for (int round = 0; round < exchange_ranks; ++round) {
        for (int sender = 0; sender < ranks_per_process; ++sender) send(sender, round);
      }
    }
    for (const GpuStream& stream : streams_) stream.synchronize();
  }

  /// Also lets go of the other's output, which must not be freed while it is mapped.
  std::optional<std::string> finish() {
    other_output_.reset();
    return buffers_.find_fault(streams_[0]);
  }

 private:
  void send(int sender, int round) const {
    const int from = process_ * ranks_per_process + sender;
    const int to = (from + round) % exchange_ranks;
    std::byte* outputs = to / ranks_per_process == process_ ? buffers_.output().data()
                                                            : static_cast<std::byte*>(other_output_.get());
    const Bytes message = buffers_.message();
    streams_[sender].copy(outputs + (message * (to % ranks_per_process * exchange_ranks + from)).count(),
                          buffers_.input().data() + (message * (sender * exchange_ranks + to)).count(),
                          message);
  }

  int process_;
  ExchangeBuffers buffers_;
  std::array<GpuStream, ranks_per_process> streams_;
  CudaHandle other_output_{nullptr, cuda::close_imported};
};

IpcExchange::IpcExchange(const std::vector<std::string>& peer_arguments)
    : peer_(peer_arguments, std::string(peer_variable) + "=1") {}

IpcExchange::~IpcExchange() = default;

void IpcExchange::prepare(Bytes size) {
  half_.reset();
  half_ = std::make_unique<ExchangeHalf>(0, size);
  try {
    tell(peer_, {Order::prepare, size, half_->share_output()});
    const Reply reply = hear(peer_);
    if (const auto fault = reply.get_fault()) throw std::runtime_error("in the second process, " + *fault);
    half_->map(reply.output);
  } catch (const PeerLost&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw IpcUnavailable(error.what());
  }
}

void IpcExchange::run() {
  tell(peer_, {Order::run});
  half_->run();
  hear(peer_);
}

std::optional<std::string> IpcExchange::finish() {
  const std::optional<std::string> own = half_->finish();
  tell(peer_, {Order::finish});
  const std::optional<std::string> other = hear(peer_).get_fault();
  return own ? own : other;
}

bool serve_as_ipc_peer() {
  if (std::getenv(peer_variable) == nullptr) return false;
  const PeerLine line(STDIN_FILENO);
  std::optional<ExchangeHalf> half;
  for (Request request{}; line.receive(&request, sizeof request);) {
    Reply reply{};
    if (request.order == Order::prepare) {
      try {
        half.emplace(1, request.size).map(request.output);
        reply.output = half->share_output();
      } catch (const std::runtime_error& error) {
        reply.set_fault(error.what());
      }
    } else if (request.order == Order::run) {
      half.value().run();
    } else {
      reply.set_fault(half.value().finish().value_or(""));
    }
    line.send(&reply, sizeof reply);
  }
  return true;
}

}  // namespace collsim::run
