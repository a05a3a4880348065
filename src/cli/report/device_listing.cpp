#include <fmt/format.h>

#include <algorithm>

#include "cli/report/listings.hpp"
#include "core/base/units.hpp"
#include "core/os/platform.hpp"
#include "harness/device/select.hpp"

namespace tapibench::report {

void add_devices(Page& page, const device::Survey& survey, const std::vector<device::Abilities>& abilities) {
  if (survey.devices.empty())
    return page.paragraph("No device: " + survey.problem.value_or("there is none") +
                          ". Only the mat lane can run.");
  const auto chosen = device::select(survey, "auto");
  page.paragraph("--device auto takes " +
                 (chosen ? fmt::format("{}: {}.", chosen->index, chosen->label()) : "none of these."));
  const auto is_gpu = [](const device::Info& device) { return device.type == device::Type::kGpu; };
  if (std::none_of(survey.devices.begin(), survey.devices.end(), is_gpu)) {
    page.paragraph(fmt::format("There is no usable GPU. If this machine has one, {}.",
                               os::platform().how_to_get_gpu_driver));
  }
  for (const device::Info& device : survey.devices) {
    constexpr size_t kLabelWidth = 8;
    const auto bytes = [](uint64_t count) { return format_bytes(static_cast<double>(count)); };
    page.heading(fmt::format("{}: {}", device.index, device.label()));
    if (device.problem) page.item("Unusable", *device.problem, kLabelWidth);
    page.item("Driver", fmt::format("{} {}, {}", device.platform, device.driver, device.version),
              kLabelWidth);
    page.item("Compute",
              fmt::format("{} at {} MHz, work-groups of up to {}, {}double precision",
                          counted(device.compute_units, "unit"), device.clock_mhz, device.max_work_group_size,
                          device.double_precision ? "" : "no "),
              kLabelWidth);
    page.item("Memory",
              fmt::format("{} {}, {} in one buffer, {} local", bytes(device.memory_bytes),
                          device.unified_memory ? "shared with the host" : "of its own",
                          bytes(device.max_allocation_bytes), bytes(device.local_memory_bytes)),
              kLabelWidth);
    page.item("Lanes", join(abilities[device.index].lanes, ", "), kLabelWidth);
    for (const auto& [name, problem] : abilities[device.index].missing_lanes)
      page.item("Not", name + ": " + problem, kLabelWidth);
  }
}

}  // namespace tapibench::report
