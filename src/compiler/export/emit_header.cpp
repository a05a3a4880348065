#include <fmt/format.h>

#include <cctype>
#include <set>

#include "compiler/codegen/emit_opencl.hpp"
#include "compiler/export/cpp_text.hpp"
#include "compiler/export/header_parts.hpp"
#include "pipeline/ops/call.hpp"

namespace tapibench::compiler {

namespace {

constexpr const char* kTemplate = R"(// {class}: the pipeline {id}, as OpenCL kernels.
// Made by `tapibench export`. It needs {opencv}, and C++11.
// {note}
//
//     {class} pipeline{construction};
//     pipeline({arguments});  // cv::UMat or cv::Mat, ROIs too.
//     pipeline.reference({arguments});  // The plain OpenCV calls on cv::Mat, with a state of their own.
//
{shapes}//
// A call queues its work on the calling thread's cv::ocl queue, as any UMat call does. The first one builds the
// kernels, allocates all device memory, and throws if this OpenCV computes a stage otherwise than they do.
// Use an object from one thread at a time.
#ifndef TAPIBENCH_EXPORTED_{class}
#define TAPIBENCH_EXPORTED_{class}

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <opencv2/core/ocl.hpp>
{module_headers}#include <string>
#include <type_traits>
#include <utility>
#include <vector>
{headers_of_5}
// Below are the code that all exported pipelines have, then this one's class, and last its probes, kernels and tables.
namespace {class}_detail {{
{support}
inline void run_probes();
inline std::vector<Kernel> make_kernels();
inline cv::Mat table(int index);
inline cv::Mat first_content(int input);

class Pipeline {{
 public:
  {explicit}Pipeline({constructor_parameters}) {{
{constructor}  }}
  Pipeline(Pipeline&&) = default;
  Pipeline& operator=(Pipeline&&) = default;

  void operator()({parameters}) {{
{checks}    if (!is_open_) open();
{call}  }}

  void reference({parameters}) {{
{checks}{reference}  }}

 private:
  void open() {{
    run_probes();
{first_call}    is_open_ = true;
  }}

  std::map<int, cv::Mat> given_;  // The inputs that are no arguments of a call.
  bool is_open_ = false;
{set_up}  Images images_;
  std::vector<std::vector<double>> numbers_;
  std::vector<Lists> lists_;
  std::vector<Kernel> kernels_;
  std::map<int, std::shared_ptr<void>> objects_;
  // These are the reference's.
  std::vector<cv::Mat> kept_images_;
  std::vector<std::vector<double>> kept_numbers_;
  std::vector<Lists> kept_lists_;
  std::map<int, std::shared_ptr<void>> reference_objects_;
}};

inline void run_probes() {{
{probes}}}

{data}
}}  // namespace {class}_detail

using {class} = {class}_detail::Pipeline;

#endif
)";

/// What is inside the namespace of an embedded header.
std::string support_text(const std::string& file) {
  const std::string text = embedded_file(file);
  const size_t start = text.find('\n', text.find("\nnamespace ") + 1);
  return text.substr(start + 1, text.rfind("\n}  // namespace") - start - 1);
}

std::string shape_check(const std::string& name, const cv::Mat& like) {
  return fmt::format("    require_shape({0}_in, \"{0}\", {1}, {2}, {3});\n", name, like.cols, like.rows,
                     type_text(like.type()));
}

std::string argument_declaration(const spec::Input& argument, const std::string& name) {
  const Names types = {"int", "double", "const cv::Scalar&", "cv::Point", "cv::Rect", "cv::InputArray"};
  return types[static_cast<size_t>(*argument.argument)] + " " + name + "_given";
}

/// Declares NAME_in, which holds an argument as its buffer does.
std::string argument_reading(const spec::Input& argument, const std::string& name) {
  if (argument.argument == spec::ArgumentType::kMatrix)
    return fmt::format("    const cv::Mat {0}_in = matrix_argument({0}_given, \"{0}\", {1}, {2});\n", name,
                       argument.width, argument.height);
  std::string lines =
      fmt::format("    const std::vector<double> {0}_in = argument_numbers({0}_given);\n", name);
  for (const int element : argument.fixed_elements)
    lines += fmt::format("    require_view_size({0}_in[{1}], \"{0}\", {2});\n", name, element,
                         double_text(argument.numbers[element]));
  return lines;
}

struct Constructor {
  Names parameters;
  Names required;
  std::string body;
};

Constructor constructor_of(const Export& source, const Interface& interface) {
  Constructor made;
  for (const Origin origin : {Origin::kConstructor, Origin::kOptional, Origin::kInside}) {
    for (int input = 0; input < static_cast<int>(interface.origins.size()); ++input) {
      if (interface.origins[input] != origin) continue;
      const cv::Mat& content = source.first_frames[input];
      const std::string name = interface.input_name(input);
      const std::string assign = "    " + interface.given(input) + " = ";
      if (origin == Origin::kInside) {
        made.body += assign + matrix_text(content) + ";\n";
        continue;
      }
      const bool optional = origin == Origin::kOptional;
      made.parameters.push_back("cv::InputArray " + name + (optional ? " = cv::noArray()" : ""));
      if (!optional) made.required.push_back(interface.names[input]);
      const std::string start = fmt::format("first_content({})", input);
      made.body += (optional ? "    if (!" + name + ".empty())\n  " : "") +
                   shape_check(interface.names[input], content) + assign +
                   (optional ? name + ".empty() ? " + start + " : " : "") + "copy_of(" + name + ");\n";
    }
  }
  return made;
}

std::string first_contents(const Export& source, const Interface& interface) {
  std::string cases;
  for (size_t input = 0; input < interface.origins.size(); ++input) {
    if (interface.origins[input] == Origin::kOptional)
      cases += fmt::format("    case {}: return {};\n", input, matrix_text(source.first_frames[input]));
  }
  return "\ninline cv::Mat first_content(int input) {\n  switch (input) {\n" + cases +
         "    default: return cv::Mat();\n  }\n}\n";
}

std::string includes_of(const Names& modules) {
  std::string lines;
  for (const std::string& module : modules) lines += "#include <opencv2/" + module + ".hpp>\n";
  return lines;
}

}  // namespace

