#pragma once

// A graph as a list of funcs. Each is written once, and reads only those before it.

#include <map>
#include <opencv2/core/mat.hpp>
#include <set>

#include "compiler/call_facts.hpp"
#include "compiler/graph/graph.hpp"
#include "core/base/text.hpp"
#include "runtime/program.hpp"

namespace tapibench::compiler {

/// A func's pixels, or a rectangle of them.
struct Image {
  int func = -1;
  Box box;

  const Extent& size() const { return box.size; }
  const Expr& width() const { return box.size.width; }
  const Expr& height() const { return box.size.height; }
  Image crop(const Box& part) const { return {func, box.part(part)}; }
};

inline bool is_same(const Image& a, const Image& b) { return a.func == b.func && is_same(a.box, b.box); }

/// Hand-written kernels of codegen/kernels/, for the work that is no function of a pixel's surroundings.
struct LibraryCall {
  struct Launch {
    std::string name;
    Expr groups = 1;
    int group_size = 256;
  };
  Names files;  ///< Each may use those before it.
  /// Integers. One that is a constant becomes a macro, and any other a parameter of the same name.
  std::map<std::string, Expr> numbers;
  std::vector<Launch> launches;     ///< Each takes the func's inputs, and then the func with its place.
  int only_reads = 0;               ///< How many of the inputs, from the first on, are left as they are.
  bool places_first_input = false;  ///< That one comes with its place too.
  /// The same work on the host, from the first input's content. A probe needs it.
  std::function<cv::Mat(const cv::Mat&)> model;
};

struct Func {
  enum class Kind {
    // These are made only when something needs them, and so part no kernels.
    kGiven,   ///< An input, a constant table, scratch, or a result of the call that is its input.
    kTable,   ///< `pixel` at every place, computed by the host.
    kShared,  ///< The pixels of `source` in another layout, without a copy where that can be had.
    // Generated kernels compute these.
    kPixels,  ///< `pixel` at every place.
    kSums,    ///< Each channel of `pixel`, added up. It holds a row of partial results for each work-group.
    kLeast,   ///< The same, of the least pair of channels, which compare as a value and then a place.
    kHistogram,  ///< How often `pixel` is each number below `bins`. Its reader sets it back to zeros.
    // Each of these is a step of its own.
    kLibrary,
    kReadBack,  ///< Numbers on the host, from `source`.
    kNumbers,   ///< Numbers on the host, which `pixel` gives as formulas of others.
    kCall,      ///< A call that is left to OpenCV. It has no content.
  };

  std::string name;
  Kind kind = Kind::kGiven;
  int call = -1;  ///< The place in Ir::calls of the one that it works for; -1 for an input.
  Extent size;    ///< 0 by 0 if it depends on the pixels.
  int type = 0;
  ops::Holds holds = ops::Holds::kImage;
  std::vector<Range> ranges;  ///< Of each channel.
  std::vector<int> inputs;    ///< The funcs whose pixels it reads.
  bool is_border = false;     ///< It only extends its input.
  bool is_measured = false;   ///< As Value's.
  bool is_for_calls = false;  ///< It lies as OpenCV needs it, with no gaps between its rows.

  Pixel pixel;
  /// Over 1 for a stack of planes, one below the other, which one kernel writes all at once. `pixel` then has
  /// the channels of each plane in turn.
  int planes = 1;
  Expr plane_height;
  int bins = 0;
  cv::Mat table;
  LibraryCall library;
  Image source;
  runtime::Transfer::Way sharing{};
  runtime::ReadBack::Way reading{};
  bool is_read_once = false;

  bool is_on_demand() const { return kind <= Kind::kShared; }
  bool is_generated() const { return kind >= Kind::kPixels && kind <= Kind::kHistogram; }
  bool is_reduction() const { return is_generated() && kind != Kind::kPixels; }
  bool is_open() const { return size.width.is(0); }
  /// The places at which `pixel` is computed.
  Extent domain() const { return planes > 1 ? Extent(size.width, plane_height) : size; }
  int depth() const { return CV_MAT_DEPTH(type); }
  int channels() const { return CV_MAT_CN(type); }
  int pixel_bytes() const { return CV_ELEM_SIZE(type); }
  /// All of its expressions, of which any may use numbers on the host.
  std::vector<Expr> expressions() const;
};

struct LoweredCall {
  int index = 0;  ///< In the graph.
  CallFacts facts;
  std::vector<Requirement> requirements;
  std::vector<Image> results;
  // The rest is for a call that is left to OpenCV.
  std::vector<Image> reads;
  /// By result, where its old content matters: what it starts as. With no func, that is zeros.
  std::map<int, Image> starts;
};

struct Ir {
  struct State {
    int value = 0;
    int before = 0;  ///< The func that a frame reads,
    int after = 0;   ///< and the one that it leaves in its place.
  };
  /// An input that holds a caller's ROI with its surroundings.
  struct Parent {
    bool is_always_larger = false;
    int margin = 0;  ///< How far beyond the ROI it is read.
  };

  const Graph* graph = nullptr;  ///< A probe has none.
  Reference reference;
  std::shared_ptr<ExprPool> pool;
  std::vector<Func> funcs;         ///< The graph's inputs come first, in their order.
  std::vector<LoweredCall> calls;  ///< In the order in which they run.
  int setup_calls = 0;
  std::vector<Image> outputs;
  std::vector<State> states;
  std::vector<int> func_of_value;  ///< -1 for one that nothing makes.
  /// By a Number's source: the func that has those numbers. Beyond the graph's values come the rules' own.
  std::vector<int> func_of_source;
  std::map<int, Parent> parents;  ///< By func.

  const Func& operator[](int func) const { return funcs[func]; }
  int size() const { return static_cast<int>(funcs.size()); }
  Image whole(int func) const { return {func, Box(funcs[func].size)}; }
  bool is_whole(const Image& image) const { return is_same(image.box, whole(image.func).box); }
  const Call& call_at(int place) const { return graph->calls[calls[place].index]; }
  bool is_in_setup(int func) const { return funcs[func].call < setup_calls; }
  /// The funcs whose numbers these expressions use.
  std::set<int> number_funcs(const std::vector<Expr>& roots) const;
};

/// For people: a line for each func, with its expressions.
std::string print(const Ir& ir);

}  // namespace tapibench::compiler
