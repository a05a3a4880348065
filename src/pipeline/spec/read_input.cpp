#include <fmt/format.h>
#include <opencv2/core/cvdef.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <tuple>

#include "pipeline/spec/albums.hpp"
#include "pipeline/spec/limits.hpp"
#include "pipeline/spec/params.hpp"
#include "pipeline/spec/parts.hpp"
#include "pipeline/spec/sequence.hpp"

namespace tapibench::spec {
namespace {

using Source = Input::Source;

/// What an element of this depth can hold.
std::pair<double, double> depth_limits(int depth) {
  switch (depth) {
    case CV_8U:
      return {0, 255};
    case CV_8S:
      return {-128, 127};
    case CV_16U:
      return {0, 65535};
    case CV_16S:
      return {-32768, 32767};
    case CV_32S:
      return {std::numeric_limits<int>::min(), std::numeric_limits<int>::max()};
    case CV_16F:
      return {-65504, 65504};
    case CV_32F:
      return {-std::numeric_limits<float>::max(), std::numeric_limits<float>::max()};
    default:
      return {-1e300, 1e300};
  }
}

class InputReader {
 public:
  InputReader(const Node& node, Input& input) : node_(node), input_(input), label_("input " + input.name) {}

  Node read(const Scope& scope) {
    const std::string kind = source_key();
    if (kind == "generate") {
      const Names generators = {"scene", "noise", "album"};
      const size_t generator = field(kind).choice(generators);
      input_.source = std::array{Source::kScene, Source::kNoise, Source::kAlbum}.at(generator);
      resolved_.set(kind, Node::of(generators[generator]));
      read_shape(true);
      read_generator();
      read_album();
    } else if (kind == "fill") {
      input_.source = Source::kFill;
      resolved_.set(kind, {});
      read_shape(true);
      read_fill();
    } else if (kind == "values") {
      read_values();
    } else {
      read_paths(kind, scope);
      read_shape(kind == "raw");
      if (has("stored_size")) read_stored_size();
      kind == "raw" ? read_raw_layout() : read_file_options();
    }
    return std::move(resolved_);
  }

 private:
  Field field(const std::string& key) const {
    const Node* found = node_.find(key);
    if (found == nullptr) {
      const std::string example = key == "size"   ? ", such as 1920x1080"
                                  : key == "type" ? ", such as 8UC3"
                                                  : ": one of " + join(album_names(), ", ");
      node_.fail(fmt::format("{}: needs {} {}{}", label_, key == "album" ? "an" : "a", key, example));
    }
    return {*found, label_ + ": " + key};
  }
  bool has(const char* key) const { return node_.find(key) != nullptr; }

  std::string source_key() const {
    const std::map<std::string, Names> keys_of = {
        {"file", {"file_range", "key", "loaded", "frames", "stored_size"}},
        {"video", {"file_range", "loaded", "frames"}},
        {"generate", {"seed", "range", "frames", "album"}},
        {"fill", {}},
        {"values", {}},
        {"raw", {"stride", "frames", "stored_size"}}};
    Names known = {"size", "type", "resident", "state", "usage", "upload", "digest"};
    Names sources;
    Names given;
    for (const auto& [key, own] : keys_of) {
      sources.push_back(key);
      if (node_.find(key) == nullptr) continue;
      given.push_back(key);
      known.insert(known.end(), own.begin(), own.end());
    }
    if (!node_.is_map()) Field(node_, label_).mismatch("a map, such as {file: PATH}");
    known.insert(known.begin(), sources.begin(), sources.end());
    if (given.empty()) known.insert(known.end(), {"seed", "range", "frames", "stride"});
    Field(node_, label_).require_map(known);
    if (given.size() != 1)
      node_.fail(fmt::format("{}: needs exactly one of {}", label_, join(sources, ", ")));
    return given.front();
  }

