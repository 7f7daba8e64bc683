// Files as people, Windows and web pages save or type them give the clean result, or say what is wrong.

#include <algorithm>
#include <array>

#include "model/base/yaml.hpp"
#include "tools/cli/tests/program.hpp"
#include "tools/cli/tests/resaved.hpp"

namespace collsim::cli::variants {
namespace {

/// A file of tools/cli/tests/samples, and a command whose output shows what was read from it.
struct Sample {
  std::string name;
  std::string command;  // ends where the file's path goes

  std::string text() const { return read_input_file("tools/cli/tests/samples/" + name, {}); }

  Outcome run_on(const std::string& text) const {
    const Scratch scratch;
    return sim(command + scratch.write(name, text));
  }

  std::string changed(const std::string& from, const std::string& to) const {
    REQUIRE_MESSAGE(mentions(text(), from), name, " lacks ", from);
    return replaced(text(), from, to);
  }

  void expect_same(const std::vector<std::string>& variants) const {
    const Outcome clean = run_on(text());
    REQUIRE_MESSAGE(!clean.out.empty(), name, ": ", clean.err);
    for (const std::string& variant : variants) {
      const Outcome outcome = run_on(variant);
      CHECK_MESSAGE(outcome.out == clean.out, name, " as\n", variant, "\n", outcome.err);
    }
  }

  void expect_same(const std::string& from, const std::vector<std::string>& spellings) const {
    std::vector<std::string> variants(spellings.size());
    std::ranges::transform(spellings, variants.begin(), [&](const auto& to) { return changed(from, to); });
    expect_same(variants);
  }

