#pragma once

#include <string>
#include <utility>

#include "tools/cli/command.hpp"
#include "validate/run/group/group.hpp"

// The flags of the targets whose ranks can be separate processes.
namespace collsim::cli {

/// The items between the commas of a flag's value.
Value list_of(const Invocation& invocation, const std::string& flag);
/// "3" or "3-7".
std::pair<int, int> read_range(const Value& value, int least, int most);

/// From --interface and --ports.
run::net::Attachment read_attachment(const Invocation& invocation);
/// The path of --id-file, which a run under a launcher needs. Refuses the flags that start ranks.
std::string launched_id_file(const Invocation& invocation);

}  // namespace collsim::cli
