#include <fmt/format.h>

#include <algorithm>
#include <opencv2/imgcodecs.hpp>
#include <utility>

#include "core/base/files.hpp"
#include "core/base/output_file.hpp"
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

Node file_input(const Recording::Input& input, const std::string& folder) {
  const cv::Mat& pixels = input.pixels;
  const bool fits_png = (pixels.depth() == CV_8U || pixels.depth() == CV_16U) && pixels.channels() != 2 &&
                        pixels.channels() <= 4;
  std::vector<uchar> png;
  if (fits_png) cv::imencode(".png", pixels, png);
  const std::string name =
      fits_png
          ? keep_file(folder, input.name, ".png", {reinterpret_cast<const char*>(png.data()), png.size()})
          : keep_file(folder, input.name, ".raw", {pixels.ptr<char>(), pixels.total() * pixels.elemSize()});
  Node node = Node::map();
  node.set(fits_png ? "file" : "raw", literal_text(name_of_file(folder) + "/" + name));
  if (!fits_png) node.set("size", Node::of(fmt::format("{}x{}", pixels.cols, pixels.rows)));
  node.set("type", Node::of(ops::type_name(pixels.type())));
  return node;
}

}  // namespace

std::string input_folder_of(const std::string& path) {
  std::string stem = stem_of(path);
  std::replace_if(
      stem.begin(), stem.end(), [](char c) { return c == '*' || c == '%' || c == '?' || c == '['; },
      '_');  // These would make a pattern.
  return path.substr(0, path.size() - name_of_file(path).size()) + stem + "_inputs";
}

std::map<int, size_t> write_recording(const Recording& recording, const std::string& path,
                                      const std::string& description) {
  Names lines = {"description: " + to_flow_yaml(literal_text(description)), "inputs:"};
  for (const Recording::Input& input : recording.inputs) {
    const std::optional<Node> literal = literal_input(input.pixels);
    Node node = literal ? *literal : file_input(input, input_folder_of(path));
    if (input.is_resident) node.set("resident", Node::boolean(true));
    if (input.is_state) node.set("state", Node::boolean(true));
    lines.push_back("  " + to_flow_yaml(Node::of(input.name)) + ": " + to_flow_yaml(node));
  }
  lines.emplace_back("stages:");
  std::map<int, size_t> sites;
  std::string comment;
  for (const Recording::Line& line : recording.lines) {
    if (!trim(line.comment).empty() && std::exchange(comment, line.comment) != line.comment)
      lines.push_back("  # " + comment);
    if (line.stage.is_null()) continue;
    lines.push_back("  - " + to_flow_yaml(line.stage));
    sites[static_cast<int>(lines.size())] = line.site;
  }
  if (!recording.outputs.empty()) lines.push_back("outputs: " + to_flow_yaml(Node::of(recording.outputs)));
  write_file(path, join(lines, "\n") + "\n");
  return sites;
}

}  // namespace tapibench::watch
