#include <memory>

#include "cli/bench.hpp"
#include "cli/report/listings.hpp"
#include "result/json.hpp"

namespace tapibench::cli {
namespace {

class Devices : public Command {
 public:
  Declaration declare() override {
    return {"devices",
            "Lists the OpenCL and CUDA devices and the lanes that each can run, or says why there is none.",
            {{"--json", "", "Print JSON.", into(json_)},
             {"--timeout", "SECONDS", "Give up on a driver that hangs for this long.",
              [this](const std::string& text) { settings_.timeout_s = positive_number(text); }}},
            "0 done, even with no device; 2 bad usage; 4 the driver crashed or hung."};
  }

  int run(Context& context) override {
    driver::Driver driver(settings_, {context.environment});
    driver.start_listing();
    const driver::Listing listing = driver.finish_listing();
    std::vector<device::Abilities> abilities;
    for (const device::Info& device : listing.survey.devices) {
      device::Abilities& able = abilities.emplace_back();
      for (const std::string& name : lanes::installed_names()) {
        const lanes::Kind kind = lanes::kind_of(name);
        if (kind.on_device && device.problem) continue;
        std::optional<std::string> problem = driver::why_unfit(name, device);
        if (!problem && kind.is_peer()) problem = driver.problem_of_peer(name, device);
        problem ? void(able.missing_lanes[name] = *problem) : able.lanes.push_back(name);
      }
    }
    report::Page page;
    report::add_devices(page, listing.survey, abilities);
    context.console.out(json_
                            ? result::to_json(listing.survey, abilities, describe_opencv(context.environment))
                            : page.text());
    return listing.failure ? kLaneFailed : kDone;
  }

 private:
  result::Settings settings_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> devices_command() { return std::make_unique<Devices>(); }

}  // namespace tapibench::cli
