#include <doctest/doctest.h>

#include <algorithm>
#include <deque>
#include <random>
#include <utility>

#include "sim/engine/fifo.hpp"
#include "sim/engine/shared_link.hpp"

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

TEST_CASE("a thread serves in turn") {
  Resource thread(Limit::proxy_thread);
  CHECK(thread.reserve({}, 30_us) == 30_us);
  CHECK(thread.reserve(2_us, 5_us) == 35_us);
  CHECK(thread.reserve(40_us, 5_us) == 45_us);
  CHECK(thread.busy() == 40_us);
}

/// Sends once.
class Sender final : public Process {
 public:
  Sender(EventLoop& loop, Time start, Route route, Bytes size)
      : Process(loop), route_(std::move(route)), size_(size) {
    resume_at(start);
  }

  void wake() override {}
  void resume() override {
    if (std::exchange(started_, true)) {
      if (transfer_.has_ended()) finish = transfer_.finish();
      return;
    }
    transfer_.start({now(), Limit::latency});
    transfer_.cross(route_, size_);
    transfer_.await();
  }

  Finish finish{};

 private:
  Route route_;
  Bytes size_;
  Transfer transfer_{*this};
  bool started_ = false;
};

TEST_CASE("a link is shared fairly, and the slowest link ends a transfer") {
  EventLoop loop;
  SharedLink link(loop, Limit::nvlink);
  SharedLink nic(loop, Limit::nic);
  const Leg shared{&link, Pace(1_GBps)};
  const Sender large(loop, {}, {shared}, Bytes(100'000));
  const Sender small(loop, 10_us, {shared}, Bytes(1'000));
  const Sender held(loop, 20_us, {shared, {&nic, Pace(1_GBps) * 3, 1_us}}, Bytes(10'000));
  while (loop.step()) {
  }
  CHECK(small.finish.at == 12_us);  // at half the rate, without waiting for the large one
  CHECK(held.finish.at == 50_us);   // 20 us on the shared link, and 30 on the NIC
  CHECK(held.finish.limit == Limit::nic);
  CHECK(large.finish.at == 111_us);
  CHECK(link.carried() == Bytes(111'000));
}

TEST_CASE("random transfers end when they would if links took turns among them every nanosecond") {
  constexpr int links = 3;
  constexpr int count = 60;
  std::mt19937 random(1);
  EventLoop loop;
  std::deque<SharedLink> shared;
  for (int link = 0; link < links; ++link) shared.emplace_back(loop, Limit::nic);
  std::deque<Sender> senders;
  std::vector<int> starts;
  std::vector<std::vector<double>> left(links, std::vector<double>(count));  // ns
  for (int sender = 0; sender < count; ++sender) {
    const int size = 1000 * (1 + static_cast<int>(random() % 4));
    Route route;
    for (const int link : {sender % links, (sender + 1) % links}) {
      route.push_back({&shared[link], Pace(1_GBps)});
      left[link][sender] = size;
    }
    starts.push_back(1000 * static_cast<int>(random() % 100));
    senders.emplace_back(loop, Time::from_us(starts.back() / 1e3), route, Bytes(size));
  }
  while (loop.step()) {
  }

  std::vector<int> ends(count);
  for (std::vector<double>& link : left) {
    for (int ns = 0; std::ranges::max(link) > 0; ++ns) {
      std::vector<int> active;
      for (int sender = 0; sender < count; ++sender) {
        if (starts[sender] <= ns && link[sender] > 0) active.push_back(sender);
      }
      for (const int sender : active) {
        link[sender] -= 1.0 / static_cast<double>(active.size());
        ends[sender] = std::max(ends[sender], ns + 1);
      }
    }
  }
  for (int sender = 0; sender < count; ++sender)
    CHECK(senders[sender].finish.at.us() == doctest::Approx(ends[sender] / 1e3).epsilon(0.002));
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
