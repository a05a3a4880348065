#include "harness/python/server.hpp"

#include "compiler/lower/parameters.hpp"
#include "core/base/output_file.hpp"
#include "harness/accelerate/answer_cache.hpp"
#include "harness/device/select.hpp"
#include "harness/python/cv2.hpp"
#include "harness/python/loaded_pipeline.hpp"
#include "harness/python/segment_pipeline.hpp"
#include "harness/python/segment_program.hpp"
#include "pipeline/spec/digest.hpp"

namespace tapibench::python {

namespace {

class Server {
 public:
  Server(Channel& channel, const os::Environment& environment, const LoadSpecs& load_specs)
      : reference_(reference_through(channel)),
        environment_(environment),
        load_specs_(load_specs),
        driver_(brief_settings(), {environment}) {}

  Message answer(const Message& request) {
    const std::string question = request.fields.at("ask");
    if (question == "ops") return {{{"ops", describe_ops()}}};
    if (question == "device") return choose_device(request.fields.at("wanted"));
    if (question == "compile") return compile(request.fields);
    if (question == "save") return save(request);
    if (question == "load") return load(request.fields);
    if (question == "call") return loaded_.value().make_call(request);
    if (question == "list") return loaded_.value().list(request.fields.at("output"));
    if (question != "start anew") throw std::runtime_error("this tapibench cannot " + question);
    loaded_.value().start_anew();
    return {};
  }

 private:
  static result::Settings brief_settings() {
    result::Settings settings;
    settings.quick = true;
    return settings;
  }

  /// A driver that crashes when it is loaded does so in a worker, and Python then leaves it alone.
  const driver::Listing& listing() {
    if (!listing_) {
      driver_.start_listing();
      listing_ = driver_.finish_listing();
    }
    return *listing_;
  }

  /// By its path, since Python may have another of that name loaded, such as conda's, which finds other
  /// drivers.
  std::string runtime_of_workers() {
    if (environment_.count("OPENCV_OPENCL_RUNTIME") != 0) return environment_.at("OPENCV_OPENCL_RUNTIME");
    for (const std::string& library : listing().loaded.value().libraries) {
      if (library.find("/libOpenCL.so") != std::string::npos) return library;
    }
    return "libOpenCL.so.1";
  }

  /// `wanted` is as for --device, or "opencv=" and a value of OPENCV_OPENCL_DEVICE.
  Message choose_device(std::string wanted) {
    const std::optional<device::Info> chosen = strip_prefix(wanted, "opencv=")
                                                   ? device::select_as_opencv(listing().survey, wanted)
                                                   : device::select(listing().survey, wanted);
    if (!chosen) throw DeviceMissing(listing().survey.problem.value_or("no device is chosen"));
    return {{{"runtime", runtime_of_workers()},
             {"index", chosen->index},
             {"cuda_index", chosen->cuda_index.value_or(-1)},
             {"name", chosen->name},
             {"label", chosen->label()}}};
  }

  const device::Info& device_of(const codec::Json& request) {
    return listing().survey.devices.at(request.at("device"));
  }

  /// The request says which cv2 asks, so all of it is the key to the cache.
  Message compile(const codec::Json& request) {
    const device::Info& device = device_of(request);
    const Segment segment = decode_segment(request.at("segment"));
    codec::Json identity = request;
    identity["device"] = device.label() + " " + device.driver;
    for (codec::Json& variable : identity["segment"]["variables"]) variable.erase("bits");
    const std::string key = spec::cache_name_of(codec::compact(identity));
    if (!cache_) cache_.emplace();
    std::optional<accelerate::Answer> answer = cache_->find(key);
    if (!answer) {
      const Terms terms{request.at("exact"), request.at("keeps_denormals"), request.at("is_to_run")};
      answer = compile_segment(segment, terms, reference_, device, driver_);
      answer->key = key;
      if (answer->status != result::SwapStatus::kFailed) cache_->keep(*answer);
    }
    if (answer->status != result::SwapStatus::kSwapped) return {{{"refusal", answer->reason}}};
    return {{{"program", answer->program}, {"sources", answer->sources}, {"is_exact", answer->is_exact}}};
  }

  static Message save(const Message& request) {
    std::vector<Segment> segments;
    for (const codec::Json& segment : request.fields.at("segments"))
      segments.push_back(decode_segment(segment));
    try {
      const std::string text = pipeline_text(request.fields.at("name"), request.fields.at("description"),
                                             segments, request.arrays);
      spec::expand(spec::parse_document(text, "the pipeline"));
      write_file(request.fields.at("path"), text);
    } catch (const compiler::Uncovered& uncovered) {
      throw InputError("the compiler does not cover " + uncovered.what);
    }
    return {};
  }

  Message load(const codec::Json& request) {
    const std::string path = request.at("path");
    spec::Overrides overrides;
    overrides.sets = request.at("sets").get<Names>();
    std::vector<spec::Case> cases = spec::expand(load_specs_({path}, overrides), request.at("any_size"));
    if (cases.size() != 1)
      throw InputError(path + ": it has " + counted(static_cast<double>(cases.size()), "case") +
                       "; choose one with params");
    result::Settings settings = brief_settings();
    settings.any_size = request.at("any_size");
    driver_.use(settings);
    return loaded_.emplace(std::move(cases[0]), reference_, device_of(request), driver_).describe(driver_);
  }

  compiler::Reference reference_;
  const os::Environment& environment_;
  const LoadSpecs& load_specs_;
  driver::Driver driver_;
  std::optional<driver::Listing> listing_;
  std::optional<accelerate::AnswerCache> cache_;
  std::optional<LoadedPipeline> loaded_;
};

Message reply_to(const Message& request, Server& server) {
  try {
    return server.answer(request);
  } catch (const cv::Exception& error) {
    return {{{"error", error.err}, {"is_of_input", true}}};
  } catch (const std::exception& error) {
    return {{{"error", error.what()}, {"is_of_input", dynamic_cast<const InputError*>(&error) != nullptr}}};
  }
}

}  // namespace

void serve(const os::File& in, const os::File& out, const os::Environment& environment,
           const LoadSpecs& load_specs) {
  Channel channel(in, out);
  Server server(channel, environment, load_specs);
  try {
    for (;;) channel.send(reply_to(channel.receive(), server));
  } catch (const Closed&) {  // That is how it ends.
  }
}

}  // namespace tapibench::python
