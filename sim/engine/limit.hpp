#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace collsim::inline engine {

/// What time can be spent waiting for.
enum class Limit : std::uint8_t {
  latency,
  launch,
  channel,
  nvlink,
  pcie,
  cpu_link,
  host_memory,
  nic,
  fabric,
  window,
  tcp_flow,
  socket_thread,
  proxy_thread,
  cpu_cores,
};
inline constexpr std::array<std::string_view, 14> limit_names{
    "latency", "launch", "channel", "nvlink",   "pcie",          "cpu_link",     "host_memory",
    "nic",     "fabric", "window",  "tcp_flow", "socket_thread", "proxy_thread", "cpu_cores"};

constexpr std::string_view name(Limit limit) { return limit_names[static_cast<std::size_t>(limit)]; }

/// One value for each limit.
template <class T>
struct ByLimit : std::array<T, limit_names.size()> {
  using std::array<T, limit_names.size()>::operator[];
  T& operator[](Limit limit) { return (*this)[static_cast<std::size_t>(limit)]; }
  const T& operator[](Limit limit) const { return (*this)[static_cast<std::size_t>(limit)]; }
};

}  // namespace collsim::inline engine
