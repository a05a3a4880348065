#include "pipeline/ops/param.hpp"

#include <opencv2/core/cvdef.h>
#include <opencv2/core/hal/interface.h>

#include <utility>

#include "core/base/text.hpp"

namespace tapibench::ops {

Param::Param(std::string param_name, Kind param_kind, std::string default_text)
    : name(std::move(param_name)),
      kind(param_kind),
      default_value(std::move(default_text)),
      is_in_pixels(kind == Kind::kPoint || kind == Kind::kPlace || kind == Kind::kRect) {}

Param::Param(std::string param_name, const EnumSet& set, std::string default_text)
    : name(std::move(param_name)), kind(Kind::kEnum), default_value(std::move(default_text)), names(&set) {}

Param Param::within(double least, double most) const {
  Param bounded = *this;
  bounded.low = least;
  bounded.high = most;
  return bounded;
}

Param Param::taking(bool (*test)(const EnumSet::Entry&)) const {
  Param changed = *this;
  changed.takes = test;
  return changed;
}

Param Param::odd() const {
  Param changed = *this;
  changed.parity = Parity::kOdd;
  return changed;
}

Param Param::constant() const {
  Param changed = *this;
  changed.is_constant = true;
  return changed;
}

Param Param::in_pixels(bool is) const {
  Param changed = *this;
  changed.is_in_pixels = is;
  return changed;
}

bool Param::is_window() const {
  return kind == Kind::kElement ||
         contains({"ksize", "blockSize", "d", "winSize", "winsize", "apertureSize"}, name);
}

bool Param::sets_work() const {
  return parity != Parity::kAny || is_window() || contains({"iterations", "anchor"}, name);
}

Param Param::settable() const {
  Param changed = *this;
  changed.can_be_set = true;
  return changed;
}

Param Param::fixed() const {
  Param changed = *this;
  changed.is_fixed = true;
  return changed;
}

Param Param::odd_or_auto() const {
  Param changed = *this;
  changed.parity = Parity::kOddOrAuto;
  return changed;
}

const std::vector<int>& depths() {
  static const std::vector<int> all = {CV_8U, CV_8S, CV_16U, CV_16S, CV_32S, CV_32F, CV_64F, CV_16F};
  return all;
}

std::string depth_name(int depth) {
  static const std::vector<std::string> names = {"8U", "8S", "16U", "16S", "32S", "32F", "64F", "16F"};
  for (size_t i = 0; i < names.size(); ++i) {
    if (depths()[i] == depth) return names[i];
  }
  return "depth" + std::to_string(depth);
}

bool is_float(int depth) { return depth == CV_32F || depth == CV_64F || depth == CV_16F; }

std::string type_name(int type) {
  return depth_name(CV_MAT_DEPTH(type)) + "C" + std::to_string(CV_MAT_CN(type));
}

}  // namespace tapibench::ops
