#pragma once

#include <cstdlib>
#include <functional>
#include <optional>

#include "image.hpp"
#include "tapibench/ops/call.hpp"

namespace tapibench::native {

/// How one stage is done.
struct Recipe {
  std::vector<Launch> launches;
  std::shared_ptr<Image> output;
  /// For an op that yields a number: `output` holds 32-bit partial sums, and their total is multiplied by
  /// this.
  std::optional<double> total_scale;
};

/// What a recipe is made from. `call` gives the parameters.
struct StageArguments {
  const Device& device;
  const ops::Call& call;
  std::vector<std::shared_ptr<Image>> operands;
};

/// Thrown by a recipe for what its kernels do not cover.
struct NoKernel {
  std::string covered;
};

using RecipeMaker = Recipe (*)(const StageArguments&);

/// Null if the op has no kernel at all.
RecipeMaker recipe_maker_for(const std::string& op);

Recipe gaussian_recipe(const StageArguments& arguments);
Recipe sobel_recipe(const StageArguments& arguments);
Recipe box_recipe(const StageArguments& arguments);
Recipe canny_recipe(const StageArguments& arguments);

inline void require(bool holds, const char* covered) {
  if (!holds) throw NoKernel{covered};
}

}  // namespace tapibench::native
