#include "watch/log/naming.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>

#include "pipeline/spec/load.hpp"

namespace tapibench::watch {

const ops::Op* op_of(const std::string& wrapped) {
  using Role = ops::Function::Role;
  for (const ops::Op& op : ops::catalogue()) {
    if (op.group == ops::kNumPyGroup && wrapped == "numpy::" + op.name) return &op;
    for (const ops::Function& function : op.functions) {
      const bool is_of_object = function.role == Role::kSetter || function.role == Role::kMethod;
      const bool is_it =
          function.role == Role::kMember
              ? wrapped == "Mat::" + function.name || wrapped == "UMat::" + function.name
              : "cv::" + wrapped == (is_of_object ? function.owner + "::" : "") + function.name;
      if (is_it) return &op;
    }
  }
  return wrapped == "CascadeClassifier::load" ? ops::find_op("CascadeClassifier") : nullptr;
}

bool is_transfer(const Site& site, const std::vector<Value>& values) {
  if (contains({"UMat::getMat", "Mat::getUMat", "ocl::finish"}, site.wrapped)) return true;
  const auto has = [&](Value::Form form) {
    return std::any_of(values.begin(), values.end(),
                       [&](const Value& value) { return value.argument < 2 && value.form == form; });
  };
  const bool is_masked = std::any_of(values.begin(), values.end(), [](const Value& value) {
    return value.argument == 2 && value.has_pixels();
  });
  return contains({"Mat::copyTo", "UMat::copyTo"}, site.wrapped) && !is_masked && has(Value::Form::kUMat) &&
         (has(Value::Form::kMat) || has(Value::Form::kSmall));
}

Names describe_arguments(const Site& site, const std::vector<Value>& values) {
  const ops::Op* op = op_of(site.wrapped);
  std::vector<Value> ordered = values;
  std::stable_sort(ordered.begin(), ordered.end(),
                   [](const Value& a, const Value& b) { return a.argument < b.argument; });
  Names texts;
  for (const Value& value : ordered) {
    if (value.argument >= site.parameters.size()) continue;
    const std::string& name = site.parameters[value.argument];
    const int param = op != nullptr ? op->find(name) : -1;
    if (value.has_pixels()) {
      texts.push_back(fmt::format("{}{} {}x{} {}", param >= 0 ? name + "=" : "",
                                  value.form == Value::Form::kMat ? "Mat" : "UMat", value.cols, value.rows,
                                  ops::type_name(value.type)));
    } else if (value.form == Value::Form::kText) {
      // Only a file's name is kept. What a program draws may be a camera's address, with its password.
      if (param >= 0 && op->params[param].kind == ops::Kind::kFile) texts.push_back(name + "=" + value.text);
    } else if (!value.numbers.empty() && value.numbers[0] != DBL_MAX) {
      const bool is_plain = param < 0 || op->params[param].is_array();
      const spec::Node node = is_plain ? spec::Node() : spec::spell_value(op->params[param], value.numbers);
      texts.push_back(name + "=" +
                      (!node.text.empty()          ? node.text
                       : value.numbers.size() == 1 ? number_text(value.numbers[0])
                                                   : to_flow_yaml(spec::Node::of(value.numbers))));
    }
  }
  return texts;
}

}  // namespace tapibench::watch
