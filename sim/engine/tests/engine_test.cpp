#include <doctest/doctest.h>

#include <deque>
#include <random>

#include "sim/engine/fifo.hpp"
#include "sim/engine/resource.hpp"

namespace collsim {
namespace {

/// Sleeps for random times, and writes down when it resumes.
class Sleeper final : public Process {
 public:
  Sleeper(EventLoop& loop, int number, std::vector<std::pair<Time, int>>& log)
      : Process(loop), number_(number), random_(number), log_(log) {}

  void wake() override { resume_at(due_ += 1_us * (1 + static_cast<int>(random_() % 5))); }
  void resume() override {
    log_.emplace_back(due_, number_);
    if (++turns_ < 20) wake();
  }

 private:
  int number_;
  int turns_ = 0;
  Time due_;
  std::mt19937 random_;
  std::vector<std::pair<Time, int>>& log_;
};

TEST_CASE("events come in order of time, then of process") {
  EventLoop loop;
  std::vector<std::pair<Time, int>> log;
  std::deque<Sleeper> sleepers;
  for (int number = 0; number < 103; ++number) sleepers.emplace_back(loop, number, log).wake();
  while (loop.step()) {
  }
  CHECK(log.size() == 103 * 20);
  CHECK(std::ranges::is_sorted(log));
}

TEST_CASE("a resource serves in turn, and the slowest leg ends a transfer") {
  Resource link(Limit::nvlink);
  Resource nic(Limit::nic);
  const Route route{{&link, Pace(10_GBps)}, {&nic, Pace(5_GBps), 1_us}};
  CHECK(link.reserve({}, 30_us) == 30_us);
  // 50 kB take 5 us of the link, after its 30, and 10 + 1 us of the NIC.
  Finish finish{};
  finish.include(route, 2_us, Bytes(50'000));
  CHECK(finish.at == 35_us);
  CHECK(finish.limit == Limit::nvlink);
  CHECK(nic.free_at() == 13_us);
}

TEST_CASE("a sender may be a window ahead, and a slot is full when all its senders have posted") {
  EventLoop loop;
  std::vector<std::pair<Time, int>> log;
  Sleeper waiter(loop, 0, log);
  Fifo fifo(3);
  for (const Side side : {Side::sender, Side::sender, Side::receiver}) fifo.join(side);
  Stamp late;
  late.advance(7_us, Limit::nic);

  fifo.post(0, late, {}, {});
  CHECK(fifo.message(0, waiter) == nullptr);
  fifo.post(0, {}, 2_us, {});
  CHECK(loop.step());  // The waiter was woken.
  CHECK(fifo.message(0, waiter)->arrival.spent(Limit::nic) == 7_us);

  CHECK(fifo.credit(2, false, waiter) != nullptr);
  fifo.release(0, late, 1_us);
  CHECK(fifo.credit(3, false, waiter)->at() == 8_us);
  CHECK(fifo.credit(4, false, waiter) == nullptr);
  CHECK(fifo.credit(2, true, waiter) == nullptr);
}

}  // namespace
}  // namespace collsim
