#include <fmt/format.h>

#include <algorithm>
#include <opencv2/imgcodecs.hpp>
#include <utility>

#include "core/base/files.hpp"
#include "core/base/output_file.hpp"
#include "pipeline/spec/field.hpp"
#include "watch/record/literals.hpp"
#include "watch/record/recording.hpp"

namespace tapibench::watch {

namespace {

using spec::Node;

bool holds_bytes(const std::string& path, std::string_view bytes) {
  try {
    return is_plain_file(path) && read_file(path, bytes.size()) == bytes;
  } catch (const InputError&) {
    return false;  // It is longer, or cannot be read.
  }
}

/// Returns the name of a file in `folder` that has these bytes. It replaces none, since a file there may be
/// the user's own, or an input of any other pipeline.
std::string keep_file(const std::string& folder, const std::string& stem, const char* extension,
                      std::string_view bytes) {
  make_folder(folder);
  for (int number = 1;; ++number) {
    const std::string name = stem + (number > 1 ? fmt::format("-{}", number) : "") + extension;
    const std::string path = join_path(folder, name);
    if (path_exists(path) && !holds_bytes(path, bytes)) continue;
    if (!path_exists(path)) write_file(path, bytes);
    return name;
  }
}

std::string_view bytes_of(const cv::Mat& pixels) {
  return {pixels.ptr<char>(), pixels.total() * pixels.elemSize()};
}

Node file_input(const std::string& stem, const std::vector<cv::Mat>& frames, const std::string& folder,
                bool is_draft) {
  const cv::Mat& first = frames[0];
  const bool is_png = !is_draft && (first.depth() == CV_8U || first.depth() == CV_16U) &&
                      first.channels() != 2 && first.channels() <= 4;
  Node paths = Node::list();
  for (size_t i = 0; i < frames.size(); ++i) {
    std::vector<uchar> png;
    if (is_png) cv::imencode(".png", frames[i], png);
    const std::string name = keep_file(
        folder, frames.size() > 1 ? fmt::format("{}_{}", stem, i + 1) : stem, is_png ? ".png" : ".raw",
        is_png ? std::string_view(reinterpret_cast<const char*>(png.data()), png.size())
               : bytes_of(frames[i]));
    paths.items.push_back(literal_text(name_of_file(folder) + "/" + name));
  }
  Node node = Node::map();
  node.set(is_png ? "file" : "raw", frames.size() > 1 ? paths : paths.items[0]);
  node.set("size", size_node(first.size()));
  node.set("type", Node::of(ops::type_name(first.type())));
  return node;
}

/// Makes an input's size follow `$size`. A file is then resized as it is loaded.
void follow_size(const Node& size, const cv::Mat& pixels, Node& input) {
  if (input.find("size") == nullptr) return;
  input.set("size", size);
  if (input.find("fill") == nullptr) input.set("stored_size", size_node(pixels.size()));
}

Node value_of(const Recording::Argument& argument, const Value& value) {
  using spec::ArgumentType;
  if (argument.is_rect_of_view) return rect_node(value.rect());
  if (argument.type == ArgumentType::kInt || argument.type == ArgumentType::kReal)
    return Node::of(value.numbers[argument.element]);
  return argument.type == ArgumentType::kMatrix ? spec::matrix_node({value.numbers, value.rows})
                                                : Node::of(value.numbers);
}

}  // namespace

std::string input_folder_of(const std::string& path) {
  std::string stem = stem_of(path);
  std::replace_if(
      stem.begin(), stem.end(), [](char c) { return c == '*' || c == '%' || c == '?' || c == '['; },
      '_');  // These would make a pattern.
  return path.substr(0, path.size() - name_of_file(path).size()) + stem + "_inputs";
}

std::map<int, size_t> write_recording(const Log& log, const SeriesTrace& trace, const Recording& recording,
                                      const Samples& samples, const Names& heading, const std::string& path) {
  using Role = Recording::Input::Role;
  Names lines = heading;
  const auto add_entry = [&](const std::string& name, const Node& node) {
    lines.push_back("  " + to_flow_yaml(Node::of(name)) + ": " + to_flow_yaml(node));
  };
  const Scaling& scaling = recording.scaling;
  if (!scaling.frame().empty()) lines.push_back("params: {size: " + size_node(scaling.frame()).text + "}");
  lines.emplace_back("inputs:");
  for (const Recording::Input& input : recording.inputs) {
    std::vector<cv::Mat> frames;
    for (const Frame* frame :
         input.role == Role::kEachFrame ? samples.of_inputs : std::vector<const Frame*>{})
      frames.push_back(log.pixels(trace.subject.strand.first, frame->slots[input.slot].value));
    if (frames.empty()) frames.push_back(input.pixels);
    // What is written out is inside an exported class, which an input of each frame must not be.
    const std::optional<Node> literal =
        input.role != Role::kEachFrame ? literal_input(input.pixels) : std::nullopt;
    Node node = literal ? *literal : file_input(input.name, frames, input_folder_of(path), samples.is_draft);
    if (!input.size.is_null()) follow_size(input.size, frames[0], node);
    if (input.role != Role::kEachFrame)
      node.set(input.role == Role::kState ? "state" : "resident", Node::boolean(true));
    add_entry(input.name, node);
  }
  if (!recording.arguments.empty()) lines.emplace_back("arguments:");
  for (const Recording::Argument& argument : recording.arguments) {
    Node node = Node::map();
    node.set("type", Node::of(spec::argument_type_names()[static_cast<size_t>(argument.type)]));
    if (argument.follows_size) node.set("places", scaling.places());
    Node& values = node.set("values", Node::list());
    for (const Frame* frame : samples.of_arguments)
      values.items.push_back(value_of(argument, frame->slots[argument.slot].value));
    add_entry(argument.name, node);
  }
  lines.emplace_back("stages:");
  std::map<int, size_t> sites;
  std::string comment;
  for (const auto* part : {&recording.once, &recording.lines}) {
    for (const Recording::Line& line : *part) {
      if (!line.comment.empty() && std::exchange(comment, line.comment) != line.comment)
        lines.push_back("  # " + comment);
      if (line.stage.is_null()) continue;
      lines.push_back("  - " + to_flow_yaml(line.stage));
      sites[static_cast<int>(lines.size())] = line.site;
    }
  }
  if (!recording.outputs.empty()) lines.push_back("outputs: " + to_flow_yaml(Node::of(recording.outputs)));
  write_file(path, join(lines, "\n") + "\n");
  return sites;
}

}  // namespace tapibench::watch
