#pragma once

#include "model/base/fields.hpp"

namespace collsim::inline nccl {

/// A scenario's `nccl`.
const KeyType& nccl_keys();
/// An alltoallv's `traffic`.
const KeyType& traffic_keys();
/// The `moe` of a dispatch or a combine.
const KeyType& moe_keys();

/// What to tell a user who set a variable that is not among the `modelled`. A name that NCCL or a plugin
/// really has is never taken for a slip.
std::string why_variable_is_unused(const std::string& name, Names modelled);

}  // namespace collsim::inline nccl
