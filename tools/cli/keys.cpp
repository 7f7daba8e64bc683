#include "model/scenario/keys.hpp"

#include <array>
#include <ostream>

#include "model/hardware/keys.hpp"
#include "tools/cli/command.hpp"
#include "tools/report/key_reference.hpp"

namespace collsim::cli {
namespace {

ExitStatus show_keys(Invocation& invocation) {
  if (invocation.given.size() > 1) throw InputError("give only one of a prefix, --markdown and --schema");
  if (invocation.has("--schema")) {
    static constexpr std::array<std::string_view, 3> kinds{"scenario", "topology", "profile"};
    const std::array keys{&scenario_keys(), &topology_keys(), &profile_keys()};
    const std::size_t kind = invocation.value("--schema").as_index(kinds);
    invocation.out << report::json_schema(kinds[kind], *keys[kind]);
  } else if (invocation.has("--markdown")) {
    invocation.out << report::reference_page();
  } else {
    invocation.out << report::list_keys(invocation.text("PREFIX").value_or(""));
  }
  return exit_done;
}

}  // namespace

Command keys_command() {
  return {"keys",
          "List the keys of a scenario, with their types, defaults and limits",
          R"(  sim keys job
  sim keys topology.network.speed
  sim keys nccl.env.NCCL_IB
  sim keys --schema scenario > scenario.schema.json)",
          {{"PREFIX", "KEY", "Only the keys whose dotted names start with this"},
           {"--markdown", "", "Write the manual's reference page"},
           {"--schema", "KIND", "Write a JSON Schema for editors: scenario, topology or profile"}},
          show_keys};
}

}  // namespace collsim::cli
