// The library's commands for Python. Each takes one map, which holds the arguments of the function of the
// same name in collsim/_commands.py.

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include <iostream>

#include "model/base/command_files.hpp"
#include "model/base/output_file.hpp"
#include "model/base/yaml.hpp"
#include "sim/reduce/notice.hpp"
#include "tools/report/answers.hpp"
#include "tools/report/json.hpp"
#include "tools/report/page.hpp"
#include "tools/report/topology_report.hpp"
#include "tools/report/trace_file.hpp"
#include "validate/run/host.hpp"

namespace collsim::python {
namespace {

namespace nb = nanobind;
using report::Report;
using report::report_of;

/// One call from Python.
struct Request {
  Value arguments;
  Progress& progress;
  Warnings warnings;

  const Value& at(std::string_view name) const { return arguments.at(name); }
  bool has(std::string_view name) const { return !at(name).is_null(); }
  bool is_on(std::string_view name) const { return arguments.find(name) != nullptr && at(name).as_bool(); }
  std::optional<int> count(std::string_view name, int most) const {
    return has(name) ? std::optional(at(name).as_int(1, most)) : std::nullopt;
  }

  /// The path of a file to write, which is checked before the work starts.
  std::optional<std::string> output(std::string_view name) const {
    if (!has(name)) return std::nullopt;
    const Value& path = at(name);
    check_writable(path.as_text(), path.where());
    path.where().files->add_output(path.as_text(), path.where().file);
    return path.as_text();
  }

  Edits edits() const {
    Edits all;
    for (const Value& entry : at("set").entries()) all.emplace_back(entry.key(), entry);
    return all;
  }

  Value scenario() const {
    const Value& given = at("scenario");
    return edited(given.is_scalar() ? load_scenario(given.as_text(), given.where()) : given, edits());
  }

