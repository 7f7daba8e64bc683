#include "validate/run/nccl/validate_nccl.hpp"

#include "model/base/grouped_digits.hpp"
#include "model/base/yaml.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/cli/validation_target.hpp"

namespace collsim::cli {
namespace {

bool run_nccl(Invocation& invocation, const logs::Recorder& recorder) {
  run::NcclOptions options{.quick = invocation.has("--quick"), .loopback = invocation.has("--loopback")};
  const auto list = [&](const std::string& flag) {
    return parse_flag_value("[" + (invocation.has(flag) ? invocation.all(flag).back() : "") + "]", flag, {});
  };
  if (invocation.has("--library")) options.library = invocation.all("--library").back();
  if (invocation.has("--ranks")) options.ranks = invocation.value("--ranks").as_int(2, 16);
  if (invocation.has("--timeout"))
    options.patience = Time::from_seconds(invocation.value("--timeout").as_number(1, 86'400));
  for (const std::string& assignment : invocation.all("--env")) {
    const std::string& variable = options.env.emplace_back(split_assignment(assignment, "--env")).first;
    if (!variable.starts_with("NCCL_"))
      throw InputError({"--env"}, "found " + quote(variable) + ", expected a name that starts with NCCL_");
  }
  const Value collectives = list("--collective");
  for (const Value& item : collectives.items()) {
    // A transfer is no call of NCCL's.
    options.collectives.push_back(item.as_enum<Collective>(names_through(Collective::scatter)));
  }
  const Value sizes = list("--sizes");
  reject_grouped_digits(sizes);
  for (const Value& item : sizes.items()) options.sizes.push_back(item.as_bytes());
  run::validate_nccl(options, recorder);
  return true;
}

}  // namespace

ValidationTarget nccl_target() {
  return {"nccl",
          "Real NCCL, across the GPUs present or as several ranks on one",
          {{"--library", "FILE", "The libnccl to load (default libnccl.so.2, wherever the loader finds it)"},
           {"--loopback", "", "Put all ranks on the first GPU and use sockets, as with one GPU"},
           {"--ranks", "N", "In place of the grid, run one setting with this many ranks"},
           {"--env", "NAME=VALUE", "... or with this NCCL variable; those of the shell are not used", true},
           {"--collective", "NAMES", "... or with these collectives"},
           {"--sizes", "LIST", "As 1M,64M (default from 1K in steps of 4)"},
           {"--timeout", "SECONDS", "Give up when a size takes longer (default 60)"}},
          run_nccl};
}

}  // namespace collsim::cli