  void read_shape(bool required) {
    if (required || has("size")) {
      const std::vector<double> size = field("size").pair(true);
      if (size[0] < 1 || size[1] < 1) field("size").mismatch("at least 1x1");
      if (size[0] * size[1] > limits::kPixels) {
        field("size").mismatch(fmt::format("within the limit of {:.0f} pixels", limits::kPixels));
      }
      input_.width = static_cast<int>(size[0]);
      input_.height = static_cast<int>(size[1]);
      resolved_.set("size", Node::of(fmt::format("{}x{}", input_.width, input_.height)));
    }
    if (!required && !has("type")) return;
    const PixelFormat format = field("type").format();
    input_.format = format;
    resolved_.set("type", Node::of(format.name()));
    const bool odd =
        input_.width % 2 != 0 || (format.camera == PixelFormat::Camera::kNv12 && input_.height % 2 != 0);
    if (format.camera != PixelFormat::Camera::kNone && odd)
      field("size").mismatch("even for " + format.name());
  }

  bool is_integer() const { return !ops::is_float(CV_MAT_DEPTH(input_.format->type)); }

  void require_fit(const Field& source, const std::vector<double>& numbers) const {
    const auto [low, high] = depth_limits(CV_MAT_DEPTH(input_.format->type));
    for (const double number : numbers) {
      if (!std::isfinite(number) && !is_integer()) continue;
      if (number < low || number > high || (is_integer() && number != std::floor(number))) {
        source.fail(fmt::format("has {}, which {} cannot hold", number_text(number), input_.format->name()));
      }
    }
  }

  void read_generator() {
    if (has("seed")) input_.seed = field("seed").integer(0, std::numeric_limits<int>::max());
    const int depth = CV_MAT_DEPTH(input_.format->type);
    std::tie(input_.low, input_.high) =
        is_integer() ? depth_limits(depth == CV_32S ? CV_16U : depth) : std::pair(0.0, 1.0);
    if (has("range")) {
      const std::vector<double> range = field("range").numbers();
      if (range.size() != 2 || range[0] > range[1] || !std::isfinite(range[0]) || !std::isfinite(range[1]))
        field("range").mismatch("[LOW, HIGH], in that order");
      require_fit(field("range"), range);
      input_.low = range[0];
      input_.high = range[1];
    }
    if (has("frames")) input_.frames = field("frames").integer(1, limits::kFrames);
    resolved_.set("seed", Node::of(static_cast<double>(input_.seed)));
    resolved_.set("range", Node::of(std::vector<double>{input_.low, input_.high}));
    resolved_.set("frames", Node::of(input_.frames));
  }

  void read_album() {
    if (input_.source != Source::kAlbum) {
      if (has("album")) field("album").fail("is only for `generate: album`");
      return;
    }
    input_.album = album_names()[field("album").choice(album_names())];
    if (is_album_of_floats(input_.album) && CV_MAT_DEPTH(input_.format->type) != CV_32F)
      field("album").fail("is of 32F pixels, and the type is " + input_.format->name());
    resolved_.set("album", Node::of(input_.album));
    if (!has("frames")) resolved_.set("frames", Node::of(input_.frames = kPicturesInAlbum));
  }

  void read_fill() {
    const auto channels = static_cast<size_t>(CV_MAT_CN(input_.format->type));
    input_.numbers = field("fill").numbers();
    if (input_.numbers.size() == 1) input_.numbers.assign(channels, double{input_.numbers[0]});
    if (input_.numbers.size() != channels) field("fill").mismatch("one number, or one for each channel");
    require_fit(field("fill"), input_.numbers);
    resolved_.set("fill", channels == 1 ? Node::of(input_.numbers[0]) : Node::of(input_.numbers));
  }

