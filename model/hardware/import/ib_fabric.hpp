#pragma once

#include "model/hardware/import/fabric_file.hpp"

namespace collsim::inline hardware {

/// The output of ibnetdiscover or iblinkinfo, which is the `file` of a topology's `fabric`.
std::unique_ptr<const FabricFile> read_ib_fabric(std::string_view text, const Value& fabric,
                                                 Warnings& warnings);

}  // namespace collsim::inline hardware
