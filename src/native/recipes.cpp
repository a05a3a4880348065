// The ops that take each pixel alone.
#include "recipes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <opencv2/imgproc.hpp>

namespace tapibench::native {
namespace {

Recipe gray_recipe(const StageArguments& arguments) {
  const Image& src = *arguments.operands[0];
  const int code = arguments.call.integer("code");
  const bool blue_first = code == cv::COLOR_BGR2GRAY || code == cv::COLOR_BGRA2GRAY;
  require((blue_first || code == cv::COLOR_RGB2GRAY || code == cv::COLOR_RGBA2GRAY) &&
              CV_MAT_DEPTH(src.type) == CV_8U,
          "8-bit BGR or RGB to grey");
  const auto dst = std::make_shared<Image>(arguments.device, src.size, CV_8UC1);
  return {{{"gray.cl",
            fmt::format("-D CHANNELS={} -D BLUE={}", CV_MAT_CN(src.type), blue_first ? 0 : 2),
            "to_gray",
            {src.memory, dst->memory, src.cells()},
            size_t(src.cells())}},
          dst};
}

Recipe multiply_recipe(const StageArguments& arguments) {
  const Image& a = *arguments.operands[0];
  const Image& b = *arguments.operands[1];
  require(CV_MAT_DEPTH(a.type) == CV_8U && a.type == b.type && a.size == b.size &&
              arguments.call.real("scale") == 1 &&
              (arguments.call.integer("dtype") < 0 || arguments.call.integer("dtype") == CV_8U),
          "two 8-bit images to a third, with a scale of 1");
  const auto dst = std::make_shared<Image>(arguments.device, a.size, a.type);
  const size_t cells = a.bytes() / 16;
  return {{{"multiply.cl",
            "",
            "multiply",
            {a.memory, b.memory, dst->memory, static_cast<int>(cells)},
            cells,
            256}},
          dst};
}

Recipe sum_recipe(const StageArguments& arguments) {
  constexpr size_t kGroupSize = 256;
  constexpr int kGroupsForEachUnit = 8;
  constexpr int kMostCellsForEachGroup = 1 << 19;  // Half of what 32 bits hold.
  const Image& src = *arguments.operands[0];
  require(src.type == CV_8UC1, "8UC1");
  const int busy =
      static_cast<int>(arguments.device.info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)) * kGroupsForEachUnit;
  const int groups = std::max(std::min(busy, src.cells() / static_cast<int>(kGroupSize)),
                              src.cells() / kMostCellsForEachGroup + 1);
  const auto totals = std::make_shared<Image>(arguments.device, cv::Size(groups, 1), CV_32SC1);
  return {
      {{"sum.cl",
        "",
        "sum_pixels",
        {src.memory, totals->memory, Launch::Argument::local(sizeof(cl_uint)), src.size.width, src.cells()},
        size_t(groups),
        kGroupSize,
        Launch::Count::kGroups}},
      totals,
      1};
}

Recipe mean_recipe(const StageArguments& arguments) {
  Recipe recipe = sum_recipe(arguments);
  recipe.total_scale = 1.0 / arguments.operands[0]->size.area();  // OpenCV multiplies by the reciprocal too.
  return recipe;
}

}  // namespace

RecipeMaker recipe_maker_for(const std::string& op) {
  static const std::map<std::string, RecipeMaker> makers = {
      {"cvtColor", gray_recipe}, {"multiply", multiply_recipe}, {"sum", sum_recipe},
      {"mean", mean_recipe},     {"meanBySum", mean_recipe},    {"GaussianBlur", gaussian_recipe},
      {"Sobel", sobel_recipe},   {"blur", box_recipe},          {"Canny", canny_recipe}};
  return makers.count(op) != 0 ? makers.at(op) : nullptr;
}

}  // namespace tapibench::native