  void read_values() {
    input_.source = Source::kValues;
    Node rows = field("values").node();
    for (Node& row : rows.items) {  // A pixel's channels may have brackets of their own.
      if (!rows.is_list()) break;
      std::vector<Node> flat;
      for (const Node& pixel : row.items) {
        for (Node& channel : pixel.each()) flat.push_back(std::move(channel));
      }
      row.items = std::move(flat);
    }
    const ops::Value value = field("values").with(rows).matrix();
    resolved_.set("values", matrix_node(value));
    if (field("type").format().camera != PixelFormat::Camera::kNone)
      field("type").mismatch("an OpenCV type here");
    read_shape(false);
    const int per_row = static_cast<int>(value.numbers.size()) / value.rows;
    const int channels = CV_MAT_CN(input_.format->type);
    if (per_row % channels != 0)
      field("values").mismatch(fmt::format("rows of whole {}-channel pixels", channels));
    if (has("size") && (input_.width != per_row / channels || input_.height != value.rows)) {
      field("size").mismatch(fmt::format("{}x{}, like the values", per_row / channels, value.rows));
    }
    input_.width = per_row / channels;
    input_.height = value.rows;
    input_.numbers = value.numbers;
    require_fit(field("values"), input_.numbers);
  }

  /// `file` and `video` both take either kind, which the path tells apart. Only a file that `video` names
  /// needs no known extension.
  void read_paths(const std::string& key, const Scope& scope) {
    const Field paths = field(key);
    const std::vector<Node> items = paths.node().each();
    if (items.empty() || items.size() > limits::kFrames) {
      paths.mismatch(fmt::format("a path, or a list of up to {} paths", limits::kFrames));
    }
    input_.where = paths.node().where();
    input_.source = key == "raw" ? Source::kRaw : Source::kFile;
    for (const Node& item : items) {
      const std::string path = scope.path_of(paths.with(item).text());
      if (key != "raw" && !is_sequence(path) && (key == "video" || is_video(path)))
        input_.source = Source::kVideo;
      try {
        for (const std::string& file : key == "raw" ? Names{path} : files_of_sequence(path))
          input_.files.push_back(file);
      } catch (const InputError& error) {
        item.fail(label_ + ": " + error.what());
      }
    }
    const bool video = input_.source == Source::kVideo;
    if (video && items.size() > 1) paths.mismatch("one video, or images alone");
    if (key != "raw") count_frames(paths);
    Names escaped;
    for (const std::string& file : input_.files) escaped.push_back(escape_dollars(file));
    resolved_.set(key == "raw" ? key
                  : video      ? "video"
                               : "file",
                  escaped.size() == 1 ? Node::of(escaped[0]) : Node::of(escaped));
  }

  void count_frames(const Field& paths) {
    constexpr int kVideoFrames = 30;
    const int most = has("frames") ? field("frames").integer(1, limits::kFrames) : 0;
    if (input_.source == Source::kVideo) {
      input_.frames = most > 0 ? most : has("state") && field("state").boolean() ? 1 : kVideoFrames;
      return;
    }
    if (most > 0) input_.files.resize(std::min<size_t>(most, input_.files.size()));
    if (input_.files.size() > limits::kFrames)
      paths.fail(fmt::format("has {} images, over the limit of {}; take fewer with `frames`",
                             input_.files.size(), limits::kFrames));
    input_.frames = static_cast<int>(input_.files.size());
  }

  void read_stored_size() {
    const std::vector<double> size = field("stored_size").pair(true);
    if (size[0] < 1 || size[1] < 1 || size[0] * size[1] > limits::kPixels)
      field("stored_size").mismatch("an image's size");
    if (!has("size")) field("stored_size").fail("needs a `size` to scale to");
    if (input_.format && input_.format->camera != PixelFormat::Camera::kNone)
      field("stored_size").fail("cannot scale " + input_.format->name());
    input_.stored_width = static_cast<int>(size[0]);
    input_.stored_height = static_cast<int>(size[1]);
    resolved_.set("stored_size", Node::of(fmt::format("{}x{}", input_.stored_width, input_.stored_height)));
  }

