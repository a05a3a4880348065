#pragma once

#include "harness/export/export.hpp"

namespace tapibench::exporter {

/// Where an input's pixels come from in an exported class.
enum class Origin {
  kArgument,
  kConstructor,
  kOptional,  ///< A state from a file or a generator. The constructor may be given another start for it.
  kInside,
};

/// The class's interface, which both of its ways to run share.
class Interface {
 public:
  explicit Interface(const Export& source);

  std::vector<Origin> origins;  ///< By input.
  Names names;                  ///< By buffer: distinct identifiers that still need a suffix.
  std::string parameters;       ///< Of a call.
  Names parameter_names;
  /// They also declare `sides`, read the pipeline's arguments, and see to a blob's dimensions.
  std::string shape_checks;

  std::string input_name(int input) const { return names[input] + "_in"; }
  /// An argument comes under another name, and is then read into its `input_name`.
  std::string parameter_name(int input) const {
    return case_.inputs[input].argument ? names[input] + "_given" : input_name(input);
  }
  /// For an output that is a blob: a declaration under which it is a stack of planes. Otherwise nothing.
  std::string blob_text(const Export& source, int buffer) const;
  std::string output_name(int buffer) const { return names[buffer] + "_out"; }
  /// The member that holds an input which is no argument.
  std::string given(int input) const { return "given_[" + std::to_string(input) + "]"; }
  /// What such an input starts as, at this call's sizes.
  std::string content(int input) const;
  bool follows_size(int input) const { return case_.sizing && !case_.sizing->inputs[input].empty(); }

 private:
  /// Its columns and its rows, as two arguments.
  std::string size_text(int input) const;
  std::string sides_text() const;
  std::string input_check(const Export& source, int input) const;

  const spec::Case& case_;
};

/// What a header needs of OpenCV, and of the code that is copied into it.
struct Needs {
  Names modules = {"core", "imgproc"};
  Names modules_of_5 = modules;  ///< OpenCV 5 has renamed some, and moved functions to others.
  Names support = {"program_text.hpp", "stream.hpp", "probe.hpp", "helpers.hpp"};

  explicit Needs(const Export& source);
  /// As in "It needs ...".
  std::string opencv_text() const;
  /// The #include lines of the modules.
  std::string includes() const;
};

/// A line of comment for each input and output.
std::string shapes_text(const Export& source, const Interface& interface);
/// The body of `reference`: the pipeline's own calls on cv::Mat.
std::string reference_text(const Export& source, const Interface& interface);
/// The body of the function that throws unless the kernels fit the OpenCV that the header is linked with.
std::string probes_text(const Export& source);

// The rest hands a call to the runtime.
/// The body of the call, after its checks.
std::string frame_text(const Export& source, const Interface& interface);
/// What `submit` does to have the images of a HeldCall, `held`, and a function that makes the frame of them,
/// `run`.
std::string submit_text(const Export& source, const Interface& interface);
/// The body of a CUDA class's `run_frame`, which hands its arrays on as a Frame can take them.
std::string cuda_arrays_text(const Export& source, const Interface& interface);
/// The cases of a switch, for the stages that any program leaves to OpenCV.
std::string calls_text(const Export& source, const Interface& interface);
/// The body of the function that gives the programs.
std::string programs_text(const Export& source);

}  // namespace tapibench::exporter
