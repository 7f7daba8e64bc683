#pragma once

#include <string>

#include "model/base/spelling.hpp"

namespace collsim::inline nccl {

/// What to tell a user who set a variable that is not among the `modelled`. A name that NCCL or a plugin
/// really has is never taken for a slip.
std::string why_variable_is_unused(const std::string& name, Names modelled);

}  // namespace collsim::inline nccl
