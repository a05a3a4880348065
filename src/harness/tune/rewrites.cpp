#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#if CV_VERSION_MAJOR >= 5
#include <opencv2/geometry.hpp>
#endif

#include "harness/tune/remedies.hpp"
#include "pipeline/ops/call.hpp"
#include "pipeline/ops/helpers.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::tune {

// Exact rewrites. The search still holds each to the original's output on Mat, and times it.

namespace {

using spec::Node;

constexpr const char* kPartSuffix = "_part";

/// The stages that take one stage's place. The last keeps its name and its output.
class Rewrite {
 public:
  Rewrite(const Draft& draft, size_t index)
      : stage(draft.pipeline.stages[index]), call(*stage.op, stage.values), draft_(draft), index_(index) {}

  const spec::Stage& stage;
  const ops::Call call;

  std::string source() const { return draft_.pipeline.buffers[stage.operands[0].buffer].name; }
  cv::Size source_size() const {
    const int buffer = stage.operands[0].buffer;
    for (size_t i = std::min(index_, draft_.shapes.results.size()); i-- > 0;) {
      const std::vector<int>& results = draft_.pipeline.stages[i].results;
      const size_t at = std::find(results.begin(), results.end(), buffer) - results.begin();
      if (at < draft_.shapes.results[i].size())
        return {draft_.shapes.results[i][at].cols, draft_.shapes.results[i][at].rows};
    }
    return buffer < static_cast<int>(draft_.shapes.inputs.size())
               ? cv::Size(draft_.shapes.inputs[buffer].cols, draft_.shapes.inputs[buffer].rows)
               : cv::Size();
  }

  /// Adds a stage, and gives the name of its output. `keys` is YAML. A Scalar may follow the images in `in`.
  std::string add(const std::string& op, const Names& in, const std::string& keys,
                  std::optional<double> scalar = {}) {
    Node& node = parts_.emplace_back(Node::map());
    std::string name = fmt::format("{}{}{}", stage.name, kPartSuffix, parts_.size());
    node.set("name", Node::of(name));
    node.set("op", Node::of(op));
    if (!in.empty()) node.set("in", in.size() == 1 && !scalar ? Node::of(in[0]) : Node::of(in));
    if (scalar) node.find("in")->items.push_back(Node::of(*scalar));
    node.set("out", Node::of(name));
    const Node rest = spec::parse_yaml("{" + keys + "}", name);
    for (size_t i = 0; i < rest.keys.size(); ++i) node.set(rest.keys[i].text, rest.items[i]);
    calls_.push_back(op + (keys.empty() ? "" : " (" + keys + ")"));
    return name;
  }

  Remedy finish(const std::string& what) {
    parts_.back().set("name", Node::of(stage.name));
    parts_.back().set("out", Node::of(draft_.pipeline.buffers[stage.results[0]].name));
    return {what, "Call " + join(calls_, ", then ") + ", with buffers between that live across frames.",
            [parts = parts_, name = stage.name](Node& root) {
              std::vector<Node>& stages = root.find("stages")->items;
              const auto at =
                  stages.erase(stages.begin() + static_cast<std::ptrdiff_t>(position_of(root, name)));
              stages.insert(at, parts.begin(), parts.end());
            }};
  }

