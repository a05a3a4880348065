#include "watch/record/logged_call.hpp"

#include <algorithm>
#include <regex>

#include "core/base/error.hpp"
#include "watch/log/naming.hpp"

namespace tapibench::watch {

namespace {

bool moves_whole_image(const Site& site, const std::vector<Value>& values) {
  const auto is_view = [](const Value& value) { return value.is_view(); };
  const auto is_mask = [&](const Value& value) {
    return value.argument == index_of(site.parameters, "mask") && value.has_pixels();
  };
  if (site.wrapped.find("::get") != std::string::npos || site.wrapped == "ocl::finish") return true;
  if (!contains({"Mat::copyTo", "UMat::copyTo", "Mat::clone", "UMat::clone"}, site.wrapped) ||
      values.empty() || std::any_of(values.begin(), values.end(), is_view) ||
      std::any_of(values.begin(), values.end(), is_mask))
    return false;
  // A Mat's constructor copies a Matx, as of getRotationMatrix2D.
  const bool is_transform =
      values[0].type == CV_64F && values[0].whole_cols == 3 && values[0].whole_rows <= 3;
  return is_transfer(site, values) || is_transform;
}

class CallSorter {
 public:
  CallSorter(const Log& log, const Selection& selection) : log_(log), selection_(selection) {}

  LoggedCall make(Call& call, size_t outer) {
    LoggedCall logged{LoggedCall::Role::kNothing, call.site, outer};
    logged.values = std::move(call.values);
    logged.ms = call.busy_ms();
    for (const tap::Record& record : call.records) {
      logged.launched_kernel = logged.launched_kernel || record.computes();
      if (record.computes() && record.on_device) logged.ms += record.ms();
    }
    logged.role = role_of(call, logged);
    return logged;
  }

 private:
  struct Facts {
    const ops::Op* op = nullptr;
    const ops::Op* namesake = nullptr;
    bool computes_nothing = false;
  };

  const Facts& facts_of(size_t index) {
    const auto [known, is_new] = facts_.try_emplace(index);
    if (is_new) {
      const Site& site = log_.site(index);
      const ops::Op* const namesake = ops::find_op(site.function);
      known->second = {
          op_of(site.wrapped), namesake,
          site.is_housekeeping() || site.is_fill() || (namesake != nullptr && namesake->operands.empty())};
    }
    return known->second;
  }

  LoggedCall::Role role_of(const Call& call, LoggedCall& logged) {
    using Role = LoggedCall::Role;
    const Site& site = log_.site(call.site);
    const Facts& facts = facts_of(call.site);
    const auto is_array = [](const Value& value) { return value.form >= Value::Form::kEmpty; };
    // Of the bare OpenCL calls, only a kernel that the program launches itself is work.
    if (call.is_stray && !logged.launched_kernel) return Role::kNothing;
    if (call.is_recorded && logged.has(Value::Form::kObject) &&
        std::none_of(logged.values.begin(), logged.values.end(), is_array))
      return Role::kSetting;
    if (call.is_recorded && moves_whole_image(site, logged.values)) return Role::kTransfer;
    const bool is_op = call.is_recorded && facts.op != nullptr;
    // Of a script every call is seen, whatever it works on.
    const bool lacks_arrays =
        site.is_script && std::none_of(logged.values.begin(), logged.values.end(), is_array);
    if (!is_op && (facts.computes_nothing || lacks_arrays)) return Role::kNothing;
    if (site.is_io || selection_.uneven.count(call.site) != 0 ||
        (selection_.region && !selection_.region->holds(site)))
      return Role::kLeftOut;
    const auto refused = selection_.left_out.find(call.site);
    logged.why_left_out = refused != selection_.left_out.end() ? refused->second
                          : is_op                              ? ""
                          : facts.namesake != nullptr          ? "this form of the call cannot be recorded"
                          : site.function == "MatExpr"
                              ? "the calls of this matrix expression could not be seen"
                              : "no op does that";
    if (!logged.why_left_out.empty()) return Role::kLeftOut;
    logged.op = facts.op;
    return Role::kStage;
  }

  const Log& log_;
  const Selection& selection_;
  std::map<size_t, Facts> facts_;
};

}  // namespace

Region Region::parse(const std::string& text) {
  std::smatch parts;
  const std::string trimmed = trim(text);
  if (!std::regex_match(trimmed, parts, std::regex(R"((?:\./)?(.+):(\d{1,9})(?:-(\d{1,9}))?)")))
    throw InputError("must be FILE:FIRST-LAST, such as main.cpp:40-55, got '" + text + "'");
  Region region{parts[1], std::stoi(parts[2]), std::stoi(parts[parts[3].matched ? 3 : 2])};
  if (region.last < region.first) throw InputError("'" + text + "' ends before it starts");
  return region;
}

bool Region::holds(const Site& site) const {
  return std::any_of(site.chain.begin(), site.chain.end(), [&](const SourcePlace& place) {
    const size_t start = place.file.size() - std::min(file.size(), place.file.size());
    return place.line >= first && place.line <= last &&
           place.file.compare(start, std::string::npos, file) == 0 &&
           (start == 0 || place.file[start - 1] == '/');
  });
}

bool LoggedCall::has(Value::Form form) const {
  return std::any_of(values.begin(), values.end(), [&](const Value& value) { return value.form == form; });
}

void read_calls(Log& log, Frames& frames, const Selection& selection, const CallVisitor& visit) {
  CallSorter sorter(log, selection);
  frames.rewind();
  log.read({[&](Call& call) {
    const uint64_t frame = frames.frame_of(call);
    // A callback's calls are on lines of their own. What a short overload hands on is on the overload's.
    const bool runs_callbacks = log.site(call.site).is_io;
    bool has_handed_on = false;
    for (Call& inner : call.inner) {
      if (call.inner.size() == 1) inner.records = call.records;
      LoggedCall logged = sorter.make(inner, runs_callbacks ? inner.site : call.site);
      has_handed_on = has_handed_on || (!runs_callbacks && logged.role != LoggedCall::Role::kSetting);
      visit(logged, call.strand(), frame);
    }
    if (has_handed_on) return;
    LoggedCall logged = sorter.make(call, call.site);
    visit(logged, call.strand(), frame);
  }});
}

}  // namespace tapibench::watch
