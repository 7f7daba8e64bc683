#pragma once

#include "model/input/value.hpp"

namespace collsim {

/// An NCCL release and the environment that it runs in.
struct Settings {};

/// Reads a scenario's `nccl`: `version` and `env`. Null gives the newest release with its defaults.
Settings read_settings(const Value& nccl, Warnings& warnings);

}  // namespace collsim
