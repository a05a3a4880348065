#include "pipeline/spec/sequence.hpp"

#include <algorithm>
#include <cctype>
#include <optional>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/os/paths.hpp"

namespace tapibench::spec {

namespace {

/// A pattern such as frame%03d.png, taken apart.
struct Numbered {
  std::string before;
  std::string after;
  size_t width = 0;

  static std::optional<Numbered> of(const std::string& name) {
    const size_t percent = name.find('%');
    const size_t end =
        percent == std::string::npos ? percent : name.find_first_not_of("0123456789", percent + 1);
    if (end == std::string::npos || name[end] != 'd' || end - percent > 3) return std::nullopt;
    return Numbered{name.substr(0, percent), name.substr(end + 1),
                    std::stoul("0" + name.substr(percent + 1, end - percent - 1))};
  }
  bool matches(const std::string& name) const {
    if (name.size() < before.size() + std::max<size_t>(width, 1) + after.size()) return false;
    const std::string digits = name.substr(before.size(), name.size() - before.size() - after.size());
    return name == before + digits + after && digits.find_first_not_of("0123456789") == std::string::npos &&
           (digits[0] != '0' || digits.size() == std::max<size_t>(width, 1));
  }
};

/// With each run of digits padded, so that frame2 comes before frame10.
std::string sort_key(const std::string& name) {
  constexpr size_t kDigits = 24;
  std::string key;
  for (size_t at = 0; at < name.size();) {
    const size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    key += std::string(digits > 0 && digits < kDigits ? kDigits - digits : 0, '0') +
           name.substr(at, std::max<size_t>(digits, 1));
    at += std::max<size_t>(digits, 1);
  }
  return key;
}

}  // namespace

bool is_sequence(const std::string& path) {
  const std::string name = name_of_file(path);
  return is_folder(path) ||
         (!path_exists(path) && (name.find_first_of("*?[") != std::string::npos || Numbered::of(name)));
}

Names files_of_sequence(const std::string& path) {
  if (!is_sequence(path)) return {path};
  const Names images =
      split(".png .jpg .jpeg .jpe .tif .tiff .bmp .pgm .ppm .pbm .pnm .pfm .webp .exr .hdr .jp2", ' ');
  const bool takes_all = path_exists(path);
  const std::string folder = takes_all ? path : folder_of(path);
  const std::string pattern = name_of_file(path);
  const auto numbered = Numbered::of(pattern);
  std::vector<std::pair<std::string, std::string>> found;
  for (const std::string& name : names_in(folder)) {
    const bool is_image = contains(images, extension_of(name));
    // A pattern that leaves the extension open would take in files such as Thumbs.db.
    const bool wanted = takes_all  ? is_image
                        : numbered ? numbered->matches(name)
                                   : os::matches(pattern, name) && (is_image || pattern.back() != '*');
    if (wanted && name[0] != '.') found.emplace_back(sort_key(name), join_path(folder, name));
  }
  if (found.empty())
    throw InputError(path + (takes_all ? ": the folder holds no image file" : ": no file matches it"));
  std::sort(found.begin(), found.end());
  Names files;
  for (const auto& entry : found) files.push_back(entry.second);
  return files;
}

bool is_video(const std::string& path) {
  return contains(split(".mp4 .m4v .mov .avi .mkv .webm .mpg .mpeg .ts .mts .wmv .flv .ogv .3gp .h264 .264 "
                        ".h265 .hevc .mjpg .mjpeg .y4m .gif",
                        ' '),
                  extension_of(path));
}

}  // namespace tapibench::spec
