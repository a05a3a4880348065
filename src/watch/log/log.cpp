#include "watch/log/log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <unordered_map>
#include <utility>

#include "core/base/files.hpp"
#include "core/os/file.hpp"
#include "watch/log/symbols.hpp"
#include "watch/tap/log.hpp"

namespace tapibench::watch {

namespace {

/// Takes plain data off the front.
template <class Plain>
Plain take(std::string_view& bytes) {
  Plain value{};
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
  return value;
}

std::vector<Value> values_in(std::string_view bytes) {
  std::vector<Value> values;
  while (!bytes.empty()) {
    Value& value = values.emplace_back(Value{take<cvtap::Value>(bytes)});
    std::string_view extra = bytes.substr(0, value.extra_bytes);
    bytes.remove_prefix(extra.size());
    if (value.form == Value::Form::kText) value.text = extra;
    while (value.form != Value::Form::kText && !extra.empty()) value.numbers.push_back(take<double>(extra));
  }
  return values;
}

std::vector<uint64_t> handles_in(const cvtap::Handles& handles) {
  std::vector<uint64_t> list(handles.begin(), std::find(handles.begin(), handles.end(), 0));
  std::replace(list.begin(), list.end(), 1, 0);
  return list;
}

}  // namespace

/// Puts one process's events together into calls.
class Log::Process {
 public:
  Process(Log& log, int id, const Reader& reader) : log_(log), id_(id), reader_(reader) {}

  void add(const tap::EventHeader& header, std::string_view bytes) {
    Thread& thread = threads_[header.thread];
    if (header.type == tap::kRecordEvent) return add_record(thread, bytes);
    if (header.type == cvtap::kNoteEvent && !contains(log_.notes_, bytes)) log_.notes_.emplace_back(bytes);
    if (header.type == cvtap::kSiteEvent) {
      const auto id = take<uint32_t>(bytes);
      sites_[id] = log_.site_of(bytes);
    } else if (header.type == cvtap::kVariantEvent) {
      const auto id = take<uint32_t>(bytes);
      variants_[id] = &log_.variants_.try_emplace(std::string(bytes), values_in(bytes)).first->second;
    } else if (header.type == cvtap::kBeginEvent) {
      begin(thread, header.thread, take<cvtap::Begin>(bytes));
    } else if (header.type == cvtap::kStrayEvent) {
      begin(thread, header.thread, {take<uint32_t>(bytes)});
      if (thread.open != nullptr) thread.open->is_stray = true;
    } else if (header.type == cvtap::kValueEvent && thread.open != nullptr) {
      for (Value& value : values_in(bytes)) thread.open->values.push_back(std::move(value));
    } else if (header.type == cvtap::kEndEvent && thread.open != nullptr) {
      end(thread, take<cvtap::End>(bytes));
    }
  }

  void finish() {
    for (auto& entry : threads_) {
      while (!entry.second.calls.empty()) hand_over(entry.second);
    }
  }

 private:
  struct Waiting {
    Call call;
    int untimed = 0;  ///< Its commands whose device times are still to come.
  };
  struct Thread {
    std::deque<Waiting> calls;
    Call* open = nullptr;  ///< The last of those, or the last call inside that.
  };

  void begin(Thread& thread, int number, const cvtap::Begin& event) {
    if (sites_.count(event.site) == 0) return;  // It began before a fork.
    const bool is_inner = event.is_inner != 0 && thread.open != nullptr;
    thread.open =
        is_inner ? &thread.calls.back().call.inner.emplace_back() : &thread.calls.emplace_back().call;
    *thread.open = {id_, number, sites_.at(event.site), event.start_ns, event.start_ns};
    thread.open->operands = handles_in(event.operands);
  }

  void end(Thread& thread, const cvtap::End& event) {
    constexpr size_t kMostWaiting = 4096;
    Call& call = *thread.open;
    call.end_ns = event.end_ns;
    call.idle_ns = event.idle_ns;
    call.observer_ns = event.observer_ns;
    call.has_ended = true;
    call.is_recorded = event.is_recorded != 0 && event.returned != 0;
    call.results = handles_in(event.results);
    if (variants_.count(event.variant) != 0) call.arguments = variants_.at(event.variant);
    Call* const outer = &thread.calls.back().call;
    thread.open = &call == outer ? nullptr : outer;
    while (thread.open == nullptr && !thread.calls.empty() &&
           (thread.calls.front().untimed == 0 || thread.calls.size() > kMostWaiting))
      hand_over(thread);
  }

