#include "watch/record/stage_call.hpp"

#include <algorithm>

#include "pipeline/ops/call.hpp"
#include "pipeline/spec/load.hpp"
#include "watch/record/literals.hpp"

namespace tapibench::watch {

using Form = Value::Form;

uint64_t identity_by_value(const Value& value) {
  constexpr uint64_t kNoVersion = uint64_t{1} << 63;
  const std::string_view numbers(reinterpret_cast<const char*>(value.numbers.data()),
                                 value.numbers.size() * sizeof(double));
  return kNoVersion | (value.has_pixels()          ? value.hash
                       : value.form == Form::kText ? std::hash<std::string>()(value.text)
                                                   : std::hash<std::string_view>()(numbers));
}

StageCall::StageCall(const Log& log, const LoggedCall& logged, const Objects& objects)
    : op(logged.op),
      site(logged.site),
      outer(logged.outer),
      uses(result_at(op->results.size())),
      has_mat(logged.has(Form::kMat)),
      has_umat(logged.has(Form::kUMat)),
      launched_kernel(logged.launched_kernel) {
  const auto is_unreadable = [&](const Value& value) {
    const bool is_blob = op->yields == ops::Yields::kBlob && value.argument != 0;
    return value.form == Form::kUnreadable || (value.is_stacked != 0 && !is_blob);
  };
  if (std::any_of(logged.values.begin(), logged.values.end(), is_unreadable))
    throw Inexpressible("it has an array of a kind that a pipeline cannot hold");
  for (const Value& value : logged.values) {
    const auto known = value.form == Form::kObject ? objects.find(value.storage) : objects.end();
    if (known == objects.end()) continue;
    object = known->second.number;
    take_defaults_of_factory();
    for (const auto& [name, setting] : known->second.settings) {
      if (op->find(name) >= 0) uses[param_at(op->find(name))] = {setting, {}, identity_by_value(setting)};
    }
  }
  sort_values(log.site(site).parameters, logged.values);
  while (results < op->results.size() && uses[result_at(results)].is_there()) ++results;
  if (results == 0) throw Inexpressible("it gave nothing");
  std::fill(uses.begin() + static_cast<std::ptrdiff_t>(result_at(results)), uses.end(), Use{});
  const auto operands_end = uses.begin() + static_cast<std::ptrdiff_t>(param_at(0));
  if (!std::is_partitioned(uses.begin(), operands_end, std::mem_fn(&Use::is_there)))
    throw Inexpressible("one of its inputs is empty");
  // The image that it draws on is followed as what its result held before.
  if (op->changed_operand() >= 0) uses[op->changed_operand()] = {};
  for (size_t i = 0; i < op->results.size(); ++i) {
    if (i >= results || !keeps_old_pixels(i)) uses[before_at(i)] = {};
  }
  if (op->takes_scalars) turn_scalars_to_numbers();
}

/// Python leaves out what has a default. A setter may give it later, and it then varies.
void StageCall::take_defaults_of_factory() {
  const ops::Function& factory = op->functions.front();
  if (factory.role != ops::Function::Role::kFactory) return;
  for (const ops::Function::Argument& argument : factory.arguments) {
    const int param = op->find(argument.name);
    if (param < 0 || op->params[param].required()) continue;
    Value setting;
    setting.numbers = spec::parse_value(op->params[param], op->params[param].default_value).numbers;
    uses[param_at(param)] = {setting, {}, identity_by_value(setting)};
  }
}

/// It takes the place that its name has, or the next free one: the images of a list follow one another.
void StageCall::put(size_t first, const Names& names, const std::string& name, const Value& value) {
  size_t place = contains(names, name) ? index_of(names, name) : 0;
  while (place < names.size() && uses[first + place].is_there()) ++place;
  if (place == names.size()) throw Inexpressible("it has more arrays than a stage takes");
  uses[first + place] = {value, {}, identity_by_value(value)};
}

void StageCall::sort_values(const Names& names, const std::vector<Value>& values) {
  std::map<size_t, std::array<std::vector<Value>, 2>> by_argument;  // Before the call, and after it.
  for (const Value& value : values) by_argument[value.argument][value.is_after].push_back(value);
  Value numbers;  // What it returns, or gives through pointers.
  size_t next_pointer = 1;
  for (const auto& [argument, both] : by_argument) {
    const auto& [before, after] = both;
    const bool is_returned = argument == Value::kReturned;
    // An overload may return what the declared function writes to an argument.
    const bool returns_result = is_returned && op->returned.empty() && !uses[result_at(0)].is_there();
    const std::string name = argument < names.size() ? names[argument]
                             : returns_result        ? op->results[0]
                                                     : op->returned;
    if (name.empty() || (is_returned && index_of(op->results, name) >= op->required_results)) continue;
    if (op->find(name) >= 0) {
      if (!before.empty() && before[0].form != Form::kEmpty &&
          !(before[0].has_pixels() && before[0].hash == 0))
        uses[param_at(op->find(name))] = {before[0], {}, identity_by_value(before[0])};
    } else if (after.empty()) {
      for (const Value& value : before) {
        if (value.has_pixels()) put(0, op->operands, name, value);
      }
    } else if (after[0].form != Form::kNumbers) {
      add_results(name, before, after);
    } else {
      for (; !is_returned && next_pointer < argument; ++next_pointer) {
        const bool is_point = names[next_pointer].find("Loc") != std::string::npos;
        numbers.numbers.insert(numbers.numbers.end(), is_point ? 2 : 1, kNotAskedFor);
      }
      ++next_pointer;
      numbers.argument = numbers.numbers.empty() ? after[0].argument : numbers.argument;
      numbers.numbers.insert(numbers.numbers.end(), after[0].numbers.begin(), after[0].numbers.end());
    }
  }
  if (!numbers.numbers.empty())
    put(result_at(0), op->results, numbers.argument == Value::kReturned ? op->returned : "", numbers);
}

void StageCall::add_results(const std::string& name, const std::vector<Value>& before,
                            const std::vector<Value>& after) {
  // The first level of a pyramid is its input.
  for (size_t i = op->name == "buildPyramid" ? 1 : 0; i < after.size(); ++i) {
    const Value old = i < before.size() ? before[i] : Value{{0, Form::kEmpty}};
    if (!uses[result_at(0)].is_there()) output_was_empty = old.form == Form::kEmpty && old.rows == 0;
    if (old.has_pixels() && (name == "this" || contains(op->operands, name))) put(0, op->operands, name, old);
    put(result_at(0), op->results, name, after[i]);
    put(before_at(0), op->results, name, old);
  }
}

bool StageCall::is_masked() const {
  return op->find("mask") >= 0 && uses[param_at(op->find("mask"))].is_there() && !op->masks_input;
}

bool StageCall::keeps_old_pixels(size_t result) const {
  const Value& before = uses[before_at(result)].value;
  const Value& after = uses[result_at(result)].value;
  if (!uses[before_at(result)].is_array() || before.form != after.form || before.storage != after.storage ||
      before.whole_size() != after.whole_size() || before.type != after.type)
    return false;
  return after.is_view() || depends_on_old_output();
}

bool StageCall::depends_on_old_output() const {
  if (is_masked()) return true;
  if (op->name == "setTo") return false;
  if (op->name == "mixChannels") {
    const std::vector<double>& pairs = uses[param_at(0)].value.numbers;
    std::set<double> written;
    for (size_t i = 1; i < pairs.size(); i += 2) written.insert(pairs[i]);
    size_t channels = 0;
    for (size_t i = 0; i < results; ++i) channels += CV_MAT_CN(uses[result_at(i)].value.type);
    return written.size() < channels;
  }
  if (op->starts_from_result == nullptr) return op->reads_result;
  std::vector<ops::Value> values;
  for (size_t i = 0; i < op->params.size(); ++i) {
    const Use& use = uses[param_at(i)];
    values.push_back({use.is_numbers() ? use.value.numbers : std::vector<double>{0}});
  }
  return op->starts_from_result(ops::Call(*op, values));
}

/// OpenCV takes a few numbers for a Scalar, in whatever kind of array they come.
void StageCall::turn_scalars_to_numbers() {
  for (size_t i = 0; i < op->operands.size(); ++i) {
    Value& value = uses[i].value;
    const bool is_like_result =
        value.is_image() && value.rect().size() == uses[result_at(0)].value.rect().size();
    if (!uses[i].is_array() || value.is_view() || value.numbers.empty() || value.numbers.size() > 4 ||
        is_like_result)
      continue;
    value.form = Form::kNumbers;
    uses[i].identity = identity_by_value(value);
  }
}

}  // namespace tapibench::watch