 private:
  const Draft& draft_;
  size_t index_;
  std::vector<Node> parts_;
  Names calls_;
};

/// Windows of at most `longest`, which is odd, that one after another reach as far as one of `length`.
std::vector<int> pieces_of(int length, int longest) {
  std::vector<int> pieces;
  for (; length > 1; length -= pieces.back() - 1) pieces.push_back(std::min(length, longest));
  return pieces;
}

/// A minimum or a maximum over a rectangle is one over its rows, then its columns, and each of those may be
/// cut again.
std::optional<Remedy> split_morphology(Rewrite r, int longest) {
  const ops::Op& op = *r.stage.op;
  if (!contains({"erode", "dilate", "morphologyEx"}, op.name)) return std::nullopt;
  const ops::Value& kernel = r.stage.values[op.find("kernel")];
  if (kernel.buffer >= 0 || std::count(kernel.numbers.begin(), kernel.numbers.end(), 0) > 0)
    return std::nullopt;
  const cv::Size once = kernel.is_none()
                            ? cv::Size(3, 3)
                            : cv::Size(static_cast<int>(kernel.numbers.size()) / kernel.rows, kernel.rows);
  const cv::Size size = (once - cv::Size(1, 1)) * r.call.integer("iterations") + cv::Size(1, 1);
  if (size.area() == 1) return std::nullopt;
  const auto pass = [&](const char* which, std::string image) {
    for (const int width : pieces_of(size.width, longest))
      image = r.add(which, {image}, fmt::format("kernel: {}x1", width));
    for (const int height : pieces_of(size.height, longest))
      image = r.add(which, {image}, fmt::format("kernel: 1x{}", height));
    return image;
  };
  const int operation = op.name == "erode"    ? cv::MORPH_ERODE
                        : op.name == "dilate" ? cv::MORPH_DILATE
                                              : r.call.integer("operation");
  if (operation == cv::MORPH_HITMISS) return std::nullopt;
  const bool erodes_first =
      operation == cv::MORPH_ERODE || operation == cv::MORPH_OPEN || operation == cv::MORPH_TOPHAT;
  const std::string first = pass(erodes_first ? "erode" : "dilate", r.source());
  if (operation > cv::MORPH_DILATE) {
    const std::string second =
        pass(erodes_first ? "dilate" : "erode", operation == cv::MORPH_GRADIENT ? r.source() : first);
    if (operation == cv::MORPH_GRADIENT) r.add("subtract", {first, second}, "");
    if (operation == cv::MORPH_TOPHAT) r.add("subtract", {r.source(), second}, "");
    if (operation == cv::MORPH_BLACKHAT) r.add("subtract", {second, r.source()}, "");
  }
  return r.finish(fmt::format("Split {} into rows and columns of up to {}", r.stage.name,
                              std::min(longest, std::max(size.width, size.height))));
}

std::optional<Remedy> spell_out_threshold(Rewrite r) {
  if (r.stage.op->name != "adaptiveThreshold") return std::nullopt;
  const std::string window =
      fmt::format("ksize: {}, borderType: BORDER_REPLICATE|BORDER_ISOLATED", r.call.integer("blockSize"));
  const std::string mean =
      r.call.integer("adaptiveMethod") == cv::ADAPTIVE_THRESH_MEAN_C
          ? r.add("blur", {r.source()}, window)
          : r.add("convertTo",
                  {r.add("GaussianBlur", {r.add("convertTo", {r.source()}, "rtype: 32F")}, window)},
                  "rtype: 8U");
  const bool is_binary = r.call.integer("thresholdType") == cv::THRESH_BINARY;
  const double offset = is_binary ? std::ceil(r.call.real("C")) : std::floor(r.call.real("C"));
  const std::string marks = r.add("compare", {r.add("subtract", {r.source(), mean}, "dtype: 16S")},
                                  is_binary ? "cmpop: CMP_GT" : "cmpop: CMP_LE", 0 - offset);
  if (const int level = cv::saturate_cast<uchar>(r.call.real("maxValue")); level != 255)
    r.add("min", {marks}, "", level);
  return r.finish("Spell " + r.stage.name + " out as a blur and a comparison");
}

/// With a border that is wide enough, a warp never samples outside its source.
std::optional<Remedy> pad_before_warp(Rewrite r, const Node& resolved) {
  if (r.stage.op->name != "warpAffine" || r.call.integer("borderMode") == cv::BORDER_CONSTANT ||
      r.call.list("M").size() != 6 || r.source_size().empty())
    return std::nullopt;
  cv::Matx23d to_source(r.call.list("M").data());
  const bool is_inverse = (r.call.integer("flags") & cv::WARP_INVERSE_MAP) != 0;
  if (!is_inverse) cv::invertAffineTransform(cv::Matx23d(to_source), to_source);
  const cv::Size from = r.source_size();
  const cv::Size to = r.call.size("dsize").empty() ? from : r.call.size("dsize");
  constexpr double kWidestFilter = 5;
  cv::Rect2d sampled(0, 0, from.width, from.height);
  for (const cv::Point& corner :
       {cv::Point(0, 0), cv::Point(to.width, 0), cv::Point(0, to.height), cv::Point(to)}) {
    const cv::Vec2d place = to_source * cv::Vec3d(corner.x, corner.y, 1);
    sampled |= cv::Rect2d(std::floor(place[0]) - kWidestFilter, std::floor(place[1]) - kWidestFilter,
                          2 * kWidestFilter, 2 * kWidestFilter);
  }
  if (!(sampled.area() <= 4.0 * (from.width + 2 * kWidestFilter) * (from.height + 2 * kWidestFilter)))
    return std::nullopt;
  const cv::Rect whole = sampled;
  const std::string padded = r.add("copyMakeBorder", {r.source()},
                                   fmt::format("top: {}, bottom: {}, left: {}, right: {}, borderType: {}",
                                               -whole.y, whole.br().y - from.height, -whole.x,
                                               whole.br().x - from.width, resolved.find("borderMode")->text));
  const auto row = [&](int i, int origin) {
    return fmt::format("[{}, {}, {}]", to_source(i, 0), to_source(i, 1), to_source(i, 2) - origin);
  };
  r.add("warpAffine", {padded},
        fmt::format("M: [{}, {}], dsize: {}x{}, flags: {}{}", row(0, whole.x), row(1, whole.y), to.width,
                    to.height, resolved.find("flags")->text, is_inverse ? "" : "|WARP_INVERSE_MAP"));
  return r.finish(
      fmt::format("Add the border before {}, for a source of {}x{}", r.stage.name, from.width, from.height));
}

/// undistort makes these maps anew in every call.
std::optional<Remedy> store_undistortion(Rewrite r, const Node& resolved) {
  if (r.stage.op->name != "undistort" || r.source_size().empty()) return std::nullopt;
  const auto given = [&](const char* key) { return to_flow_yaml(*resolved.find(key)); };
  const std::string maps = r.add(
      "initUndistortRectifyMap", {},
      fmt::format(
          "cameraMatrix: {}, distCoeffs: {}, newCameraMatrix: {}, size: {}x{}, m1type: 16SC2, once: true",
          given("cameraMatrix"), given("distCoeffs"),
          given(resolved.find("newCameraMatrix") != nullptr ? "newCameraMatrix" : "cameraMatrix"),
          r.source_size().width, r.source_size().height));
  r.add("remap", {r.source(), maps, maps + ".map2"}, "");
  return r.finish("Make the maps of " + r.stage.name + " once, and call remap");
}

}  // namespace

