#pragma once

#include <vector>

#include "model/hardware/job.hpp"

namespace collsim::inline hardware {

/// The types of the machines that a job has nodes on, ascending.
std::vector<int> types_of_job(const Cluster& cluster, const Job& job);
/// The numbers, as nvidia-smi gives them, of the GPUs that every host of those types has. Ascending.
std::vector<int> common_gpus(const Cluster& cluster, const Job& job);
/// The GPUs that a job takes of one machine of a type, in rank order.
std::vector<DeviceId> gpus_taken(const Cluster& type, const Job& job);

/// Reads `job.gpus`, for a job whose nodes are known.
std::vector<int> read_gpus(const Value& listed, const Cluster& cluster, const Job& job);

/// A scenario's `job`, with the `gpus` that CUDA_VISIBLE_DEVICES leaves it. Where the variable cannot say
/// which they are, it gets a warning and `job` is returned as it is.
Value with_visible_gpus(Value job, const Value& variable, const Cluster& cluster, Warnings& warnings);

}  // namespace collsim::inline hardware
