// Which tuner NCCL loads (plugin/tuner.cc), and what it then advises.

#include "model/nccl/tuner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "model/base/text_file.hpp"
#include "model/hardware/platform.hpp"
#include "model/nccl/communicator.hpp"
#include "model/nccl/plugin.hpp"
#include "model/nccl/tuner_rules.hpp"
#include "model/nccl/work.hpp"

namespace collsim::inline nccl {
namespace {

constexpr const char* library_variable = "NCCL_TUNER_PLUGIN";
constexpr const char* table_variable = "NCCL_TUNER_CONFIG_FILE";

// The minor numbers of NCCL's releases.
constexpr int first_with_tuners = 19;
constexpr int first_with_tuner_in_net_plugin = 21;
constexpr int first_to_show_what_is_allowed = 22;
constexpr int first_to_know_none = 28;
constexpr int first_for_mended_example = 28;

bool names_no_library(const Settings& settings) { return lower_case(settings.tuner_library) == "none"; }

std::string library_file(const Settings& settings) {
  return std::filesystem::path(settings.tuner_library).filename();
}

bool names_vendors_library(const Settings& settings) {
  return settings.plugin && std::ranges::count(settings.plugin->tuner_libraries, library_file(settings)) > 0;
}

/// Whether it is a tuner whose rules are published, for this hardware or another.
bool names_open_library(const Settings& settings) {
  return std::ranges::any_of(builtin_plugins().entries(), [&](const Value& plugin) {
    const Value* tuner = plugin.find("tuner");
    return tuner != nullptr && tuner->find("regions") != nullptr &&
           std::ranges::count(tuner->at("libraries").items(), library_file(settings), &Value::as_text) > 0;
  });
}

bool loads_vendors_tuner(const Settings& settings, Warnings& warnings) {
  if (!settings.plugin || settings.plugin->tuner == Plugin::TunerLoading::absent) return false;
  if (names_vendors_library(settings)) return true;
  const int release = settings.release.version.minor;
  if (settings.plugin->tuner != Plugin::TunerLoading::built_in || release < first_with_tuner_in_net_plugin)
    return false;
  if (!names_no_library(settings)) return settings.tuner_library.empty();
  if (release >= first_to_know_none) return false;
  warnings.add(settings.where(library_variable),
               "before 2.28 NCCL takes this for a library's name, finds none, and uses the network plugin's "
               "tuner; nccl.tuner: none predicts a job without it");
  return true;
}

int region_channels(const Communicator& comm, const Call& call, const TunerRegion& region) {
  if (!region.channels || call.size < region.channels->from || call.size > region.channels->to) return 0;
  const TunerRegion::Channels& rule = *region.channels;
  if (rule.largest_chunk_among.empty()) {
    const std::int64_t count = std::max<std::int64_t>(1, ceil_div(call.size, rule.one_for_each * comm.ranks));
    return count <= rule.most ? static_cast<int>(count) : 0;
  }
  const auto chunk = [&](int count) {
    return chunk_size(comm, call, region.algorithm, region.protocol, call.size / count);
  };
  return *std::max_element(rule.largest_chunk_among.rbegin(), rule.largest_chunk_among.rend(),
                           [&](int one, int other) { return chunk(one) < chunk(other); });
}

StatedTuner read_table(const Value& path, const Settings& settings, Warnings& warnings) {
  const Version version = settings.release.version;
  if (version.minor < first_with_tuners)
    path.fail(fmt::format("tuner plugins came with NCCL 2.19, and this is {}", to_string(version)));
  if (version.minor < first_for_mended_example) {
    warnings.add(path.where(),
                 fmt::format("NCCL's example plugin crashes on a table before 2.30.3, and later copies "
                             "need NCCL 2.28; {} is taken to have a plugin that works like them",
                             to_string(version)));
  }
  const std::string file = path.as_path();
  const std::string text = read_text_file(file, path.where());
  require_text(text, file);
  return {.table = std::make_shared<const TunerRules>(read_tuner_rules(text, file, warnings))};
}

}  // namespace

const Candidate* find_candidate(std::span<const Candidate> among, Algorithm algorithm, Protocol protocol) {
  const auto found = std::ranges::find_if(among, [&](const Candidate& candidate) {
    return candidate.algorithm == algorithm && candidate.protocol == protocol;
  });
  return found == among.end() ? nullptr : &*found;
}

Tuner::Tuner(const Settings& settings, int nodes, int ranks, Warnings& warnings) {
  if (settings.tuner.off || ranks == 1 || settings.release.version.minor < first_with_tuners) return;
  if (settings.tuner.table) {
    kind_ = Chooser::table;
    name_ = settings.tuner.table->path;
  } else if (loads_vendors_tuner(settings, warnings)) {
    load_vendors(settings, nodes, ranks);
  } else if (names_vendors_library(settings)) {
    warnings.add(settings.where(library_variable),
                 "the tuner of so old a plugin is not modelled, so NCCL's own picks are used; "
                 "topology.network.plugin_version states a later one");
  } else if (names_open_library(settings)) {
    warnings.add(settings.where(library_variable),
                 "has no effect: this tuner has no rules for such a cluster");
  } else if (!settings.tuner_library.empty() && !names_no_library(settings)) {
    kind_ = Chooser::closed_tuner;
    name_ = settings.tuner_library;
  }
}

void Tuner::load_vendors(const Settings& settings, int nodes, int ranks) {
  const Plugin& plugin = *settings.plugin;
  if (nodes == 1) return;
  name_ = plugin.name;
  if (plugin.tuner_regions.empty()) {
    kind_ = Chooser::closed_tuner;
    return;
  }
  // A tuner that cannot see what these two allow stands aside.
  const bool narrowed = settings.given.contains("NCCL_ALGO") || settings.given.contains("NCCL_PROTO");
  if (narrowed && settings.release.version.minor < first_to_show_what_is_allowed) return;
  TunerRegions tuner = read_tuner_regions(plugin.tuner_regions);
  std::erase_if(tuner.regions,
                [&](const TunerRegion& region) { return region.ranks_per_node * nodes != ranks; });
  if (nodes < tuner.least_nodes || tuner.regions.empty()) return;
  kind_ = Chooser::vendor_tuner;
  regions_ = std::move(tuner.regions);
}

Tuner::Advice Tuner::advise(const Communicator& comm, const Call& call,
                            std::span<const Candidate> allowed) const {
  if (kind_ == Chooser::table) {
    for (const TunerRule& rule : comm.settings.tuner.table->rules) {
      if (!rule.matches(call, comm.nodes, comm.ranks)) continue;
      if (const Candidate* pick = find_candidate(allowed, rule.algorithm, rule.protocol))
        return {pick, rule.channels};
    }
    return {.channels = 1};
  }
  for (const TunerRegion& region : regions_) {
    const Candidate* pick = find_candidate(allowed, region.algorithm, region.protocol);
    if (pick != nullptr && region.holds(call, comm.ranks)) return {pick, region_channels(comm, call, region)};
  }
  return {};
}

StatedTuner read_stated_tuner(const Value& tuner, const Settings& settings, Warnings& warnings) {
  if (!tuner.is_null())
    return lower_case(tuner.as_text()) == "none" ? StatedTuner{.off = true}
                                                 : read_table(tuner, settings, warnings);
  const auto table = settings.given.find(table_variable);
  const bool has_library =
      !settings.tuner_library.empty() && !names_no_library(settings) && !names_open_library(settings);
  if (table == settings.given.end()) {
    if (settings.tuner_library.find("example") == std::string::npos) return {};
    warnings.add(
        settings.where(library_variable),
        "the example plugin reads nccl_tuner.conf in the job's folder, and without it gives every call "
        "one channel; NCCL's own picks are used here, unless nccl.tuner names the table");
    return {.off = true};
  }
  if (!has_library) {
    warnings.add(table->second.where(),
                 "has no effect unless NCCL_TUNER_PLUGIN names the example tuner plugin");
    return {};
  }
  if (!std::filesystem::exists(table->second.as_path())) {
    table->second.fail(
        fmt::format("{} is not on this machine; name a copy of it with nccl.tuner, or set that to none",
                    quote(table->second.as_path())));
  }
  return read_table(table->second, settings, warnings);
}

}  // namespace collsim::inline nccl
