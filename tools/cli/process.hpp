#pragma once

#include <string>

namespace collsim::cli {

/// For main: makes the process fail with a message, and not by a signal, when memory or the disk runs out.
void prepare_process();

/// The threads that there is room for.
int room_for_threads();

std::string describe_lack_of_memory();

}  // namespace collsim::cli
