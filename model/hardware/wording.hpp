#pragma once

#include <string>

#include "model/hardware/cluster.hpp"

namespace collsim::inline hardware {

/// What a device is, without its name: "h100, rank 3".
std::string describe_device(const Device& device);
/// "PCIe gen5 x16, 63 GB/s".
std::string describe_link(const Link& link);
/// To three figures: "1.87GiB".
std::string describe_size(Bytes size);
std::string describe_rate(Rate rate);
/// "1 GPU", "8 GPUs".
std::string count_of(int count, std::string_view noun);
std::string_view name_of(NetworkKind kind);

}  // namespace collsim::inline hardware