Interface::Interface(const Export& source) {
  const spec::Case& pipeline = source.pipeline;
  std::set<std::string> taken;
  for (const spec::Buffer& buffer : pipeline.buffers) {
    std::string name = identifier(buffer.name);
    for (int number = 2; !taken.insert(name).second; ++number)
      name = identifier(buffer.name) + std::to_string(number);
    names.push_back(name);
  }
  Names declared;
  for (int index = 0; index < static_cast<int>(pipeline.inputs.size()); ++index) {
    const spec::Input& input = pipeline.inputs[index];
    const bool spelled_out = !input.argument && (input.source == spec::Input::Source::kFill ||
                                                 input.source == spec::Input::Source::kValues);
    origins.push_back(spelled_out      ? Origin::kInside
                      : input.state    ? Origin::kOptional
                      : input.resident ? Origin::kConstructor
                                       : Origin::kArgument);
    if (origins.back() != Origin::kArgument) continue;
    declared.push_back(input.argument ? argument_declaration(input, names[index])
                                      : "cv::InputArray " + input_name(index));
    shape_checks += input.argument ? argument_reading(input, names[index])
                                   : shape_check(names[index], source.first_frames[index]);
  }
  for (const int buffer : pipeline.outputs)
    declared.push_back((pipeline.buffers[buffer].holds == spec::Buffer::Holds::kScalars ? "const Numbers& "
                        : is_list(pipeline.buffers[buffer].holds)
                            ? vector_type(pipeline.buffers[buffer].holds) + "& "
                            : "cv::OutputArray ") +
                       output_name(buffer));
  parameters = join(declared, ", ");
}

std::string default_class_name(const std::string& pipeline_name) {
  std::string name;
  for (std::string word : split(identifier(pipeline_name), '_')) {
    if (std::none_of(word.begin(), word.end(), [](char letter) { return std::islower(letter) != 0; }))
      word = tapibench::lower(word);
    word[0] = static_cast<char>(std::toupper(word[0]));
    name += word;
  }
  return name;
}

bool is_class_name(const std::string& name) {
  const Names taken = split(
      "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t "
      "class compl concept const "
      "consteval constexpr constinit const_cast continue co_await co_return co_yield decltype default delete "
      "do double dynamic_cast else "
      "enum explicit export extern false float for friend goto if inline int long mutable namespace new "
      "noexcept not not_eq nullptr "
      "operator or or_eq private protected public register reinterpret_cast requires return short signed "
      "sizeof static static_assert "
      "static_cast struct switch template this thread_local throw true try typedef typeid typename union "
      "unsigned using virtual void "
      "volatile wchar_t while xor xor_eq cv std main NULL EOF",
      ' ');
  return name == identifier(name) && !contains(taken, name);
}

std::string emit_header(const Export& source) {
  const Interface interface(source);
  const RunText run = run_text(source, interface);
  const Constructor constructor = constructor_of(source, interface);
  Names arguments;
  for (size_t input = 0; input < interface.origins.size(); ++input) {
    if (interface.origins[input] == Origin::kArgument) arguments.push_back(interface.names[input]);
  }
  for (const int buffer : source.pipeline.outputs) arguments.push_back(interface.names[buffer]);
  const Needs needs(source.pipeline);
  std::string support;
  for (const std::string& file : needs.support) support += support_text(file);
  const bool needs_more = !needs.modules_of_5.empty();
  return fmt::format(
      kTemplate, fmt::arg("class", source.class_name), fmt::arg("id", comment(source.pipeline.id)),
      fmt::arg("note", comment(source.schedule_note)),
      fmt::arg("construction",
               constructor.required.empty() ? "" : "(" + join(constructor.required, ", ") + ")"),
      fmt::arg("arguments", join(arguments, ", ")), fmt::arg("shapes", shapes_text(source, interface)),
      fmt::arg("support", support), fmt::arg("opencv", needs.opencv_text()),
      fmt::arg("module_headers", includes_of(needs.modules)),
      fmt::arg(
          "headers_of_5",
          needs_more ? "#if CV_VERSION_MAJOR >= 5\n" + includes_of(needs.modules_of_5) + "#endif\n" : ""),
      fmt::arg("constructor_parameters", join(constructor.parameters, ", ")),
      fmt::arg("explicit", constructor.parameters.empty() ? "" : "explicit "),
      fmt::arg("constructor", constructor.body), fmt::arg("parameters", interface.parameters),
      fmt::arg("checks", interface.shape_checks), fmt::arg("call", run.call),
      fmt::arg("reference", reference_text(source, interface)), fmt::arg("first_call", run.first_call),
      fmt::arg("set_up",
               run.call.find("is_set_up_ = true") != std::string::npos ? "  bool is_set_up_ = false;\n" : ""),
      fmt::arg("probes", probes_text(source)),
      fmt::arg("data", run.data + first_contents(source, interface)));
}

}  // namespace tapibench::compiler
