#include <memory>

#include "bench.hpp"
#include "tapibench/report/listings.hpp"
#include "tapibench/result/json.hpp"

namespace tapibench::cli {
namespace {

class Devices : public Command {
 public:
  Declaration declare() override {
    return {"devices",
            "Lists the OpenCL devices, or says why there is none.",
            {{"--json", "", "Print JSON.", into(json_)},
             {"--timeout", "SECONDS", "Give up on a driver that hangs for this long.",
              [this](const std::string& text) { settings_.timeout_s = positive_number(text); }}},
            "0 done, even with no device; 2 bad usage; 4 the driver crashed or hung."};
  }

  int run(Context& context) override {
    driver::Driver driver(settings_, {context.environment});
    driver.start_listing();
    const driver::Listing listing = driver.finish_listing();
    report::Page page;
    report::add_devices(page, listing.survey);
    context.console.out(json_ ? result::to_json(listing.survey, describe_opencv(context.environment))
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