  RunOptions options() const {
    const int cores = run::usable_cores();
    const int jobs = count("jobs", 4096).value_or(cores);
    const auto announce = [=](const Forecast& forecast, std::string_view fewer) {
      std::cerr << notice_of_long_run(forecast, std::min(jobs, cores), fewer);
    };
    return {{is_on("exact"), &progress}, is_on("plan_only"), jobs, announce};
  }
};

report::TraceFile trace_of(const Experiment& experiment, const Prediction& prediction,
                           const RunOptions& options) {
  if (prediction.step) return report::trace_of_step(*prediction.step, RecordLimits().slices);
  const TracedCall traced = experiment.trace(experiment.call_at(Value()), options);
  return report::trace_of_call(traced.result, traced.record.timeline);
}

Report answer_run(Request& request) {
  const bool draws = request.output("html").has_value();
  const bool traces = request.output("trace").has_value();
  const RunOptions options = request.options();
  const Experiment experiment = Experiment::as_written(request.scenario(), request.warnings);
  if (traces && request.is_on("plan_only"))
    throw InputError({"--plan-only"}, "simulates nothing, so there is nothing to trace");
  if (traces && experiment.scenario().startup)
    throw InputError({"--trace"}, "shows a call or a workload, and not start-up");
  const Prediction prediction = experiment.predict(options, request.warnings);
  Report answer = report_of(experiment, prediction);
  if (draws) {
    report::Page page("run");
    page.add_system(experiment.system(), prediction.results, options);
    write_file_atomically(request.at("html"), page.to_html(answer, request.warnings));
  }
  if (traces) write_file_atomically(request.at("trace"), trace_of(experiment, prediction, options).text);
  return answer;
}

Report answer_sweep(Request& request) {
  const bool draws = request.output("html").has_value();
  const RunOptions options = request.options();
  std::vector<Axis> axes;
  for (const Value& entry : request.at("vary").entries()) axes.push_back(read_axis(entry));
  const Sweep grid = lay_out_sweep(request.scenario(), axes, options.jobs);
  const std::vector<std::string> records = report::records_of(run_sweep(grid, options));
  Report answer = report_of(grid, records, request.warnings);
  try {
    report::require_a_point(records);
  } catch (const InputError& error) {
    throw InputError(std::string(error.what()) + "\n" + answer.text());  // which says why
  }
  if (draws) {
    report::Page page("sweep");
    page.add_sweep(grid, options);
    write_file_atomically(request.at("html"), page.to_html(answer, request.warnings));
  }
  return answer;
}

Report answer_tune(Request& request) {
  const report::TuneFiles files{request.output("conf"), request.output("tuner_table")};
  TuneOptions options{request.options(), request.count("max_cores", 1'000'000),
                      request.count("max_channels", 64), files.tuner_table.has_value()};
  if (request.has("other_calls"))
    options.other_calls = request.at("other_calls").as_enum<OtherCalls>(other_calls_names);
  const Tuning tuning = tune(request.scenario(), options, request.warnings);
  const System& system = tuning.experiment.system();
  if (files.conf)
    write_file_atomically(request.at("conf"), report::to_nccl_conf(system, tuning, request.warnings));
  if (files.tuner_table)
    write_file_atomically(request.at("tuner_table"), report::to_tuner_csv(system, tuning, request.warnings));
  return report_of(tuning, files, request.warnings);
}

Report answer_explain(Request& request) {
  return std::visit([](const auto& explanation) { return report::report_of(explanation); },
                    explain(request.scenario(), {request.options(), request.at("size")}, request.warnings));
}

Report answer_topo(Request& request) {
  if (!request.has("topology") && !request.has("set")) return report::report_presets();
  return report_of(inspect_topology(request.at("topology"), {request.edits()}, request.warnings));
}

report::Launcher launcher_of(const Request& request) {
  return request.at("launcher").as_enum<report::Launcher>(report::launcher_names);
}

Report answer_accept(Request& request) {
  return report_of(check::plan_acceptance(request.scenario(), request.warnings), launcher_of(request));
}

Report answer_check(Request& request) {
  const report::Launcher launcher = launcher_of(request);
  return report_of(check::check_logs(request.at("logs"), request.scenario(),
                                     {request.options(), request.is_on("verdict_only")}, request.warnings),
                   launcher, request.is_on("detail"));
}

Report answer_calibrate(Request& request) {
  const bool writes = request.output("output").has_value();
  calibrate::CalibrationOptions options{request.options()};
  options.prior = request.at("prior");
  if (const Value& share = request.at("hold_out"); !share.is_null()) {
    options.hold_out_groups = share.as_text() == "files";
    if (!options.hold_out_groups) options.hold_out = share.as_number(0, 0.5);
  }
  const calibrate::FittedProfile fit =
      calibrate::calibrate_files(request.at("measured"), request.scenario(), options, request.warnings);
  Report answer = report_of(fit, request.warnings);
  if (writes) {
    write_file_atomically(request.at("output"), fit.text);
  } else {
    request.warnings.add("no profile is written without -o FILE");
  }
  return answer;
}

/// Python gets the report as JSON, and may run other threads meanwhile.
void define(nb::module_& core, const char* name, Report (*command)(Request&)) {
  const auto answer = [command](const Value& arguments, Progress& progress) {
    Request request{arguments, progress};
    request.arguments.belong_to(std::make_shared<CommandFiles>());
    const Report found = command(request);
    return report::on_one_line({{"text", found.text()},
                                {"document", found.document(request.warnings)},
                                {"records", found.records()}});
  };
  core.def(name, answer, nb::call_guard<nb::gil_scoped_release>());
}

/// PyErr_Format copes with a message that quotes bytes which are not UTF-8.
void raise_input_errors(const std::exception_ptr& failure, void* python_type) {
  try {
    std::rethrow_exception(failure);
  } catch (const InputError& error) {
    PyErr_Format(static_cast<PyObject*>(python_type), "%s", error.what());
  } catch (const OverwriteError& error) {
    PyErr_Format(static_cast<PyObject*>(python_type), "%s", error.what());
  }
}

}  // namespace

NB_MODULE(_core, core) {  // NOLINT: the macro's own code
  nb::object input_error = nb::module_::import_("collsim._errors").attr("InputError");
  nb::register_exception_translator(raise_input_errors, input_error.release().ptr());

  core.attr("DEEPEST_NESTING") = deepest_nesting;
  core.attr("MOST_VALUES") = most_document_values;
  nb::enum_<Value::Kind>(core, "Kind")
      .value("null", Value::Kind::null)
      .value("scalar", Value::Kind::scalar)
      .value("list", Value::Kind::list)
      .value("map", Value::Kind::map);
  nb::class_<Value>(core, "Value")
      .def("__init__",
           [](Value* self, Value::Kind kind, const std::string& flag, const std::string& key,
              const nb::bytes& text) {
             new (self) Value(kind, {flag, 0, key}, {text.c_str(), text.size()});
           })
      .def("append", &Value::append)
      .def("put", [](Value& map, const std::string& key, const Value& entry) { map.put(key, entry); });
  nb::class_<Progress>(core, "Progress").def(nb::init<>()).def("cancel", &Progress::cancel);

  define(core, "run", answer_run);
  define(core, "sweep", answer_sweep);
  define(core, "tune", answer_tune);
  define(core, "explain", answer_explain);
  define(core, "topo", answer_topo);
  define(core, "accept", answer_accept);
  define(core, "check", answer_check);
  define(core, "calibrate", answer_calibrate);
}

}  // namespace collsim::python
