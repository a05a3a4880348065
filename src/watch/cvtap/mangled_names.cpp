#include "watch/cvtap/mangled_names.hpp"

#include <algorithm>
#include <cctype>

namespace tapibench::cvtap {

namespace {

bool has_any(std::string_view symbol, std::initializer_list<const char*> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](const char* word) { return symbol.find(word) != std::string_view::npos; });
}

bool starts_with_any(std::string_view name, std::initializer_list<const char*> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [&](const char* start) { return name.rfind(start, 0) == 0; });
}

// Below, `name` is what follows "cv::". A name starts with its length, as "3abs" does, and an operator with
// a letter, as "pl" for +.

bool starts_expression(std::string_view name) {
  const bool is_operator = std::isdigit(static_cast<unsigned char>(name[0])) == 0;
  const bool has_output = has_any(name, {"RS0_"});  // As min(const Mat&, const Mat&, Mat&) has.
  return is_operator || starts_with_any(name, {"3abs", "7MatExpr"}) ||
         (starts_with_any(name, {"3min", "3max"}) && !has_output);
}

/// Mat::operator=(const Scalar&) fills it. UMat's mul, inv and t make no expression.
bool is_working_member(std::string_view name) {
  return has_any(name, {"aSERKNS_7Scalar_", "UMat3mul", "UMat3inv", "UMat1t"});
}

/// An InputArray or the like, a Mat or a UMat; or it is Net::forward, which takes none.
bool takes_images(std::string_view name) {
  return has_any(name, {"ArrayE", "_3MatE", "_4UMatE", "3Net7forward"});
}

}  // namespace

const char* io_path_of(std::string_view symbol) {
  if (has_any(symbol, {"12VideoCapture", "11VideoWriter"})) return "/videoio/";
  if (has_any(symbol, {"imread", "imwrite", "imdecode", "imencode"})) return "/imgcodecs/";
  return has_any(symbol, {"imshow", "waitKey", "pollKey", "namedWindow", "Trackbar"}) ? "/highgui/" : "";
}

bool does_work(std::string_view symbol) {
  if (!starts_with_any(symbol, {"_ZN2cv", "_ZNK2cv"})) return false;
  const std::string_view name = symbol.substr(symbol.find("cv") + 2);
  if (starts_with_any(name, {"3Mat", "4UMat"})) return is_working_member(name);
  if (starts_expression(name) || starts_with_any(name, {"11_InputArray", "12_OutputArray", "4swap"}))
    return false;
  return *io_path_of(name) != '\0' || takes_images(name);
}

}  // namespace tapibench::cvtap
