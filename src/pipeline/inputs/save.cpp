#include <algorithm>
#include <opencv2/imgcodecs.hpp>

#include "core/base/files.hpp"
#include "core/base/output_file.hpp"
#include "pipeline/inputs/store.hpp"

namespace tapibench::inputs {

Names save(const Store& store, const spec::Case& pipeline, const std::string& folder,
           const std::string& format) {
  make_folder(folder);
  Names paths;
  for (size_t i = 0; i < store.frames.size(); ++i) {
    const spec::Frames& frames = store.frames[i];
    const spec::Input& input = pipeline.inputs[i];
    if (input.argument) continue;
    cv::Mat image(frames.rows, frames.cols, frames.type);
    store.file.read_at(frames.offset, image.data, image.total() * image.elemSize());
    const bool common = image.depth() == CV_8U || image.depth() == CV_16U;
    const std::string extension = !format.empty() ? "." + format : common ? ".png" : ".tiff";
    const bool fits = image.channels() != 2 && image.depth() != CV_16F && (extension == ".tiff" || common) &&
                      (extension != ".pnm" || image.channels() != 4);
    constexpr int kUncompressed = 1;  // OpenCV's default for float colour images is lossy.
    const std::vector<int> settings = extension != ".tiff"
                                          ? std::vector<int>{}
                                          : std::vector<int>{cv::IMWRITE_TIFF_COMPRESSION, kUncompressed};
    std::vector<uchar> bytes;
    if (!fits || !cv::imencode(extension, image, bytes, settings)) {
      throw InputError(input.where, "input " + input.name + ": a " + extension + " file cannot hold " +
                                        ops::type_name(frames.type));
    }
    std::string name = pipeline.name + "-" + input.name + extension;
    // What no name may hold on Windows is replaced on every system.
    std::replace_if(
        name.begin(), name.end(),
        [](char c) { return std::string_view(R"(/\:*?"<>|)").find(c) != std::string_view::npos; }, '_');
    OutputFile file(resolve_path(folder, name));
    file.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    paths.push_back(file.commit_as_new());
  }
  return paths;
}

}  // namespace tapibench::inputs
