#include "model/scenario/cost/migration.hpp"

#include <algorithm>

#include "model/base/fields.hpp"
#include "model/base/retired_keys.hpp"
#include "model/scenario/keys.hpp"

namespace collsim::inline scenario {
namespace {

/// `sim calibrate` always writes the format and the hardware. What it did not fit had its built-in value, so
/// the fit rests on a retired cost even if the file does not name that.
bool is_older_fit(const Value& profile, bool names_retired_cost) {
  const Value* format = profile.find("format");
  if (format == nullptr) return names_retired_cost;
  return format->as_int(1, profile_format) < profile_format &&
         (names_retired_cost || profile.has("hardware"));
}

void drop_retired_skips(Value& profile, Warnings& warnings) {
  const Value* fit = profile.find("fit");
  const Value* skipped = fit != nullptr && fit->is_map() ? fit->find("skip") : nullptr;
  if (skipped == nullptr) return;
  const std::vector<RetiredKey> retired = retired_keys(cost_keys());
  Value kept(Value::Kind::list, skipped->where());
  for (const Value& name : skipped->items()) {
    const auto key =
        name.is_scalar() ? std::ranges::find(retired, name.as_text(), &RetiredKey::dotted) : retired.end();
    if (key == retired.end()) {
      kept.append(name);
    } else {
      warnings.add(name.where(), key->notice);
    }
  }
  profile.set("fit.skip", std::move(kept));
}

}  // namespace

Value migrated(Value profile, Warnings& warnings) {
  check_format(profile, profile_format);
  check_keys(profile, profile_keys());
  Warnings of_costs;
  profile.put("costs", without_retired(profile.at("costs"), cost_keys(), of_costs));
  if (is_older_fit(profile, !of_costs.messages().empty())) {
    for (const RetiredKey& key : retired_keys(cost_keys())) {
      warnings.add(
          {profile.where().file},
          key.notice + ". This profile's other costs were fitted beside it, so run `sim calibrate` again");
    }
  } else {
    warnings.add(of_costs);
  }
  drop_retired_skips(profile, warnings);
  return profile;
}

}  // namespace collsim::inline scenario
