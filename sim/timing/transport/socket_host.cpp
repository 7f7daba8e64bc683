#include "sim/timing/transport/socket_host.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "model/hardware/catalog.hpp"
#include "sim/timing/transport/transports.hpp"

namespace collsim::inline timing {
namespace {

/// Whether a sender can run ahead of its receiver, as it can anywhere but in a closed ring.
bool streams(const Schedule& schedule) {
  return schedule.choice().algorithm != Algorithm::ring || has_root(schedule.call().collective);
}

}  // namespace

std::span<const Striping::Task> Striping::cut(Bytes request) {
  tasks_.clear();
  if (is_inline(request)) return tasks_;
  const Bytes piece = fixed_pieces_ ? plan_.piece : std::max(plan_.piece, ceil_div(request, plan_.sockets));
  for (Bytes rest = request; rest > Bytes(); rest -= piece) {
    tasks_.push_back({next_socket_, std::min(rest, piece)});
    next_socket_ = (next_socket_ + 1) % plan_.sockets;
  }
  return tasks_;
}

SocketHost::SocketHost(Wiring& wiring, const Connection& connection, Side side, int proxy_rank, Place buffer,
                       Place port)
    : costs_(wiring.costs().socket(wiring.system().plan().network_kind())),
      proxy_(wiring.hardware().proxy_of(proxy_rank)),
      proxy_cores_(wiring.hardware().cores_of_rank(proxy_rank)),
      thread_cores_(&proxy_cores_),
      per_request_(proxy_time_per_request(wiring, side)),
      flag_check_(side == Side::sender ? flag_check_pace(wiring, connection, buffer) : Pace()),
      proxy_speed_(wiring.system().speed_of(Limit::proxy_thread)),
      thread_speed_(wiring.system().speed_of(Limit::socket_thread)) {
  Hardware& hardware = wiring.hardware();
  const System& system = wiring.system();
  const bool tcpx = system.plan().network_kind() == NetworkKind::tcpx;
  const int threads = system.plan().sockets().value().threads;

  // Socket threads inherit the proxy's cores, beside the GPU. TCPX moves its own to the NIC's NUMA node.
  Place cpu = hardware.cpu_of(tcpx ? port : hardware.gpu_of(proxy_rank));
  const Binding binding = threads > 0 ? system.job().binding_of(connection.channel) : Binding{};
  cpu.device = binding.cpu.value_or(cpu.device);
  if (binding.cores) {
    thread_cores_ = &hardware.cores_of_binding(cpu.machine, connection.channel);
  } else if (tcpx || binding.cpu) {
    thread_cores_ = &hardware.cores_of_cpu(cpu);
  }
  for (int thread = 0; thread < threads; ++thread) {
    const std::string name =
        fmt::format("{} thread {} of rank {}, channel {}", side == Side::sender ? "send" : "receive", thread,
                    proxy_rank, connection.channel);
    threads_.push_back({&hardware.add(Limit::socket_thread, name), thread_cores_->add_socket_thread()});
  }

  pace_ = Pace(side == Side::sender ? costs_.send_rate : costs_.receive_rate);
  if (costs_.packet > Time()) pace_ = pace_ + Pace(system.cluster().network.tcp.segment() / costs_.packet);
  const Cpu& part = hardware.device(cpu).as<Cpu>();
  pace_ = pace_ * (1 / nearest_cpu_model(part.vendor, part.family, part.model).thread_speed);
  if (streams(wiring.schedule())) pace_ = pace_ * (1 + costs_.streaming);
  const bool far = cpu.device != hardware.cpu_of(port).device || (!tcpx && cpu.device != buffer.device);
  if (far) pace_ = pace_ * (1 + costs_.far_numa);
  // Socket copies between NCCL's buffer and the kernel's. TCPX touches only descriptors.
  if (!tcpx)
    hardware.cross_host(memory_, side == Side::sender ? buffer : cpu, side == Side::sender ? cpu : buffer, 1);
}

/// A core here is a hardware thread. Past half of them, threads start to share physical cores; past all, they
/// take turns.
double SocketHost::slowdown(double demand) const {
  const double with_sibling = demand <= 0.5 ? 0 : std::min(2 - 1 / demand, 1.0);
  return (1 + costs_.sibling * with_sibling) * std::max(demand, 1.0);
}

Time SocketHost::post(Stamp& clock, Bytes size, std::span<const Striping::Task> tasks) {
  const Time now = clock.at();
  const Time copy =
      tasks.empty() && size > Bytes() ? (costs_.task + size * pace_).scaled(1 / proxy_speed_) : Time();
  const Time work = per_request_ + size * flag_check_ + copy;
  // Only copying is held up by other threads: a control message fits in the turn that the proxy has.
  const double demand = copy > Time() ? proxy_cores_.demand(now) : 0;
  const double contention = slowdown(demand);
  Finish finish{proxy_.reserve(now, work.scaled(contention)), Limit::proxy_thread};
  if (copy > Time())
    finish.include(proxy_cores_.serve_proxy(now, copy.scaled(1 + costs_.sibling)), Limit::cpu_cores);
  if (finish.limit == Limit::proxy_thread)
    clock.advance((finish.at - now).scaled(1 - 1 / contention), Limit::cpu_cores);
  clock.move_to(finish.at, finish.limit);
  return copy;
}

void SocketHost::work(Stamp& clock, std::span<const Striping::Task> tasks) {
  if (tasks.empty()) return;
  const Time now = clock.at();
  int woken = 0;
  for (const Striping::Task& task : tasks) {
    Thread& thread = threads_[task.socket % std::ssize(threads_)];
    if (thread.work == Time()) ++woken;
    thread.work += (costs_.task + task.size * pace_).scaled(1 / thread_speed_);
    thread_cores_->keep_busy(thread.index, now + thread.work);
  }

  // The first thread that a proxy wakes can take the proxy's own core. Each other may find no core, and wait
  // behind a thread that spins for data from a peer that has none either. Then only the end of a time slice
  // helps, and the request is late if any of its threads is.
  const double demand = thread_cores_->demand(now);
  const double contention = slowdown(demand);
  const double displaced = 1 - 1 / std::max(demand, 1.0);
  const Time stall =
      costs_.time_slice.scaled(1 - std::pow(1 - displaced * displaced * costs_.stall_chance, woken - 1));

  Finish finish{now, Limit::socket_thread};
  for (Thread& thread : threads_) {
    const Time work = std::exchange(thread.work, Time());
    if (work == Time()) continue;
    const Time wake_up = thread.time->free_at() <= now ? costs_.wake_up : Time();
    const Time done = thread.time->reserve(now + wake_up, work.scaled(contention));
    // `contention` knows nothing of the threads that start next, so the cores' joint rate binds as well.
    const Time served = thread_cores_->serve_thread(now, work.scaled(1 + costs_.sibling));
    thread_cores_->keep_busy(thread.index, std::max(done, served));
    finish.include(done, Limit::socket_thread);
    finish.include(served, Limit::cpu_cores);
  }
  if (finish.limit == Limit::socket_thread)
    clock.advance((finish.at - now).scaled(1 - 1 / contention), Limit::cpu_cores);
  clock.move_to(finish.at, finish.limit);
  clock.advance(stall, Limit::cpu_cores);
}

Finish SocketHost::list_chores(Bytes size, std::span<const Striping::Task> tasks,
                               std::vector<Passage::Chore>& chores) const {
  const Time copy =
      size > Bytes() ? costs_.task * std::max<std::int64_t>(std::ssize(tasks), 1) + size * pace_ : Time();
  const Time control = per_request_ + size * flag_check_;
  if (tasks.empty()) {
    chores.push_back({&proxy_, control + copy.scaled(1 / proxy_speed_)});
    return {chores.back().work, Limit::proxy_thread};
  }
  const Time work = copy.scaled(1 / thread_speed_);
  chores.push_back({&proxy_, control});
  chores.push_back({threads_[0].time, work / std::ssize(threads_)});
  chores.push_back({&thread_cores_->all(), thread_cores_->joint_time(work.scaled(1 + costs_.sibling))});
  return {control + costs_.wake_up + work / std::min(std::ssize(tasks), std::ssize(threads_)),
          Limit::socket_thread};
}

void SocketHost::spin_until(std::span<const Striping::Task> tasks, Time instant) {
  for (const Striping::Task& task : tasks)
    thread_cores_->spin_until(threads_[task.socket % std::ssize(threads_)].index, instant);
}

}  // namespace collsim::inline timing
