#include <fmt/format.h>

#include "compiler/codegen/kernels.hpp"
#include "compiler/codegen/render.hpp"

namespace tapibench::compiler {

std::string library_prelude(const Traits& traits) {
  std::string text = kernel_file(traits.is_cuda ? "prelude.cu" : "prelude.cl") +
                     fmt::format("#define ONE_ITEM {:d}\n", traits.is_cpu);
  for (const char* file :
       {traits.is_cuda ? "library.cu" : "library.cl", "group.cl", file_for_products(traits.has_fma)})
    text += kernel_file(file) + "\n";
  return text;
}

std::vector<Kernel> library_kernels(const Lowered& lowered, int id, const std::optional<Expr>& partial_rows) {
  const Func& func = lowered.ir[id];
  const LibraryCall& library = func.library;
  std::map<std::string, Expr> numbers = library.numbers;
  numbers["ALIGNMENT"] = lowered.layouts[id].alignment;
  const bool has_one_item = lowered.options.traits.is_cpu;
  if (partial_rows) numbers["INPUT_ROWS"] = *partial_rows;

  Kernel common;
  common.source = library_prelude(lowered.options.traits);
  // Each kernel's list of parameters ends in NUMBERS.
  std::string parameters;
  for (const auto& [name, value] : numbers) {
    if (value.is_constant()) {
      common.source += fmt::format("#define {} {}\n", name, static_cast<int>(value.constant()));
    } else {
      parameters += ", int " + name;
      common.numbers.push_back(value);
    }
  }
  common.source += "#define NUMBERS " + parameters + "\n";
  for (const std::string& file : library.files) common.source += "\n" + kernel_file(file);
  for (int i = 0; i < static_cast<int>(func.inputs.size()); ++i)
    common.images.push_back({func.inputs[i], i >= library.only_reads, i == 0 && library.places_first_input});
  common.images.push_back({id, true, true});

  std::vector<Kernel> kernels;
  for (const LibraryCall::Launch& launch : library.launches) {
    Kernel& kernel = kernels.emplace_back(common);
    kernel.name = launch.name;
    kernel.groups = launch.groups;
    kernel.group_size = has_one_item ? 1 : launch.group_size;
  }
  return kernels;
}

}  // namespace tapibench::compiler