  void read_file_options() {
    if (has("key")) resolved_.set("key", Node::of(input_.key = field("key").name()));
    if (!has("file_range")) return;
    const std::vector<double>& range = input_.file_range = field("file_range").numbers();
    if (range.size() != 2 || !(range[0] < range[1]) || !std::isfinite(range[1] - range[0]))
      field("file_range").mismatch("[BLACK, WHITE], in that order, such as [0, 1023]");
    resolved_.set("file_range", Node::of(range));
  }

  void read_raw_layout() {
    const int width = input_.stored_width > 0 ? input_.stored_width : input_.width;
    const double row = static_cast<double>(width) * CV_ELEM_SIZE(input_.format->type);
    input_.stride = static_cast<size_t>(row);
    if (has("stride")) {
      if (field("stride").integer() < row)
        field("stride").mismatch(fmt::format("at least a row's {:.0f} bytes", row));
      input_.stride = field("stride").integer();
    }
    resolved_.set("stride", Node::of(static_cast<double>(input_.stride)));
    input_.frames = has("frames") ? field("frames").integer(1, limits::kFrames) : 0;
    if (has("frames")) resolved_.set("frames", Node::of(input_.frames));
  }

  const Node& node_;
  Input& input_;
  std::string label_;
  Node resolved_ = Node::map();
};

/// An `!!opencv-matrix` may be the whole input or its `values`, and brings its own type.
Node with_stored_matrix_spelled(const Node& node, const std::string& name) {
  Node input = node;
  if (node.find("dt") != nullptr) {
    input.keys.clear();
    input.items.clear();
    input.set("values", node);
  }
  const Node* values = input.find("values");
  const Node* code = values != nullptr ? values->find("dt") : nullptr;
  if (code != nullptr && input.find("type") == nullptr)
    input.set("type", Node::of(ops::type_name(Field(*code, "input " + name + ": dt").stored_type())));
  return input;
}

}  // namespace

void Placement::read(const Node& map, Node& resolved) {
  const Names usages = {"default", "device", "host", "shared"};
  const Names uploads = {"copyTo", "getUMat"};
  if (const Node* node = map.find("usage")) usage = static_cast<Usage>(Field(*node, "usage").choice(usages));
  if (const Node* node = map.find("upload"))
    upload = static_cast<Upload>(Field(*node, "upload").choice(uploads));
  resolved.set("usage", Node::of(usages[static_cast<size_t>(usage)]));
  resolved.set("upload", Node::of(uploads[static_cast<size_t>(upload)]));
}

Node read_input(const Node& key, const Node& node, Placement placement, Scope& scope, Case& pipeline) {
  Input input;
  input.name = Field(key, "an input's name").name();
  if (looks_numeric(key)) key.fail("an input's name cannot be a number");
  if (scope.find(input.name) >= 0) key.fail("there is already an input named " + input.name);
  input.where = key.where();
  const Node spelled = with_stored_matrix_spelled(node, input.name);
  Node resolved = InputReader(spelled, input).read(scope);
  for (auto [flag, name] : {std::pair(&input.resident, "resident"), std::pair(&input.state, "state")}) {
    if (const Node* given = node.find(name)) *flag = Field(*given, name).boolean();
    resolved.set(name, Node::boolean(*flag));
  }
  if (const Node* digest = node.find("digest")) input.digest = lower(Field(*digest, "digest").text());
  if (input.state && input.frames > 1)
    node.fail("input " + input.name + ": a state has one first frame, not several");
  placement.read(node, resolved);
  input.upload = placement.upload;

  Buffer& buffer = scope[scope.add(input.name, Buffer::Holds::kImage)];
  buffer.input = static_cast<int>(pipeline.inputs.size());
  buffer.usage = placement.usage;
  pipeline.inputs.push_back(std::move(input));
  return resolved;
}

}  // namespace tapibench::spec
