#include <fmt/format.h>

#include <cctype>
#include <set>

#include "compiler/graph/expr_text.hpp"
#include "harness/export/copied_headers.hpp"
#include "harness/export/cpp_text.hpp"
#include "harness/export/header_parts.hpp"
#include "pipeline/ops/call.hpp"

namespace tapibench::exporter {

namespace {

constexpr const char* kTemplate = R"(// {class}: the pipeline {id}, as {api} kernels.
// Made by `tapibench export`. It needs {opencv}, and C++11.
// {note}
{description}//
//     {class} pipeline{construction};
//     pipeline({arguments});  // {images} or cv::Mat, ROIs too.
//     auto job = pipeline.submit({arguments});  // The same, in the background, until job.wait().
//     pipeline.reference({arguments});  // The plain OpenCV calls on cv::Mat, with a state of their own.
//
{shapes}//
{queueing}// The first call builds the kernels, allocates device memory, and throws if this OpenCV computes a stage otherwise
// than they do.
// Use an object from one thread at a time.
#ifndef TAPIBENCH_EXPORTED_{class}
#define TAPIBENCH_EXPORTED_{class}

{includes}
// Below are the runtime that all exported pipelines have, then this one's class, and last its probes and programs.
namespace {class}_detail {{
{support}
using namespace tapibench::runtime;
using namespace tapibench::ops::helpers;

inline void run_probes();
inline std::vector<SavedProgram> saved_programs();
inline cv::Mat first_content(int input);

class Pipeline {{
 public:
  using Job = tapibench::runtime::Job;

  {explicit}Pipeline({constructor_parameters}) {{
{constructor}  }}
  Pipeline(Pipeline&&) = default;
  Pipeline& operator=(Pipeline&&) = default;
  ~Pipeline() {{ stream_.wait(); }}

  // Whether there is a device that the kernels can run on. `reference` needs none.
  static bool available() {{
    choose_backend();
    return backend().problem({needs_doubles}).empty();
  }}

  // A Mat that the device reaches at its full rate, or with no copy. It may outlive the object.
  static cv::Mat allocate(cv::Size size, int type) {{
    choose_backend();
    return allocate_frame(size, type);
  }}

{plain_call}
  // Until the job's wait(), leave its inputs unchanged and its outputs unread. With four frames in flight, this blocks.
  Job submit({parameters}) {{
    choose_backend();
    if (!session_) open();
    const auto held = std::make_shared<HeldCall>();
{submit}    return stream_.get().submit(*session_, held, run);
  }}

  void reference({parameters}) {{
{checks}{reference}  }}

 private:
  using Operands = OpenCvExecutor::Operands;

  static void choose_backend() {{ chosen_backend() = &{backend}(); }}

  void open() {{
    run_probes();
    std::vector<Program> programs;
    for (const SavedProgram& saved : saved_programs()) programs.push_back(load(saved));
    std::unique_ptr<Session> session(new Session(programs));
    for (size_t program = 0; program < {built_at_once}; ++program) session->build_kernels(program);
    session_ = std::move(session);
  }}

{frame_head}{checks}    if (!session_) open();
{call}  }}

  // The stages that have no kernels.
  void call_opencv(int stage, Operands& operands, const std::vector<double>& sides) {{
    static_cast<void>(operands);
    static_cast<void>(sides);
    switch (stage) {{
{calls}      default:
        break;
    }}
  }}

  StreamHandle stream_;
  std::map<int, cv::Mat> given_;  // The inputs that are no arguments of a call.
{members}  std::unique_ptr<Session> session_;
  std::map<int, Lists> lists_;
  std::map<int, std::shared_ptr<void>> objects_;
  // These are the reference's.
  std::vector<std::vector<double>> reference_sides_;  // Those that its set-up has run at, if it has run.
  std::vector<cv::Mat> kept_images_;
  std::vector<std::vector<double>> kept_numbers_;
  std::vector<Lists> kept_lists_;
  std::map<int, std::shared_ptr<void>> reference_objects_;
}};

inline void run_probes() {{
{probes}}}

inline std::vector<SavedProgram> saved_programs() {{
{programs}}}
{first_contents}
}}  // namespace {class}_detail

using {class} = {class}_detail::Pipeline;

#endif
)";

/// The parts of the template that differ between OpenCL and CUDA.
struct ApiText {
  const char* name;
  const char* images;
  const char* backend;
  const char* queueing;
  const char* members;
  // In these two, {0} is the parameters, {1} their names, and {2} the cuda_arrays_text.
  const char* plain_call;
  const char* frame_head;
};

constexpr ApiText kOpenClText = {
    "OpenCL",
    "cv::UMat",
    "opencl_backend",
    "// A call queues its work on the calling thread's cv::ocl queue, as any UMat call does.\n",
    "",
    R"(  void operator()({0}) {{
    choose_backend();
    stream_.wait();
    run_frame(nullptr, {1});
  }}
)",
    "  void run_frame(StagedImages* staged, {0}) {{\n"};