  void add_record(Thread& thread, std::string_view bytes) {
    const size_t length = std::min(bytes.find('\0', offsetof(tap::Record, name)),
                                   std::min(bytes.size(), sizeof(tap::Record)) - 1) +
                          1;
    std::string_view head = bytes.substr(0, length);
    auto record = take<tap::Record>(head);
    record.name.back() = '\0';
    if (record.on_device && record.status == 0 && !log_.trusts_clock_) return;
    if (reader_.record) reader_.record(id_, record, bytes.substr(length));
    if (record.on_device) {
      const auto owner = owners_.find(record.id);
      if (owner == owners_.end()) return;
      owner->second->call.records.push_back(record);
      --owner->second->untimed;
      owners_.erase(owner);
    } else if (thread.open != nullptr) {
      Waiting& waiting = thread.calls.back();
      waiting.call.records.push_back(record);
      if (record.status != 0) waiting.call.build_log = bytes.substr(length);
      if (record.kind <= tap::Kind::kUnmap && record.status == 0 && log_.trusts_clock_ &&
          owners_.emplace(record.id, &waiting).second)
        ++waiting.untimed;
      if (!waiting.call.is_stray) return;
      waiting.call.start_ns = record.start_ns;
      end(thread, {0, 1, 0, record.end_ns});
    }
  }

  void hand_over(Thread& thread) {
    Call& call = thread.calls.front().call;
    for (const tap::Record& record : call.records) owners_.erase(record.id);
    if (reader_.call) reader_.call(call);
    thread.calls.pop_front();
  }

  Log& log_;
  int id_;
  const Reader& reader_;
  std::map<int, Thread> threads_;
  std::unordered_map<uint32_t, size_t> sites_;
  std::unordered_map<uint32_t, const std::vector<Value>*> variants_;
  std::unordered_map<uint64_t, Waiting*> owners_;  ///< By a command's id.
};

bool Site::is_housekeeping() const {
  const std::string name = function.substr(function.rfind(':') + 1);
  return name[0] == '~' ||
         contains({"Mat::release", "UMat::release", "Mat::deallocate", "UMat::deallocate", "Mat::create",
                   "UMat::create"},
                  function) ||
         function.rfind("Algorithm::", 0) == 0 || starts_expression;
}

bool Site::is_fill() const {
  const std::string name = function.substr(function.find_last_of(":.") + 1);
  return contains({"zeros", "ones", "full", "zeros_like", "ones_like", "full_like", "eye", "operator="},
                  name);
}

std::string Site::place() const {
  return file ? fmt::format("{}:{}", file->substr(file->rfind('/') + 1), line.value_or(0))
              : caller.value_or("(unknown)");
}

Log::Log(std::string folder, std::function<void()> may_stop)
    : folder_(std::move(folder)), may_stop_(std::move(may_stop)), symbols_(std::make_unique<Symbols>()) {}

Log::~Log() = default;

size_t Log::site_of(std::string_view definition) {
  const auto [known, is_new] = site_indices_.try_emplace(std::string(definition), sites_.size());
  if (!is_new) return known->second;
  sites_.push_back(symbols_->site_of(definition));
  return known->second;
}

void Log::read(const Reader& reader) {
  std::map<std::pair<int, std::string>, std::string> paths;
  for (const std::string& name : names_in(folder_)) {
    if (extension_of(name) != cvtap::kPixelsSuffix)
      paths[{std::atoi(name.c_str()), name}] = join_path(folder_, name);
  }
  std::string chunk(tap::kChunkBytes, '\0');
  for (const auto& [key, path] : paths) {
    if (extension_of(path) == tap::kCutShort && !std::exchange(is_cut_short_, true))
      notes_.emplace_back(
          "The disk had no more room for the log, so the end of the run is missing. TMPDIR names another "
          "place for it.");
    const os::File file(path, os::File::Mode::kRead);
    Process process(*this, key.first, reader);
    for (uint64_t at = 0, size = file.size(); at + chunk.size() <= size; at += chunk.size()) {
      may_stop_();
      file.read_at(at, chunk.data(), chunk.size());
      for (std::string_view rest = chunk; rest.size() >= sizeof(tap::EventHeader);) {
        const auto header = take<tap::EventHeader>(rest);
        if (header.size == 0 || header.size > rest.size()) break;
        process.add(header, rest.substr(0, header.size));
        rest.remove_prefix(tap::padded_size(header.size) - sizeof header);
      }
    }
    process.finish();
  }
}

cv::Mat Log::pixels(int process, const Value& value) const {
  cv::Mat whole(value.whole_rows, value.whole_cols, value.type);
  if (!value.numbers.empty()) {
    cv::Mat(value.numbers).reshape(whole.channels(), whole.rows).convertTo(whole, whole.depth());
  } else if (!whole.empty()) {
    os::File(fmt::format("{}/{}{}", folder_, process, cvtap::kPixelsSuffix), os::File::Mode::kRead)
        .read_at(value.offset, whole.data, whole.total() * whole.elemSize());
  }
  return whole;
}

}  // namespace tapibench::watch