  void expect_message(int status, const std::string& from, const std::string& to,
                      const std::string& part) const {
    const Outcome outcome = run_on(changed(from, to));
    CHECK_MESSAGE(outcome.status == status, name, " with ", to);
    CHECK_MESSAGE(mentions(outcome.err, part), outcome.err, " lacks ", part);
  }
};

const std::string show = "topo --format yaml ";
const std::string small_run = "run --format csv -b 64K -e 64K --topology ";
const std::string plan = small_run + "hgx-h100-4 --nodes 2 --plan-only --nccl-file ";
const std::string judge = "check --format csv --jobs 1 --topology hgx-h100-4 ";

const Sample scenario{"scenario.yaml", "run --format csv "};
const Sample machine{"machine.yaml", show};
const Sample profile{"profile.yaml", small_run + "hgx-h100-4 --calibration "};
const Sample dump{"dump.xml", show};
const Sample matrix{"matrix.txt", show};
const Sample debug_log{"debug.log", show};
const Sample text_log{"nccl-tests.log", judge};
const Sample json_log{"nccl-tests.json", judge};
const Sample measurements{"measurements.json", "calibrate --hold-out 0 --jobs 1 --measured "};
const Sample conf{"nccl.conf", plan};
const Sample script{"launch.sbatch", plan};
const Sample slurm{"topology.conf", show + "pcie --set fabric="};
const Sample traffic{"traffic.csv", small_run + "hgx-h100-4 --collective alltoallv --set traffic.file="};

TEST_CASE("variants: every kind of file reads the same however it was saved") {
  for (const Sample& sample : {scenario, machine, profile, dump, matrix, debug_log, text_log, json_log,
                               measurements, conf, script, slurm, traffic}) {
    const std::string text = sample.text();
    const std::string windows = replaced(text, "\n", "\r\n");
    sample.expect_same(
        {"\xEF\xBB\xBF" + windows, as_utf16(windows), "\n\n" + text.substr(0, text.size() - 1)});
    sample.expect_same({replaced(text, "\n", "\r"), replaced(text, " ", "\xC2\xA0")});
    std::string big_endian = as_utf16(text);
    for (std::size_t at = 0; at < big_endian.size(); at += 2) std::swap(big_endian[at], big_endian[at + 1]);
    sample.expect_same({big_endian});
  }
}

TEST_CASE("variants: stray bytes spoil no log, and XML may declare any encoding") {
  for (const Sample& log : {matrix, debug_log, text_log})
    log.expect_same({"caf\xE9 \xFF\xE2\n" + log.text() + "\xF0\x9F"});
  const auto declared = [](const std::string& encoding) {
    return "<?xml version='1.0' encoding='" + encoding + "'?>" + dump.text();
  };
  dump.expect_same({as_utf16(declared("UTF-16")), as_utf16(declared("UTF-16")).substr(2),
                    declared("ISO-8859-1") + "<!-- caf\xE9 -->"});
}

TEST_CASE("variants: an odd dump or log converts to a topology that reads back the same") {
  const auto converted = [](const Sample& sample, const std::string& from, const std::string& to) {
    const std::string shown = sample.run_on(sample.changed(from, to)).out;
    std::string yaml = shown.substr(shown.find("format: 1"));
    CHECK(machine.run_on(yaml).out == yaml);
    return yaml;
  };
  CHECK(mentions(converted(dump, "0000ffff", std::string(1100, 'f')), "cores: 4096"));
  // GPUDirect shows that these are not NCCL's Socket transport.
  CHECK(mentions(converted(dump, "mlx5_0", "rdma0"), "kind: roce"));
  CHECK(mentions(converted(dump, R"(mlx5_0" dev="0" speed="200000" port="1)", R"(eth1" dev="0)"),
                 "kind: tcpx"));
  dump.expect_message(2, "mlx5_0", "two&#10;lines", "a name on one line");
  matrix.expect_message(2, "bond_0", "bond\a", "a name on one line");
  // A damaged tree gives way to the preset's.
  for (const auto& [from, to] :
       {std::pair{"NET[25.0]", "NET[1e-300]"}, {"PCI[12.0]", "PCI[1e-323]"}, {"PCI[48.0]", "PCI[5000.0]"}}) {
    converted(debug_log, from, to);
    CHECK(mentions(debug_log.run_on(debug_log.changed(from, to)).out, "like: hgx-h100"));
  }
}

TEST_CASE("variants: one port's GPUDirect has no effect over TCP") {
  machine.expect_same("name: mlx5_2", {"name: mlx5_2, gdr: true"});
  machine.expect_message(0, "name: mlx5_2", "name: mlx5_2, gdr: true", "Socket transport has no GPUDirect");
}

TEST_CASE("variants: a scenario takes the usual spellings of names, sizes, rates and versions") {
  scenario.expect_same("200Gb/s", {"200 Gbps", "200gbit/s", "25 GB/s", "0.2Tb/s"});
  scenario.expect_same("16KiB", {"16K", "16 kib", "16384"});
  scenario.expect_same("all_reduce", {"AllReduce", "all-reduce"});
  scenario.expect_same("\"2.20\"", {"2.20", "v2.20.5-1", "22005"});
  scenario.expect_same("hgx-h100", {"HGX_H100"});
  scenario.expect_same("true", {"True", "yes"});
  scenario.expect_message(2, "200Gb/s", "200G", "400Gb/s (bits) or 50GB/s (bytes)");
  scenario.expect_message(2, "16KiB", "16Kb", "found '16Kb'");
  scenario.expect_message(2, "7.5us", "7,5us", "found '7,5us'");
  scenario.expect_message(0, "\"2.20\"", "2.2", "NCCL 2.2 is not a known release");
  scenario.expect_message(0, "NCCL_ALGO", "nccl_algo", "did you mean NCCL_ALGO?");
  machine.expect_same("none", {"None"});
  machine.expect_same("gen4 x16", {"Gen4x16", "Gen 4"});
}

TEST_CASE("variants: a line that is meant to set a variable does so, or gets a warning") {
  conf.expect_same("LL128,Simple", {"ll128,simple", "LL128,Simple  "});
  conf.expect_same("NCHANNELS=3", {"NCHANNELS= 3", "NCHANNELS=3  # ours"});
  conf.expect_message(2, "LL128,Simple", "LL128, Simple", "no spaces");
  conf.expect_message(2, "LL128,Simple", "\"LL128,Simple\"", "keeps the quotes");
  conf.expect_message(0, "NCCL_PROTO", "export NCCL_PROTO", "nccl.conf:3: NCCL skips this line");
  for (const char* mark : {" = ", ": ", " "})
    conf.expect_message(0, "NCHANNELS=", std::string("NCHANNELS") + mark, "nccl.conf:4: this does not set");
  conf.expect_message(0, "NCCL_IB_DISABLE", "nccl_ib_disable", "did you mean NCCL_IB_DISABLE?");
  CHECK(script.run_on(script.text()).out == conf.run_on(conf.text()).out);
  CHECK(!mentions(script.run_on(script.text()).err, "does not set"));
}

TEST_CASE("variants: a traffic matrix may come from any spreadsheet") {
  const std::string text = traffic.text();
  traffic.expect_same(",", {"\t", "  ", ", ", ";"});
  traffic.expect_same("\n", {",,\n", "\n,,,\n"});
  traffic.expect_same("1200", {"\"1200\"", "1.2E+03"});
  traffic.expect_same({replaced(replaced(text, ",", ";"), ".", ",")});
  traffic.expect_message(2, "0,1200,30.5,4", "0;1.200;30,5;4", "'1.200' may have decimals or thousands");
  traffic.expect_message(2, "0,1200", "a,b,c,d\n0,1200", "traffic.csv:1: found 'a'");
  traffic.expect_message(2, "5,0,", "5,,", "no empty cells");
}

TEST_CASE("variants: Slurm's keys take any case and spacing, but no second value") {
  slurm.expect_same(" Nodes=", {"\tNODES = "});
  slurm.expect_message(2, "gpu03,spare", "gpu03 Nodes=spare", "topology.conf:3: Nodes is set twice");
}

}  // namespace
}  // namespace collsim::cli::variants