bool is_part_of(const std::string& part, const std::string& stage) {
  return part == stage || part.rfind(stage + kPartSuffix, 0) == 0;
}

std::vector<Remedy> rewrites_for(const Draft& draft) {
  const spec::Case& pipeline = draft.pipeline;
  std::vector<Remedy> remedies;
  for (size_t i = pipeline.first_timed_stage(); i < pipeline.stages.size(); ++i) {
    const spec::Stage& stage = pipeline.stages[i];
    if (!draft.measured.lane(lanes::kUMat)->stage(stage.name)->fell_back() || stage.has_formulas()) continue;
    // A filter on a view reads its parent's pixels, which a copy lacks.
    const int source = stage.operands[0].buffer;
    if (source < 0 || pipeline.buffers[source].root != source) continue;
    const Rewrite rewrite(draft, i);
    const Node& resolved =
        pipeline.resolved.find("stages")->items[position_of(pipeline.resolved, stage.name)];
    for (const auto& remedy :
         {split_morphology(rewrite, 15), split_morphology(rewrite, 5), spell_out_threshold(rewrite),
          pad_before_warp(rewrite, resolved), store_undistortion(rewrite, resolved)}) {
      if (remedy) remedies.push_back(*remedy);
    }
  }
  return remedies;
}

}  // namespace tapibench::tune
