#pragma once

#include <functional>
#include <map>
#include <memory>
#include <opencv2/core/mat.hpp>
#include <string>

#include "compiler/graph/expr.hpp"
#include "compiler/program.hpp"
#include "compiler/schedule/schedule.hpp"
#include "pipeline/spec/case.hpp"

namespace tapibench::compiler {

// A pipeline as a list of funcs. Each is written once, and reads only those before it.

constexpr int kX = 0;  ///< The variables of a func's expressions.
constexpr int kY = 1;

/// An expression for each channel.
using Pixel = std::vector<Expr>;

/// A func's pixels, or a rectangle of them.
struct Image {
  int func = -1;
  cv::Rect rect;

  cv::Size size() const { return rect.size(); }
  Image crop(cv::Rect part) const { return {func, part + rect.tl()}; }
};

/// Hand-written kernels of codegen/kernels/, for the work that is no function of a pixel's surroundings.
struct LibraryCall {
  struct Launch {
    std::string name;
    int groups = 1;
    int group_size = 256;
  };
  Names files;  ///< Each may use those before it.
  std::map<std::string, int> defines;
  std::vector<Launch> launches;  ///< Each takes the func's inputs, and then the func with its place.
  int only_reads = 0;            ///< How many of the inputs, from the first on, are left as they are.
  /// The same work on the host, from the first input's content. A probe needs it.
  std::function<cv::Mat(const cv::Mat&)> model;
};

struct Func {
  enum class Kind {
    kGiven,   ///< An input, a table, or a result of the call that is its input.
    kPixels,  ///< `pixel` at every place.
    kSums,    ///< Each channel of `pixel`, added up. It holds a row of partial results for each work-group.
    kLeast,   ///< The same, of the least pair of channels, which compare as a value and then a place.
    kHistogram,  ///< How often `pixel` is each number below `bins`. Its reader sets it back to zeros.
    kLibrary,
    kTotals,  ///< Numbers on the host, from the partial results that are its input.
    kCall,    ///< A stage's UMat call. It has no content.
  };

  std::string name;
  Kind kind = Kind::kGiven;
  int stage = -1;
  cv::Size size;  ///< Empty if it depends on the pixels.
  int type = 0;
  std::vector<Range> ranges;  ///< Of each channel.
  std::vector<int> inputs;
  ops::Holds holds = ops::Holds::kImage;
  bool is_border = false;  ///< It only extends its input.

  std::shared_ptr<Graph> graph;
  Pixel pixel;
  int bins = 0;
  cv::Mat table;
  std::optional<runtime::Perspective> perspective;
  LibraryCall library;
  runtime::Formula formula{};

  /// Whether a generated kernel computes it.
  bool is_generated() const { return graph != nullptr; }
  bool is_reduction() const { return is_generated() && kind != Kind::kPixels; }
  int depth() const { return CV_MAT_DEPTH(type); }
  int channels() const { return CV_MAT_CN(type); }
  int pixel_bytes() const { return CV_ELEM_SIZE(type); }
};

struct LoweredStage {
  StageFacts facts;
  std::map<int, Image> bindings;  ///< By buffer: those that it changes.
  // The rest is for a UMat call, as in UMatCall.
  std::map<int, Image> reads;
  std::map<int, cv::Mat> constants;
  std::vector<Image> results;
  std::map<int, int> keeps;
};

struct Ir {
  const spec::Case* pipeline = nullptr;
  std::vector<Func> funcs;  ///< The pipeline's inputs come first.
  std::vector<LoweredStage> stages;
  std::vector<Image> outputs;
  std::vector<std::pair<int, int>> states;  ///< The func that an iteration reads, and the one that it leaves.
  std::map<int, int> earlier_outputs;       ///< As in Program, with funcs in the place of slots.

  const Func& operator[](int func) const { return funcs[func]; }
  int size() const { return static_cast<int>(funcs.size()); }
  bool is_view(const Image& image) const { return image.size() != funcs[image.func].size; }
};

/// `calls` are stages to leave to UMat. With `own_outputs`, each output image is a whole func, and no
/// other's.
Ir lower(const spec::Case& pipeline, const Shapes& shapes, const std::vector<int>& calls, bool own_outputs);

/// For people: a line for each func, with its expressions.
std::string print(const Ir& ir);

}  // namespace tapibench::compiler
