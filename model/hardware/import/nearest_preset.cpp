#include "model/hardware/import/nearest_preset.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace collsim::inline hardware {
namespace {

/// "-nvidia-a100-sxm4-40gb-", in which whole words can be searched for.
std::string hyphenated(std::string_view product) {
  std::string text = "-" + lower_case(product) + "-";
  std::ranges::replace_if(
      text, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return text;
}

bool has_word(std::string_view product, std::string_view word) {
  return hyphenated(product).find(hyphenated(word)) != std::string::npos;
}

/// The presets for the GPUs that sit on a board with NVLink.
struct Family {
  std::string_view gpu;
  std::string_view preset_gpu;
  std::string_view usual;
  std::string_view four;  // a board of four with no NVSwitch
  std::string_view efa;
  std::string_view tcpx;
  std::string_view tcpxo;
  int nvlinks = 0;  // where the preset has more
};

constexpr auto families = std::to_array<Family>({
    {"v100", "v100", "dgx1-v100"},
    {"a100", "a100", "hgx-a100", "hgx-a100-4", "aws-p4d"},
    {.gpu = "a800", .preset_gpu = "a100", .usual = "hgx-a100", .nvlinks = 8},
    {"h100", "h100", "hgx-h100", "hgx-h100-4", "aws-p5", "gcp-a3-high", "gcp-a3-mega"},
    {"h20", "h20", "hgx-h20"},
    {"h200", "h200", "hgx-h200", "hgx-h100-4", "aws-p5"},
    {"h800", "h800", "hgx-h800"},
    {"gh200", "gh200", "gh200-4"},
    {.gpu = "b200", .preset_gpu = "b200", .usual = "hgx-b200", .efa = "aws-p6-b200"},
    {"gb200", "gb200", "gb200-nvl72"},
    {"b300", "b300", "hgx-b300"},
    {"gb300", "gb300", "gb300-nvl72"},
    {"gb10", "gb10", "dgx-spark"},
});

/// Machines that the GPU and the kind of network do not tell from others.
struct NamedPlatform {
  std::string_view gpu;
  std::string_view word;  // of the instance type or the plugin
  std::string_view preset;
};

constexpr auto named_platforms = std::to_array<NamedPlatform>({
    {"h200", "p5en", "aws-p5en"},
    {"h200", "gib", "gcp-a3-ultra"},
    {"b200", "gib", "gcp-a4"},
});

std::string_view preset_of(const Family& family, const HostClues& clues) {
  if (family.gpu == "v100" && (clues.gpus > 8 || clues.nvswitch == true || has_word(clues.gpu, "sxm3")))
    return "dgx2-v100";
  std::string_view special;
  if (clues.gpus <= 4 && !clues.nvswitch.value_or(clues.gpus != 4)) special = family.four;
  if (clues.network == NetworkKind::efa) special = family.efa;
  if (clues.network == NetworkKind::tcpx) special = family.tcpx;
  if (clues.network == NetworkKind::tcpxo) special = family.tcpxo;
  return special.empty() ? family.usual : special;
}

}  // namespace

const GpuModel* recognise_gpu(std::string_view product) {
  for (const GpuModel& model : gpu_models()) {
    if (has_word(product, model.name)) return &model;
  }
  return has_word(product, "v100s") ? find_gpu_model("v100") : nullptr;
}

std::optional<NetworkKind> rdma_kind_of(std::string_view device) {
  const auto named = [&](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return device.starts_with(prefix); });
  };
  if (named({"efa", "rdmap"})) return NetworkKind::efa;
  if (named({"cxi"})) return NetworkKind::slingshot;
  if (named({"mlx5_bond", "roce", "bnxt_re", "irdma", "ionic"})) return NetworkKind::roce;
  return device.empty() || named({"mlx", "ib"}) ? std::optional(NetworkKind::infiniband) : std::nullopt;
}

std::optional<Value> nearest_preset(const HostClues& clues, const Location& where) {
  const GpuModel* model = recognise_gpu(clues.gpu);
  if (model == nullptr) return std::nullopt;
  Value topology(Value::Kind::map, where);
  const auto set = [&](std::string_view key, std::string_view text) {
    topology.set(key, {Value::Kind::scalar, where, std::string(text)});
  };
  const auto* family = std::ranges::find(families, model->name, &Family::gpu);
  if (family == families.end() || has_word(clues.gpu, "pcie") || has_word(clues.gpu, "nvl")) {
    set("preset", "pcie");
    set("gpu", model->name);
    set("gpus", std::to_string(clues.gpus));
    return topology;
  }
  for (const NamedPlatform& platform : named_platforms) {
    if (platform.gpu != model->name || !has_word(clues.platform, platform.word)) continue;
    set("preset", platform.preset);
    return topology;
  }
  const std::string_view preset = preset_of(*family, clues);
  set("preset", preset);
  if (family->gpu != family->preset_gpu || (family->gpu == "h200" && preset != family->usual))
    set("gpu", model->name);
  if (family->nvlinks > 0) set("nvlink.switch", std::to_string(family->nvlinks));
  return topology;
}

}  // namespace collsim::inline hardware
