#pragma once

#include "compiler/export/export.hpp"

namespace tapibench::compiler {

/// Where an input's pixels come from in an exported class.
enum class Origin {
  kArgument,
  kConstructor,
  kOptional,  ///< A state from a file or a generator. The constructor may be given another start for it.
  kInside,
};

/// The class's interface, which both of its ways to run share.
struct Interface {
  explicit Interface(const Export& source);

  std::vector<Origin> origins;  ///< By input.
  Names names;                  ///< By buffer: distinct identifiers that still need a suffix.

  std::string parameters;    ///< Of a call.
  std::string shape_checks;  ///< They also read the pipeline's arguments.
  std::string input_name(int input) const { return names[input] + "_in"; }
  std::string output_name(int buffer) const { return names[buffer] + "_out"; }
  /// The member that holds an input which is no argument.
  std::string given(int input) const { return "given_[" + std::to_string(input) + "]"; }
};

/// What a header needs of OpenCV, and of the code that is copied into it.
struct Needs {
  Names modules = {"core", "imgproc"};
  Names modules_of_5;  ///< Those that OpenCV 5 has moved its functions to.
  Names support = {"runtime.hpp",   "probe.hpp", "held_images.hpp",
                   "arguments.hpp", "lists.hpp", "helpers.hpp"};

  explicit Needs(const spec::Case& pipeline);
  /// As in "It needs ...".
  std::string opencv_text() const;
};

/// A line of comment for each input and output.
std::string shapes_text(const Export& source, const Interface& interface);
/// The body of `reference`: the pipeline's own calls on cv::Mat.
std::string reference_text(const Export& source, const Interface& interface);
/// The body of the function that throws unless the kernels fit the OpenCV that the header is linked with.
std::string probes_text(const Export& source);
/// The bodies of the two functions that run the compiled program.
struct RunText {
  std::string first_call;
  std::string call;
  std::string data;  ///< The definitions of the functions that hold the kernels and the tables.
};
RunText run_text(const Export& source, const Interface& interface);

}  // namespace tapibench::compiler
