#pragma once

#include <string>
#include <vector>

namespace tapibench::ops {

class Call;

/// A C++ function that an op calls. Its arguments have the names of the op's operands, results and
/// parameters, so the op's body and its exported text both follow from the signature.
struct Function {
  enum class Role {
    kFree,
    kMember,   ///< Of both cv::Mat and cv::UMat. It is called on the first operand.
    kHelper,   ///< From helpers.hpp.
    kFactory,  ///< It makes the op's object, once.
    kSetter,   ///< It is then called on that object, if its parameter is given.
    kMethod,   ///< Of that object.
    kWrapped,  ///< Another overload, or what a helper or a written body calls. It is only named, for
               ///< `record`.
  };
  struct Argument {
    enum class Is {
      kOperand,
      kOperands,
      kResult,
      kResults,
      kParam
    };  ///< The plurals: all of them, as a list.

    std::string type;
    std::string name;
    Is is = Is::kParam;
    size_t index = 0;
  };
  using Invoke = void (*)(Call&, const Function&);

  /// `parameters` is a parameter list, with its brackets.
  Function(Role its_role, const char* its_owner, const char* its_returns, const char* its_name,
           const char* parameters, Invoke its_invoke);

  Role role;
  std::string owner;  ///< The class of a factory, a setter or a method.
  std::string returns;
  std::string name;
  std::vector<Argument> arguments;
  Invoke invoke;  ///< Null until its module is loaded.

  /// Whether running the op may consist of calling it.
  bool does_the_work() const { return role <= Role::kHelper || role == Role::kMethod; }
  /// "void cv::blur(InputArray src, ...)".
  std::string signature() const;
};

}  // namespace tapibench::ops
