#include "cli/ab_cases.hpp"

#include <algorithm>
#include <functional>

#include "cli/bundled.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "result/json.hpp"

namespace tapibench::cli {
namespace {

std::vector<spec::Case> cases_of_results(const std::string& path) {
  std::vector<spec::Case> cases;
  Names ids;
  for (const result::Result& run : result::read_results({path})) {
    for (const result::Case& measured : run.cases) {
      if (contains(ids, measured.id)) continue;
      spec::Case& pipeline = cases.emplace_back(spec::parse_resolved(measured.spec.text));
      pipeline.id = ids.emplace_back(measured.id);
      pipeline.params = measured.params;
      pipeline.file = path;
    }
  }
  if (cases.empty()) throw InputError(path + ": this result has no case");
  return cases;
}

}  // namespace

std::vector<spec::Case> load_side(const std::string& path, const spec::Overrides& overrides) {
  const Names files = expand_folders({path}, {".yaml", ".yml", ".json"});
  if (std::none_of(files.begin(), files.end(), result::is_result))
    return spec::expand(load_specs({path}, overrides));
  if (!overrides.inputs.empty() || !overrides.file_ranges.empty() || !overrides.sets.empty() ||
      !overrides.sweeps.empty())
    throw InputError(
        path + ": a result's cases are fixed, so --input, --set and --sweep need the pipeline's own file");
  return cases_of_results(path);
}

std::vector<size_t> match_cases(const std::vector<spec::Case>& base, const std::vector<spec::Case>& fresh,
                                bool are_folders) {
  std::vector<size_t> places(base.size(), fresh.size());
  const auto match = [&](const std::function<bool(const spec::Case&, const spec::Case&)>& go_together) {
    for (size_t i = 0; i < base.size(); ++i) {
      for (size_t k = 0; k < fresh.size() && places[i] == fresh.size(); ++k) {
        if (go_together(base[i], fresh[k]) && std::count(places.begin(), places.end(), k) == 0) places[i] = k;
      }
    }
  };
  const auto are_kin = [&](const spec::Case& a, const spec::Case& b) {
    return !are_folders || a.name == b.name;
  };
  const auto params_of = [](const spec::Case& pipeline) { return pipeline.id.substr(pipeline.name.size()); };
  match([](const spec::Case& a, const spec::Case& b) { return a.id == b.id; });
  match([&](const spec::Case& a, const spec::Case& b) {
    return are_kin(a, b) && params_of(a) == params_of(b);
  });
  // A parameter has changed. That is clear only if the pipeline has as many cases as before.
  match([&](const spec::Case& a, const spec::Case& b) {
    const auto count_in = [&](const std::vector<spec::Case>& cases) {
      return std::count_if(cases.begin(), cases.end(),
                           [&](const spec::Case& other) { return are_kin(a, other); });
    };
    return are_kin(a, b) && count_in(base) == count_in(fresh);
  });
  return places;
}

}  // namespace tapibench::cli
