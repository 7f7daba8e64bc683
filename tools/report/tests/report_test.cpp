#include "tools/cli/tests/program.hpp"
#include "tools/report/table.hpp"

namespace collsim::report {
namespace {

const std::string small_run = "run --topology hgx-h100 --nodes 2 -b 1K -e 16M -f 128";

/// The data that a page's scripts draw.
nlohmann::json data_of(const std::string& page) {
  const std::size_t start = page.find('>', page.find("id=\"data\"")) + 1;
  return nlohmann::json::parse(page.substr(start, page.find("</script>", start) - start));
}

nlohmann::json page_data(const std::string& line) {
  const Scratch scratch;
  const Outcome outcome = sim(line + " --html " + scratch.path("p.html"));
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return data_of(scratch.read("p.html"));
}

/// A topology of that name.
std::string named(const Scratch& scratch, const std::string& name) {
  return scratch.write("t.yaml", "gpu: l4\ngpus: 2\nname: " + nlohmann::json(name).dump());
}

TEST_CASE("a table aligns its columns, and fills a row that stops early") {
  Table table;
  table.row().text("op", "compute");
  table.row("a remark").text("op", "send").count("size", 65536, "B");
  CHECK(table.to_text() ==
        "# op        size\n#            (B)\n  compute      -\n# a remark\n  send     65536\n");
}

TEST_CASE("a page holds the JSON document, and changes no other output") {
  const Scratch scratch;
  const Outcome outcome = sim(small_run + " --jobs 1 --html " + scratch.path("p.html"));
  CHECK(outcome.out == sim(small_run).out);
  const std::string page = scratch.read("p.html");
  CHECK(data_of(page)["document"] == sim_json(small_run));
  CHECK(mentions(page, outcome.out.substr(0, outcome.out.find('\n'))));
  sim(small_run + " --jobs 3 --html " + scratch.path("p.html"));
  CHECK(scratch.read("p.html") == page);
}

TEST_CASE("a page's loads are on the links that they name") {
  // A ring of 8 has each GPU send 2 * 7/8 of the size.
  const auto system = page_data(
      "run --topology hgx-h100 -b 64M -e 64M --set nccl.env.NCCL_ALGO=Ring --set nccl.env.NCCL_PROTO=Simple")
      ["systems"][0];
  const auto& type = system["types"]["0"];
  const auto& loads = system["calls"][0]["loads"];
  CHECK(loads.size() == 16);
  for (const auto& [place, load] : loads.items()) {
    const auto& link = type["links"][std::stoi(place.substr(place.find(':') + 1))];
    const auto end = [&](bool first) -> std::string {
      return type["devices"][link[first ? "a" : "b"].get<int>()]["name"];
    };
    const bool forward = place.ends_with('>');
    CHECK(load["name"] == end(forward) + " -> " + end(!forward));
    CHECK(load["bytes"].get<double>() == doctest::Approx(1.75 * (64 << 20)).epsilon(0.01));
  }
}

TEST_CASE("a page shows a bounded part of a large cluster") {
  const auto system = page_data(
      "run --topology hgx-h100 --nodes 1024 --set topology.fabric.nodes_per_leaf=8 --plan-only -b 1M -e 1M")
      ["systems"][0];
  CHECK(system["machines_in_job"] == 1024);
  CHECK(system["machines"].size() <= 32);
  CHECK(system["fabric"]["switches"].size() <= 64);
  CHECK(!system["fabric"]["trunks"].empty());
}

TEST_CASE("--html refuses a file that it cannot or should not write, before any work") {
  const Scratch scratch;
  const std::string log = scratch.write("run.log", "# nThread 1");
  expect_refusal(small_run + " --html " + log, "is not a page");
  CHECK(scratch.read("run.log") == "# nThread 1");
  expect_refusal(small_run + " --html " + scratch.path("none/p.html"), "no such folder");
  expect_refusal(small_run + " --html " + scratch.path(""), "the name of a file");
  expect_refusal("validate sockets -o " + scratch.path("m") + " --html " + scratch.path("./m"), "--output");
  for (int twice = 0; twice < 2; ++twice)
    CHECK(sim(small_run + " --html " + scratch.path("page")).status == 0);
}

TEST_CASE("a name stays text in a page") {
  const Scratch scratch;
  const std::string name = R"(</script><b>"x" \ <!-- &amp; {{data}})";
  REQUIRE(
      sim("run -b 8 -e 8 --topology " + named(scratch, name) + " --html " + scratch.path("p.html")).status ==
      0);
  const std::string page = scratch.read("p.html");
  CHECK(!mentions(page, "<b>"));
  CHECK(!mentions(page, "<!--"));
  CHECK(mentions(page, R"(&lt;/script>&lt;b>"x" \ &lt;!-- &amp;amp; {{data}})"));
  CHECK(data_of(page)["systems"][0]["about"][0].get<std::string>().starts_with(name));
}

TEST_CASE("a name stays text in DOT") {
  const Scratch scratch;
  // Graphviz would put the node's name for \N, and decode the entity.
  const std::string dot = sim("topo --format dot " + named(scratch, "\"]; <b>\\N &lt;\x01\\")).out;
  CHECK(mentions(dot, R"([label="\"]; <b>\\N &amp;lt; \\", )"));
}

TEST_CASE("a name stays text in CSV") {
  const Scratch scratch;
  const auto cell = [&](const std::string& name) {
    const std::string csv = sim("topo --format csv " + named(scratch, name)).out;
    const std::size_t start = csv.find('\n') + 1;
    return csv.substr(start, csv.find(",2,", start) - start);
  };
  for (const std::string name : {"=1+1", "+1+1", "-1+1", "@SUM(1)", " =1+1", "\uFF1D1+1"})
    CHECK(cell(name) == "'" + name);
  CHECK(cell("=SUM(1,\"2\")") == R"-("'=SUM(1,""2"")")-");
  CHECK(cell("\n=1+1") == "\"'\n=1+1\"");
  CHECK(cell("a;=1+1") == "\"a;=1+1\"");
  CHECK(cell("-1") == "-1");
  CHECK(cell("</script>\\") == "</script>\\");
}

}  // namespace
}  // namespace collsim::report