constexpr ApiText kCudaText = {"CUDA",
                               "cv::cuda::GpuMat",
                               "cuda_backend",
                               "// It works in the calling thread's CUDA context, and loads the driver and "
                               "NVRTC at run time: before glibc 2.34,\n"
                               "// link with -ldl. With a cudaStream_t or a cv::cuda::Stream as its last "
                               "argument, a call on GpuMats only queues\n"
                               "// its work there. Without one, it waits.\n",
                               "  CudaQueue::SharedStream on_callers_stream_;\n",
                               R"(  void operator()({0}, const CallersStream& stream = CallersStream()) {{
    choose_backend();
    stream_.wait();
    require_device(false);
    OnCallersStream queue(on_callers_stream_, stream);
    run_frame(nullptr, {1});
    queue.end();
  }}
)",
                               R"(  void run_frame(StagedImages* staged, {0}) {{
{2}  }}

  void run_on_own_arrays(StagedImages* staged, {0}) {{
)"};

/// An input that follows the size is checked in each call, so here only its type is.
std::string constructor_check(const Interface& interface, int input, const cv::Mat& like) {
  const std::string name = interface.input_name(input);
  const std::string size = interface.follows_size(input) ? name + ".cols(), " + name + ".rows()"
                                                         : fmt::format("{}, {}", like.cols, like.rows);
  return fmt::format("    require_shape({}, \"{}\", {}, {});\n", name, interface.names[input], size,
                     type_text(like.type()));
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
        made.body += assign +
                     matrix_text(interface.follows_size(input) ? content(cv::Rect(0, 0, 1, 1)) : content) +
                     ";\n";
        continue;
      }
      const bool optional = origin == Origin::kOptional;
      made.parameters.push_back("cv::InputArray " + name + (optional ? " = cv::noArray()" : ""));
      if (!optional) made.required.push_back(interface.names[input]);
      const std::string start = fmt::format("first_content({})", input);
      made.body += (optional ? "    if (!" + name + ".empty())\n  " : "") +
                   constructor_check(interface, input, content) + assign +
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

}  // namespace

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
  const Constructor constructor = constructor_of(source, interface);
  Names arguments;
  for (size_t input = 0; input < interface.origins.size(); ++input) {
    if (interface.origins[input] == Origin::kArgument) arguments.push_back(interface.names[input]);
  }
  for (const int buffer : source.pipeline.outputs) arguments.push_back(interface.names[buffer]);
  const ApiText& api = source.is_cuda() ? kCudaText : kOpenClText;
  const Names call_parts = {interface.parameters, join(interface.parameter_names, ", "),
                            source.is_cuda() ? cuda_arrays_text(source, interface) : ""};
  const Needs needs(source);
  CopiedHeaders support(needs.support);
  support.includes.insert("<map>");
  if (source.is_cuda()) support.includes.insert({"<dlfcn.h>", "<sys/stat.h>", "<unistd.h>"});
  for (const std::string& module : needs.modules) support.includes.erase("<opencv2/" + module + ".hpp>");
  std::string includes;
  for (const std::string& header : support.includes) includes += "#include " + header + "\n";
  const spec::Node* const description = source.pipeline.resolved.find("description");
  const auto needs_doubles = [](const Variant& variant) { return variant.compiled.program.needs_doubles; };
  // A class of one size builds its kernels for ROIs when it first meets one. One of any size never builds
  // again.
  const size_t built_at_once = source.pipeline.sizing ? source.variants.size() : 1;
  return fmt::format(
      kTemplate, fmt::arg("class", source.class_name), fmt::arg("id", comment(source.pipeline.id)),
      fmt::arg("note", comment(source.schedule_note)),
      fmt::arg("description", description != nullptr ? "// " + comment(description->text) + "\n" : ""),
      fmt::arg("construction",
               constructor.required.empty() ? "" : "(" + join(constructor.required, ", ") + ")"),
      fmt::arg("arguments", join(arguments, ", ")), fmt::arg("shapes", shapes_text(source, interface)),
      fmt::arg("support", support.code), fmt::arg("opencv", needs.opencv_text()),
      fmt::arg("includes", includes + needs.includes()),
      fmt::arg("constructor_parameters", join(constructor.parameters, ", ")),
      fmt::arg("explicit", constructor.parameters.empty() ? "" : "explicit "),
      fmt::arg("constructor", constructor.body),
      fmt::arg("needs_doubles", std::any_of(source.variants.begin(), source.variants.end(), needs_doubles)),
      fmt::arg("parameters", interface.parameters), fmt::arg("checks", interface.shape_checks),
      fmt::arg("call", frame_text(source, interface)),
      fmt::arg("reference", reference_text(source, interface)), fmt::arg("built_at_once", built_at_once),
      fmt::arg("calls", calls_text(source, interface)), fmt::arg("submit", submit_text(source, interface)),
      fmt::arg("api", api.name), fmt::arg("images", api.images), fmt::arg("backend", api.backend),
      fmt::arg("queueing", api.queueing), fmt::arg("members", api.members),
      fmt::arg("plain_call", compiler::filled(api.plain_call, call_parts)),
      fmt::arg("frame_head", compiler::filled(api.frame_head, call_parts)),
      fmt::arg("probes", probes_text(source)), fmt::arg("programs", programs_text(source)),
      fmt::arg("first_contents", first_contents(source, interface)));
}

}  // namespace tapibench::exporter
