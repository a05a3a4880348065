#include "watch/record/buffers.hpp"

#include <fmt/format.h>

#include <cstring>

#include "watch/record/literals.hpp"

namespace tapibench::watch {

std::string Buffers::unique(const std::string& name) {
  std::string made = name;
  for (int number = 2; contains(names_, lower(made)); ++number) made = fmt::format("{}_{}", name, number);
  names_.push_back(lower(made));
  return made;
}

size_t Buffers::add(const std::string& name, const Array& array) {
  buffers_.push_back({unique(name), array.whole, array.value.hash});
  buffers_.back().is_list = !array.is_image();
  place(size() - 1, array);
  return size() - 1;
}

void Buffers::place(size_t buffer, const Array& array) {
  if (array.is_image())
    places_[array.value.storage] = {buffer, array.value.form == Value::Form::kMat ? array.value.step : 0};
}

void Buffers::write(size_t buffer, const Array& array, const std::string& writer) {
  Buffer& written = buffers_[buffer];
  if (written.hash != array.value.hash) former_[written.hash] = buffer;
  written.content = array.whole;
  written.hash = array.value.hash;
  written.writer = writer;
  written.is_read = false;
  place(buffer, array);
}

std::optional<size_t> Buffers::at(const Array& array) const {
  const auto found = array.is_image() ? places_.find(array.value.storage) : places_.end();
  if (found == places_.end()) return std::nullopt;
  const cv::Mat& content = buffers_[found->second.buffer].content;
  return content.size() == array.whole.size() && content.type() == array.whole.type()
             ? std::optional(found->second.buffer)
             : std::nullopt;
}

std::optional<size_t> Buffers::former_holder(const Array& array) const {
  const auto found = former_.find(array.value.hash);
  return found != former_.end() && !is_uniform(array.whole) ? std::optional(found->second) : std::nullopt;
}

std::optional<Buffers::Match> Buffers::find(const Array& array) const {
  const auto there = at(array);
  if (there && buffers_[*there].hash == array.value.hash) return Match{*there};
  for (const auto& [start, place] : places_) {
    if (const auto slice = find_slice(array, start, place)) return slice;
  }
  if (array.is_image() && is_uniform(array.whole)) return std::nullopt;  // Two blank images need not be one.
  for (size_t i = size(); i-- > 0;) {
    const bool is_points = array.whole.channels() > 1 && std::min(array.whole.rows, array.whole.cols) == 1;
    if (buffers_[i].hash == array.value.hash)
      return Match{i, array.is_image() && !buffers_[i].is_list && !is_points};
  }
  return std::nullopt;
}

std::optional<Buffers::Match> Buffers::find_slice(const Array& array, uint64_t start,
                                                  const Place& place) const {
  const cv::Mat& parent = buffers_[place.buffer].content;
  const uint64_t offset = array.value.storage - start;
  if (array.value.form != Value::Form::kMat || array.is_view() || array.value.storage < start ||
      place.step == 0 || parent.type() != array.whole.type() ||
      offset >= uint64_t{1} * place.step * parent.rows)
    return std::nullopt;
  const cv::Rect rect(static_cast<int>(offset % place.step / parent.elemSize()),
                      static_cast<int>(offset / place.step), array.whole.cols, array.whole.rows);
  if ((rect & cv::Rect({}, parent.size())) != rect) return std::nullopt;
  const cv::Mat part = parent(rect).clone();
  if (std::memcmp(part.data, array.whole.data, part.total() * part.elemSize()) != 0) return std::nullopt;
  return Match{place.buffer, false, rect};
}

}  // namespace tapibench::watch
