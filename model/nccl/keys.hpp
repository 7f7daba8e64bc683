#pragma once

#include "model/base/fields.hpp"

namespace collsim::inline nccl {

/// A scenario's `nccl`.
const KeyType& nccl_keys();
/// An alltoallv's `traffic`.
const KeyType& traffic_keys();

}  // namespace collsim::inline nccl
