#include "watch/record/arguments.hpp"

#include <algorithm>

#include "watch/log/naming.hpp"
#include "watch/record/literals.hpp"

namespace tapibench::watch {

namespace {

using Form = Value::Form;

/// Python passes contours as a list of images.
Array joined_contours(const std::vector<Array>& items) {
  ops::helpers::Lists lists;
  Array all = items[0];
  for (const Array& item : items) {
    if (item.whole.empty()) continue;
    if (item.whole.checkVector(2, CV_32S) < 0) throw Inexpressible("its contours are not of whole numbers");
    lists.contours.push_back(item.whole.reshape(2, 1));
    all.value.hash = all.value.hash * 1000003 + item.value.hash;
  }
  all.whole = ops::as_column(lists, ops::Holds::kContours);
  all.value.form = Form::kContours;
  all.value.storage = 0;
  return all;
}

bool is_contours(const ops::Op& op, const std::string& name) {
  return contains(op.results, name)
             ? op.yields_at(index_of(op.results, name)) == ops::Yields::kContours
             : contains(op.operands, name) &&
                   op.kinds_at(index_of(op.operands, name)) == std::vector{ops::Holds::kContours};
}

/// Puts things in the places that their names have; those of a list follow one another.
template <class Thing>
class Places {
 public:
  explicit Places(const Names& names) : names_(names) {}

  void add(const std::string& name, Thing thing) {
    size_t place = contains(names_, name) ? index_of(names_, name) : 0;
    while (things_.count(place) != 0) ++place;
    things_.emplace(place, std::move(thing));
  }

  /// Those before the first gap.
  std::vector<Thing> list(bool may_drop) const {
    std::vector<Thing> all;
    while (things_.count(all.size()) != 0) all.push_back(things_.at(all.size()));
    if (all.size() > names_.size()) throw Inexpressible("it has more arrays than a stage takes");
    if (all.size() < things_.size() && !may_drop) throw Inexpressible("one of its inputs is empty");
    return all;
  }

 private:
  const Names& names_;
  std::map<size_t, Thing> things_;
};

}  // namespace

bool is_whole_transfer(const Log& log, const Step& step) {
  const auto writes_view = [](const Value& value) {
    return value.is_after != 0 && value.has_pixels() &&
           (value.rows != value.whole_rows || value.cols != value.whole_cols);
  };
  return is_transfer(log.site(step.site), step.values) &&
         (log.site(step.site).wrapped.find("::get") != std::string::npos ||
          std::none_of(step.values.begin(), step.values.end(), writes_view));
}

Arguments::Arguments(const Log& log, int process, const Step& step, const ops::Op& op) {
  const Names& names = log.site(step.site).parameters;
  std::map<size_t, std::array<std::vector<Array>, 2>> arrays;  // By argument: before, and after.
  for (size_t i = 0; i < step.values.size(); ++i) {
    const Value& value = step.values[i];
    if (value.form == Form::kUnreadable)
      throw Inexpressible("it has an array of a kind that a pipeline cannot hold");
    arrays[value.argument][value.is_after].push_back(
        {value, value.has_pixels() ? log.pixels(process, value) : cv::Mat(), i});
  }
  Places<Array> read(op.operands);
  Places<Result> written(op.results);
  std::vector<double> numbers;  // What it gives through pointers, up to the first that is null.
  size_t next_pointer = 1;
  for (auto& [argument, both] : arrays) {
    auto& [before, after] = both;
    const std::string name = argument < names.size() ? names[argument] : op.returned;
    for (std::vector<Array>& items : both) {
      if (!items.empty() && items[0].value.is_item != 0 && is_contours(op, name))
        items = {joined_contours(items)};
    }
    if (name.empty() || (argument == Value::kReturned && index_of(op.results, name) >= op.required_results))
      continue;
    if (!before.empty() && before[0].value.form == Form::kObject) {
      object = before[0].value.storage;
    } else if (op.find(name) >= 0) {
      if (!before.empty() && before[0].value.form != Form::kEmpty) params.emplace(op.find(name), before[0]);
    } else if (after.empty()) {
      for (const Array& array : before) {
        if (array.value.has_pixels()) read.add(name, array);
      }
    } else if (after[0].value.form == Form::kNumbers) {
      if (argument == Value::kReturned || argument == next_pointer++)
        numbers.insert(numbers.end(), after[0].value.numbers.begin(), after[0].value.numbers.end());
      else
        next_pointer = 0;
      if (argument == arrays.rbegin()->first || arrays.upper_bound(argument)->second[1].empty())
        written.add(name, {std::nullopt, {after[0].value, cv::Mat(numbers, true), after[0].position}});
    } else {
      // The first level of a pyramid is its input.
      for (size_t i = op.name == "buildPyramid" ? 1 : 0; i < after.size(); ++i) {
        Result result{
            std::nullopt, after[i],
            i >= before.size() || (before[i].value.form == Form::kEmpty && before[i].value.rows == 0)};
        if (i < before.size() && before[i].value.has_pixels()) result.before = before[i];
        if (result.before && (name == "this" || contains(op.operands, name))) read.add(name, *result.before);
        written.add(name, result);
      }
    }
  }
  operands = read.list(false);
  results = written.list(true);
  if (op.yields == ops::Yields::kExtremes) results.resize(std::min<size_t>(results.size(), 1));
  if (results.empty()) throw Inexpressible("it gave nothing");
}

}  // namespace tapibench::watch
