#include "cli/bundled.hpp"

#include <algorithm>

#include "core/base/files.hpp"
#include "harness/device/host.hpp"
#include "pipeline/inputs/store.hpp"

namespace tapibench::cli {

Names bundled_files() {
  const std::string folder = find_companion("pipelines");
  return folder.empty() ? Names{} : expand_folders({folder, folder + "/modules"}, {".yaml"});
}

std::vector<spec::Document> load_specs(Names specs, spec::Overrides overrides) {
  overrides.size_of = [](const std::string& path) {
    return inputs::size_of_image(path, device::available_memory());
  };
  for (std::string& spec : specs) {
    if (name_of_file(spec) != spec || path_exists(spec)) continue;
    const Names files = bundled_files();
    Names names;
    for (const std::string& file : files) names.push_back(stem_of(file));
    const auto found = std::find(names.begin(), names.end(), spec);
    if (found == names.end())
      throw InputError(spec + ": there is no such file, nor a bundled pipeline" +
                       suggest(stem_of(spec), names));
    spec = files[found - names.begin()];
  }
  return spec::load_documents(specs, overrides);
}

}  // namespace tapibench::cli
