#pragma once

#include <functional>

#include "validate/run/socket/proxy.hpp"
#include "validate/run/socket/site.hpp"
#include "validate/run/socket/trial.hpp"

namespace collsim::run::net {

struct BenchOptions {
  std::vector<int> cores;  // to pin to, shared out among the ranks of a machine
  std::optional<Rate> link_speed;
  bool scheduler_stats = false;
};

/// Times trials on one rank of a group. The root leads, and the others follow.
class Bench {
 public:
  Bench(Group& group, const BenchOptions& options);

  void lead(const std::vector<Trial>& trials, const logs::Recorder& recorder);
  void follow();

 private:
  using Report = std::function<void(logs::MeasuredCase)>;

  void run(const Trial& trial, const Report& report);
  std::optional<std::string> why_not(const Trial& trial);
  Memory& memory_for(BufferKind kind);
  ProxyOptions proxy_options(const Trial& trial, const SocketPlan& sockets) const;
  /// Returns the calls in a sample.
  int measure(Proxy& proxy, Memory& memory, const Schedule& schedule, const Trial& trial,
              logs::MeasuredCase& result);
  Time time_calls(const std::function<void()>& one_call, int calls);
  /// The first that any rank has.
  std::optional<std::string> any_complaint(const std::optional<std::string>& own);

  Group& group_;
  BenchOptions options_;
  int cores_;
  Site site_;
  std::map<BufferKind, std::unique_ptr<Memory>> memories_;
};

}  // namespace collsim::run::net
