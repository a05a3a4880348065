#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/ops/content.hpp"
#include "pipeline/ops/function.hpp"
#include "pipeline/ops/param.hpp"

namespace tapibench::ops {

/// How far rounding can move an op's output between two correct implementations.
struct Tolerance {
  /// What a floating-point error is relative to.
  enum class Scale {
    kElement,  ///< The element itself: each is computed alone.
    kOutput,   ///< The largest output: terms are summed, and may cancel.
    kData,     ///< The largest input or output: terms may cancel in the whole output, as on a flat image.
    kTotal,    ///< The sum of the inputs' magnitudes: all of them are added up.
  };
  double steps = 0;  ///< On integer outputs.
  double relative = 0;
  Scale scale = Scale::kElement;
  /// How many elements may differ by any amount, as a share of those on the image's perimeter.
  double perimeter_share = 0;
  bool exact_on_integers = false;  ///< Integers are only added, so nothing is rounded.
  double share = 0;                ///< How many elements, or entries of a list, may differ by any amount.
  double pixels = 0;               ///< How far a place or a displacement may be from Mat's.
  double overlap = 0;              ///< The least intersection over union of a rectangle and Mat's.
};

/// A rule of OpenCV's that spans parameters or operands. It only explains a call that OpenCV has refused, so
/// it cannot bar what another version accepts.
struct Need {
  const char* text;  ///< Follows "needs".
  bool (*holds)(const Call&);
};

/// Of the ops that do what NumPy does.
constexpr const char* kNumPyGroup = "NumPy";

/// The declaration of one OpenCV call. Validation, running, export and the reference page derive from it.
struct Op {
  using Body = void (*)(Call&);
  using Test = bool (*)(const Call&);

  std::string name;
  std::string summary;
  std::string group;
  std::string module;       ///< The optional module of OpenCV that it needs, if any.
  std::string module_in_5;  ///< Where OpenCV 5 has moved it from imgproc, if it has.
  std::vector<Function> functions;
  std::vector<Param> params;
  // Unless the declaration lists them, the operands and results are those of its functions.
  std::vector<std::string> operands;  ///< What `in` lists, in OpenCV's order.
  std::vector<std::string> results;   ///< What `out` may list.
  size_t required_operands = 0;
  size_t required_results = 0;      ///< The call writes these even if `out` does not list them.
  std::string returned;             ///< The result that is the function's value, if one is.
  std::vector<std::string> fields;  ///< The names of its numbers, if they are not one for each channel.
  Yields yields = Yields::kImage;   ///< What the first result is.
  bool takes_scalars = false;       ///< A number or a list of numbers may stand for an operand.
  bool reads_result = false;  ///< The output's old content matters, as it does whenever a mask is given.
  Test starts_from_result = nullptr;  ///< Or it matters with some parameters.
  bool replaces_result = false;       ///< Unless it starts from its output, it makes a new one in each call.
  bool skips_result_if_none =
      false;  ///< If it finds nothing it leaves its output as it was, so that is emptied first.
  bool masks_input = false;       ///< Its mask picks what is read, so the output is still written whole.
  bool reads_neighbours = false;  ///< An output pixel depends on other pixels, so in place it can race.
  bool one_number = false;        ///< It gives a double, and not a Scalar with a number for each channel.
  bool has_history = false;       ///< Its object remembers earlier frames.
  bool is_own_kernel = false;
  bool skips_empty =
      false;  ///< OpenCV refuses an empty operand, so, as a program would, it then gives nothing or zeros.
  std::vector<Need> needs;
  Tolerance tolerance;
  Body body = nullptr;  ///< For a call that no signature describes. One body serves Mat and UMat.
  /// That call as C++. In braces stand the names of its operands, results and parameters; `ins` and `outs`
  /// for all of them, the latter as pointers; and `kept` for a std::shared_ptr<void> that lasts.
  std::string cpp;

  Op(const char* op_name, const char* op_summary);
  /// Of several functions that do the work, a stage calls the first that takes all that it gives.
  Op& is(Function function);
  Op& calls(Body function, const char* as_cpp);
  Op& with(std::vector<Param> list);
  Op& reading(std::vector<std::string> names, size_t optional = 0);
  Op& writing(std::vector<std::string> names, size_t optional = 0);
  /// An operand or a result that may be left out, with all those after it.
  Op& optional(const char* array);
  /// What a result is, if it is no image and its type does not say.
  Op& yielding(const char* result, Yields what);
  /// What an operand may hold, if that is not an image or points.
  Op& accepting(const char* operand, std::vector<Holds> kinds);
  /// `numbers` are the names of its fields, with spaces between.
  Op& returning(const char* result, const char* numbers = "");
  Op& or_scalars();
  Op& needing(const Need& need);
  Op& updating();
  Op& starting_from_result(Test when);
  Op& replacing_result();
  Op& skipping_result_if_none();
  Op& masking_input();
  Op& from_neighbours();
  Op& remembering();
  Op& skipping_empty();
  Op& moved_in_5(const char* to_module);
  Op& within(const Tolerance& allowed);
  /// Works out what follows from the functions' signatures. Throws std::logic_error if they do not fit.
  void complete();

  /// The position of a parameter, or -1.
  int find(std::string_view param) const;
  Yields yields_at(size_t result) const;
  std::vector<Holds> kinds_at(size_t operand) const;
  /// The position of the operand that is also its first result, as setTo's is; or -1.
  int changed_operand() const;
  /// The function that a stage with these operands, results and values calls; null if none takes them.
  const Function* function_for(size_t operand_count, size_t result_count,
                               const std::vector<Value>& values) const;
  /// What makes a stage's object: its factory, and then the setters of the other values that the stage gives.
  std::vector<const Function*> functions_to_make_object(const std::vector<Value>& values) const;
  /// The setters that go before each call: those of computed values, or all if other stages share the object.
  std::vector<const Function*> setters_for_each_call(const std::vector<Value>& values,
                                                     bool shares_object) const;
  /// The keys of a resolved stage that can name buffers which it reads.
  std::vector<std::string> buffer_keys() const;

 private:
  void add_arrays(const Function& function);
  void resolve(Function::Argument& argument, const Function& function);

  std::map<std::string, Yields> yields_;
  std::map<std::string, std::vector<Holds>> kinds_;
  std::vector<std::string> optional_;
};

/// The same op with its functions bound, which loads its module's plug-in. Throws std::runtime_error, with
/// the package to install, if there is none.
const Op& runnable(const Op& op);
/// A function of a module's plug-in. It throws likewise.
void* module_entry(const std::string& module, const char* name);
/// The module that has this one's ops in OpenCV 5.
std::string name_in_opencv_5(const std::string& module);
/// Debian's package of an optional module, for the OpenCV that this was built with.
std::string package_of(const std::string& module);
/// Says what to install for a module that was not built in.
std::string missing_module(const std::string& module);

// These are defined by the catalogue.
const std::vector<Op>& catalogue();
/// The op of this name, in any letter case, or null.
const Op* find_op(std::string_view name);
std::vector<std::string> op_names();
/// The public functions of core and imgproc for which OpenCV 4.6's source has OpenCL code.
const std::vector<std::string>& functions_with_opencl();

}  // namespace tapibench::ops
