#include "tools/cli/validate_group.hpp"

#include "model/base/grouped_digits.hpp"

namespace collsim::cli {

Value list_of(const Invocation& invocation, const std::string& flag) {
  Value list(Value::Kind::list, {flag});
  if (!invocation.has(flag)) return list;
  reject_grouped_digits(invocation.given.at(flag).back(), {flag});
  for (const std::string_view item : split(invocation.given.at(flag).back(), ','))
    list.append({Value::Kind::scalar, {flag}, std::string(item)});
  return list;
}

std::pair<int, int> read_range(const Value& value, int least, int most) {
  const std::vector<std::string_view> ends = split(value.as_text(), '-');
  if (ends.size() > 2 || ends.front().empty()) value.expected("a number, or a range such as 4-7");
  const auto read = [&](std::string_view text, int from) {
    return Value(Value::Kind::scalar, value.where(), std::string(text)).as_int(from, most);
  };
  const int first = read(ends.front(), least);
  return {first, read(ends.back(), first)};
}

run::net::Attachment read_attachment(const Invocation& invocation) {
  run::net::Attachment attachment;
  const Value interfaces = list_of(invocation, "--interface");
  for (const Value& item : interfaces.items()) {
    const std::optional<run::net::Interface> interface = run::net::find_interface(item.as_text());
    if (!interface) item.expected("the name or address of one of " + run::net::list_interfaces());
    attachment.interfaces.push_back(*interface);
  }
  if (invocation.has("--ports")) {
    const auto [first, last] = read_range(invocation.value("--ports"), 1, 65535);
    attachment.ports = {first, last};
  }
  return attachment;
}

std::string launched_id_file(const Invocation& invocation) {
  if (!invocation.has("--id-file"))
    throw InputError("under mpirun or srun, give --id-file a path that every rank sees");
  for (const char* flag : {"--listen", "--ranks"}) {
    if (invocation.has(flag))
      throw InputError({flag}, "has no effect under mpirun or srun, which start the ranks");
  }
  return invocation.value("--id-file").as_text();
}

}  // namespace collsim::cli
