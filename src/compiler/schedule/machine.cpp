#include "compiler/schedule/machine.hpp"

#include <algorithm>
#include <functional>

namespace tapibench::compiler {

namespace {

constexpr int kRegisterBytes = 4;
constexpr size_t kMostItemsInGroup = 256;
/// Drivers keep a little local memory for themselves.
constexpr size_t kReservedLocalBytes = 256;
constexpr size_t kMostLocalBytes = 49152;
/// Larger tiles only fall out of a CPU's cache.
constexpr size_t kMostLocalBytesOfCpu = 32768;
/// AVX-512 and NEON have 32 vector registers, and SSE and AVX2 half as many.
constexpr int kWidestVectorBytes = 64;
constexpr int kFewestVectorRegisters = 16;

// What is assumed until the floor is measured.
constexpr double kLaunchMicrosecondsOfCpu = 16;
constexpr double kLaunchMicrosecondsOfCard = 4;
constexpr double kBytesPerMicrosecondOfCore = 16e3;
constexpr double kBytesPerMicrosecondOfCardsUnit = 30e3;

}  // namespace

bool Machine::suits_tiles() const {
  constexpr int kRegistersOfUnrolledBlock = 128;
  return is_cuda ||
         (has_local_memory && !is_cpu && register_bytes >= kRegistersOfUnrolledBlock * kRegisterBytes);
}

void Machine::take_floor(double measured_launch_microseconds, double measured_bytes_per_microsecond) {
  // A launch that is waited for takes a few times as long as one among others, which is what the model
  // counts.
  constexpr double kFarOff = 4;
  const auto take = [](double& assumed, double measured) {
    if (measured > 0 && std::max(measured / assumed, assumed / measured) > kFarOff) assumed = measured;
  };
  take(launch_microseconds, measured_launch_microseconds);
  take(bytes_per_microsecond, measured_bytes_per_microsecond);
}

Machine machine_of(const Reported& device) {
  Machine machine;
  machine.compute_units = std::max(device.compute_units, 1);
  machine.group_size = static_cast<int>(std::min(device.group_size, kMostItemsInGroup));
  const size_t local_bytes =
      std::min(device.local_bytes, device.is_cpu ? kMostLocalBytesOfCpu : kMostLocalBytes);
  machine.local_bytes = static_cast<int>(local_bytes - std::min(local_bytes, kReservedLocalBytes));
  // Mesa's llvmpipe reports no vectors and vectorises across work-items, so such a CPU is scheduled as a GPU.
  // It also stops a work-item after 65535 loop turns, so one work-item must not do a whole group's work.
  machine.is_cpu = device.is_cpu && device.vector_bytes > static_cast<int>(sizeof(float));
  machine.is_cuda = device.is_cuda;
  machine.has_local_memory = device.has_local_memory;
  machine.has_fma = device.has_fma;
  if (machine.is_cpu) {
    machine.vector_bytes = std::min(device.vector_bytes, kWidestVectorBytes);
    machine.register_bytes =
        machine.vector_bytes * kFewestVectorRegisters * (machine.vector_bytes == kWidestVectorBytes ? 2 : 1);
    machine.launch_microseconds = kLaunchMicrosecondsOfCpu;
    machine.bytes_per_microsecond = kBytesPerMicrosecondOfCore * machine.compute_units;
    return machine;
  }
  if (device.group_registers > 0)
    machine.register_bytes = device.group_registers / machine.group_size * kRegisterBytes;
  if (!device.shares_memory) {
    machine.launch_microseconds = kLaunchMicrosecondsOfCard;
    machine.bytes_per_microsecond = kBytesPerMicrosecondOfCardsUnit * machine.compute_units;
  }
  return machine;
}

const std::map<std::string, Machine>& targets() {
  static const std::map<std::string, Machine> known = [] {
    const auto family = [](int compute_units, const std::function<void(Reported&)>& describe) {
      Reported device{compute_units, kMostItemsInGroup, kMostLocalBytes};
      device.has_fma = true;
      describe(device);
      return machine_of(device);
    };
    std::map<std::string, Machine> made;
    made["generic"] = {};
    made["mali"] = {};  // Arm's driver reports an fma, but Panfrost does not.
    // Alder Lake-N. Each execution unit has 256 bytes of registers for each of 16 work-items.
    made["intel"] = family(24, [](Reported& gpu) { gpu.has_local_memory = gpu.shares_memory = true; });
    // GC7000L, as one user has measured it.
    Machine& vivante = made["vivante"];
    vivante.compute_units = 1;
    vivante.launch_microseconds = 206;
    vivante.bytes_per_microsecond = 5e3;
    made["cpu"] = family(4, [](Reported& cpu) {
      cpu.is_cpu = true;
      cpu.vector_bytes = 32;  // AVX2.
    });
    made["nvidia"] = family(80, [](Reported& card) {
      card.has_local_memory = true;
      card.group_registers = 65536;
    });
    // A Jetson Orin NX.
    made["cuda"] = family(8, [](Reported& jetson) {
      jetson.has_local_memory = jetson.shares_memory = jetson.is_cuda = true;
      jetson.group_registers = 65536;
    });
    return made;
  }();
  return known;
}

}  // namespace tapibench::compiler
