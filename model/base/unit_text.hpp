#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/base/units.hpp"

namespace collsim::inline base {

/// A finite decimal number and nothing else.
std::optional<double> parse_number(std::string_view text);
/// "4096", "64KiB", "1.5 GB", or "8G" as nccl-tests reads it (a power of 1024).
std::optional<Bytes> parse_bytes(std::string_view text);
/// "400Gb/s", "400 Gbps", "50GB/s". The case of the B decides between bytes and bits.
std::optional<Rate> parse_rate(std::string_view text);
/// "250ns", "4.5us", "1 ms", "2s".
std::optional<Time> parse_time(std::string_view text);

/// Exact, in the largest binary unit that divides the size: "96B", "3MiB".
std::string to_string(Bytes size);
std::string to_string(Time time);
std::string to_string(Rate rate);
/// As networks are sold: "400Gb/s".
std::string to_bit_string(Rate rate);

}  // namespace collsim::inline base
