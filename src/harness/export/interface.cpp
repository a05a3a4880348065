#include <fmt/format.h>

#include "harness/export/cpp_text.hpp"
#include "harness/export/header_parts.hpp"

namespace tapibench::exporter {

namespace {

Origin origin_of(const spec::Input& input) {
  if (input.is_written_out()) return Origin::kInside;
  if (input.state) return Origin::kOptional;
  return input.resident ? Origin::kConstructor : Origin::kArgument;
}

std::string input_type(const spec::Input& input) {
  const Names types = {"int", "double", "const cv::Scalar&", "cv::Point", "cv::Rect", "cv::InputArray"};
  return input.argument ? types[static_cast<size_t>(*input.argument)] : "cv::InputArray";
}

std::string output_type(ops::Holds holds) {
  if (holds == ops::Holds::kScalars) return "const Numbers&";
  return is_list(holds) ? vector_type(holds) + "&" : "cv::OutputArray";
}

/// Declares NAME_in, which holds an argument as its buffer does.
std::string argument_reading(const spec::Input& argument, const std::string& name, bool any_size) {
  if (argument.argument == spec::ArgumentType::kMatrix)
    return fmt::format("    const cv::Mat {0}_in = matrix_argument({0}_given, \"{0}\", {1}, {2});\n", name,
                       argument.width, argument.height);
  std::string lines = fmt::format("    const std::vector<double> {0}_in = numbers_of({0}_given);\n", name);
  for (const int element : any_size ? std::set<int>{} : argument.fixed_elements)
    lines += fmt::format("    require_view_size({0}_in[{1}], \"{0}\", {2});\n", name, element,
                         double_text(argument.numbers[element]));
  return lines;
}

}  // namespace

Interface::Interface(const Export& source) : case_(source.pipeline) {
  std::set<std::string> taken;
  for (const spec::Buffer& buffer : case_.buffers) {
    std::string name = identifier(buffer.name);
    for (int number = 2; !taken.insert(name).second; ++number)
      name = identifier(buffer.name) + std::to_string(number);
    names.push_back(name);
  }
  shape_checks = "    const std::vector<double> sides = {" + sides_text() + "};\n";
  Names declared;
  const auto declare = [&](const std::string& type, const std::string& name) {
    declared.push_back(type + " " + name);
    parameter_names.push_back(name);
  };
  for (int index = 0; index < static_cast<int>(case_.inputs.size()); ++index) {
    const spec::Input& input = case_.inputs[index];
    origins.push_back(origin_of(input));
    shape_checks += input_check(source, index);
    if (origins.back() == Origin::kArgument) declare(input_type(input), parameter_name(index));
  }
  for (const int buffer : case_.outputs) {
    declare(output_type(case_.buffers[buffer].holds), output_name(buffer));
    shape_checks += blob_text(source, buffer);
  }
  parameters = join(declared, ", ");
}

std::string Interface::blob_text(const Export& source, int buffer) const {
  const auto planes = planes_of_blob(source.pipeline, source.shapes, buffer);
  if (!planes) return "";
  return fmt::format("    const BlobOutput {}_blob({}, {}, {});\n", names[buffer], output_name(buffer),
                     planes->first, planes->second);
}

std::string Interface::sides_text() const {
  Names sides;
  for (const spec::Sizing::Side& side :
       case_.sizing ? case_.sizing->sides : std::vector<spec::Sizing::Side>{}) {
    const std::optional<spec::PixelFormat>& format = case_.inputs[side.input].format;
    const bool has_chroma_rows =
        side.is_height && format && format->camera == spec::PixelFormat::Camera::kNv12;
    sides.push_back(fmt::format("double(leading_size({0}_in, \"{0}\").{1}{2})", names[side.input],
                                side.is_height ? "height" : "width", has_chroma_rows ? " / 3 * 2" : ""));
  }
  return join(sides, ", ");
}

std::string Interface::size_text(int input) const {
  const std::vector<ops::Formula>& sides = case_.sizing->inputs[input];
  return "whole(" + formula_text(sides[0], CallNames{}) + "), whole(" + formula_text(sides[1], CallNames{}) +
         ")";
}

std::string Interface::input_check(const Export& source, int input) const {
  const Origin origin = origins[input];
  const cv::Mat& like = source.first_frames[input];
  if (case_.inputs[input].argument)
    return argument_reading(case_.inputs[input], names[input], case_.sizing.has_value());
  if (follows_size(input) && (origin == Origin::kArgument || origin == Origin::kConstructor))
    return fmt::format("    require_fitting_shape({}, \"{}\", {}, {});\n",
                       origin == Origin::kArgument ? input_name(input) : given(input), names[input],
                       size_text(input), type_text(like.type()));
  if (origin != Origin::kArgument) return "";
  return fmt::format("    require_shape({0}_in, \"{0}\", {1}, {2}, {3});\n", names[input], like.cols,
                     like.rows, type_text(like.type()));
}

std::string Interface::content(int input) const {
  if (!follows_size(input) || origins[input] == Origin::kConstructor) return given(input);
  return fmt::format("{}({}, {})", origins[input] == Origin::kInside ? "filled_with" : "start_of_state",
                     given(input), size_text(input));
}

}  // namespace tapibench::exporter
