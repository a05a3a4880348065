#include "harness/accelerate/answer_cache.hpp"

#include "core/base/files.hpp"
#include "core/base/output_file.hpp"
#include "core/os/paths.hpp"
#include "pipeline/spec/digest.hpp"

namespace tapibench::accelerate {

namespace {

constexpr size_t kMostFileBytes = size_t{1} << 30;

std::string key_of_pinning(const std::string& program) { return spec::cache_name_of("pins " + program); }

}  // namespace

AnswerCache::AnswerCache() {
  const std::optional<std::string> cache = os::cache_folder();
  if (!cache) return;
  const std::string all_builds = *cache + "/tapibench/calls/";
  const std::string build = spec::cache_name_of(read_file(os::program_path(), kMostFileBytes));
  folder_ = all_builds + build + "/";
  for (const std::string& other : names_if_there(all_builds)) {
    if (other != build) remove_folder(all_builds + other);
  }
}

std::string AnswerCache::key_of(Request request, const Freedom& freedom) {
  request.varying = freedom;
  for (size_t i = 0; i < request.values.size(); ++i) {
    Value& value = request.values[i];
    if (freedom.has_content(i)) value.content.assign(value.content.size(), 0);
    if (freedom.sizes && value.is_picture()) value.rows = value.cols = 0;
  }
  return spec::cache_name_of(encode(request));
}

std::optional<Answer> AnswerCache::find(const std::string& key) const {
  if (folder_.empty() || key.empty()) return std::nullopt;
  try {
    const std::optional<Answer> answer = decode_answer(read_file(folder_ + key, kMostFileBytes));
    return answer && answer->key == key ? answer : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void AnswerCache::keep(const Answer& answer) const {
  if (folder_.empty()) return;
  try {
    make_folder(folder_);
    write_file(folder_ + answer.key, encode(answer));
  } catch (const std::runtime_error&) {  // A read-only home only means compiling again.
  }
}

bool AnswerCache::pins(const std::string& program) const {
  const std::optional<Answer> answer = find(key_of_pinning(program));
  return answer && answer->status == result::SwapStatus::kSwapped;
}

void AnswerCache::keep_pinning(const std::string& program, bool pins) const {
  Answer answer{pins ? result::SwapStatus::kSwapped : result::SwapStatus::kSlower};
  answer.key = key_of_pinning(program);
  if (pins != this->pins(program)) keep(answer);
}

void AnswerCache::keep_verdict(const Board::Row& site) const {
  // A closer race may have been decided by noise, and is run again.
  constexpr double kLastingRatio = 1.5;
  using result::SwapStatus;
  const bool is_timed = site.before_ms > 0 && site.after_ms > 0;
  const bool is_faster =
      site.status == SwapStatus::kSwapped && is_timed && site.before_ms > kLastingRatio * site.after_ms;
  const bool is_slower =
      site.status == SwapStatus::kSlower && is_timed && site.after_ms > kLastingRatio * site.before_ms;
  if (!is_faster && !is_slower && site.status != SwapStatus::kDiffers) return;
  std::optional<Answer> answer = find(site.key.get());
  if (!answer || answer->status != SwapStatus::kSwapped) return;
  if (site.status == SwapStatus::kDiffers) {
    answer->status = site.status;
    answer->reason = site.reason.get();
  } else if (!answer->after_ms && !answer->freedom.sizes) {  // The next run's sizes may be others.
    answer->before_ms = site.before_ms;
    answer->after_ms = site.after_ms;
  } else {
    return;
  }
  keep(*answer);
}

}  // namespace tapibench::accelerate
