#include "validate/run/nccl/validate_nccl.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/base/grouped_digits.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/cluster.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/cli/validate_group.hpp"
#include "tools/cli/validation_target.hpp"
#include "validate/run/group/launcher.hpp"
#include "validate/run/host.hpp"
#include "validate/run/nccl/launched.hpp"

namespace collsim::cli {
namespace {

run::NcclOptions read_nccl_options(const Invocation& invocation) {
  run::NcclOptions options{.quick = invocation.has("--quick"), .loopback = invocation.has("--loopback")};
  const auto list = [&](const std::string& flag) {
    return parse_flag_value("[" + invocation.text(flag).value_or("") + "]", flag, {});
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
  options.topology = invocation.value("--topology");
  return options;
}

/// What only the process that reports need do.
void check_nccl_setup(Invocation& invocation, const run::NcclOptions& options) {
  if (!options.topology.is_null()) read_cluster(options.topology, invocation.warnings);
  std::vector<std::string> ignored = run::ignored_nccl_variables();
  for (const auto& given : options.env) std::erase(ignored, given.first);
  if (ignored.empty()) return;
  invocation.warnings.add(
      fmt::format("NCCL does not get the shell's {}; --env passes a variable on", fmt::join(ignored, ", ")));
}

bool run_nccl(Invocation& invocation, const logs::Recorder& recorder) {
  const run::NcclOptions options = read_nccl_options(invocation);
  const std::optional<run::net::Launch> launch = run::net::find_launch();
  if (!launch) {
    for (const char* flag : {"--id-file", "--interface", "--ports"}) {
      if (invocation.has(flag))
        throw InputError({flag}, "has no effect unless mpirun or srun starts several processes");
    }
    check_nccl_setup(invocation, options);
    run::validate_nccl(options, recorder);
    return true;
  }
  const std::string id_file = launched_id_file(invocation);
  run::net::Attachment attachment = read_attachment(invocation);
  attachment.timeout = options.patience;
  if (launch->rank == 0) {
    check_nccl_setup(invocation, options);
    if (run::usable_cores() == 1) {
      invocation.warnings.add(
          "rank 0 may use only one core, for which NCCL's threads compete; give mpirun `--bind-to none`, or "
          "srun `--cpus-per-task`");
    }
  }
  run::net::Group group = run::net::meet_through_file(id_file, *launch, attachment);
  run::validate_launched_nccl(group, options, recorder, run::real_gpu_steps());
  return launch->rank == 0;
}

}  // namespace

Command nccl_target() {
  return validation_target(
      "nccl", "Real NCCL: on the GPUs present, as several ranks on one, or across nodes",
      {{"--library", "FILE", "The libnccl to load (default libnccl.so.2, wherever the loader finds it)"},
       {"--loopback", "", "Put all ranks on the first GPU and use sockets, as with one GPU"},
       {"--ranks", "N", "In place of the grid, run one setting with this many ranks"},
       {"--env", "NAME=VALUE", "... or with this NCCL variable; those of the shell are not used", true},
       {"--collective", "NAMES", "... or with these collectives"},
       {"--sizes", "LIST", "As 1M,64M (default from 1K in steps of 4)"},
       {"--timeout", "SECONDS", "Give up when a size takes longer (default 60)"},
       {"--topology", "NAME", "Predict for this preset or file, in place of what NCCL detects"},
       {"--id-file", "FILE", "Under mpirun or srun: a new file that every rank sees, to find the root"},
       {"--interface", "LIST", "... the names or addresses for their sockets and NCCL's (default loopback)"},
       {"--ports", "RANGE", "... the ports on which they meet; NCCL picks its own (default any)"}},
      run_nccl);
}

}  // namespace collsim::cli
