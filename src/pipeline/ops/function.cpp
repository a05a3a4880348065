#include "pipeline/ops/function.hpp"

#include "core/base/text.hpp"

namespace tapibench::ops {

Function::Function(Role its_role, const char* its_owner, const char* its_returns, const char* its_name,
                   const char* parameters, Invoke its_invoke)
    : role(its_role), owner(its_owner), returns(its_returns), name(its_name), invoke(its_invoke) {
  const std::string_view list(parameters);
  for (const std::string& text : split(list.substr(1, list.size() - 2), ',')) {
    const size_t start = text.find_last_of(" &*") + 1;
    if (!text.empty()) arguments.push_back({trim(text.substr(0, start)), text.substr(start)});
  }
}

std::string Function::signature() const {
  Names parts;
  for (const Argument& argument : arguments) parts.push_back(argument.type + " " + argument.name);
  const std::string scope = role == Role::kMember                            ? "cv::UMat::"
                            : role == Role::kSetter || role == Role::kMethod ? owner + "::"
                                                                             : "";
  return returns + " " + scope + name + "(" + join(parts, ", ") + ")";
}

}  // namespace tapibench::ops
