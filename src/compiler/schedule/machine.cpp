#include "compiler/schedule/machine.hpp"

#include <algorithm>
#include <cmath>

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
  return has_local_memory && !is_cpu && register_bytes >= kRegistersOfUnrolledBlock * kRegisterBytes;
}

void Machine::take_floor(double measured_launch_microseconds, double measured_bytes_per_microsecond) {
  constexpr double kFarOff = 6;
  const auto take = [](double& assumed, double measured) {
    if (measured > 0 && std::max(measured / assumed, assumed / measured) > kFarOff)
      assumed = std::exp2(std::round(std::log2(measured)));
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
  machine.is_cpu = device.is_cpu;
  machine.has_local_memory = device.has_local_memory;
  machine.has_fma = device.has_fma;
  if (device.is_cpu) {
    machine.vector_bytes = std::clamp(device.vector_bytes, kRegisterBytes, kWidestVectorBytes);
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
    constexpr size_t kSmallLocalBytes = 16384;
    std::map<std::string, Machine> made;
    made["generic"] = {};
    // Panfrost reports no fma, and Arm's own driver does.
    made["mali"] = {};
    // Alder Lake-N: 24 execution units, each with 256 bytes of registers for each of 16 work-items.
    made["intel"] = machine_of({24, kMostItemsInGroup, kMostLocalBytes, false, true, 0, 0, true, true});
    // GC7000L, as one user has measured it.
    Machine& vivante = made["vivante"];
    vivante.compute_units = 1;
    vivante.launch_microseconds = 206;
    vivante.bytes_per_microsecond = 5e3;
    // Four cores with AVX2.
    made["cpu"] = machine_of({4, kMostItemsInGroup, kSmallLocalBytes, true, false, 0, 32, true, true});
    // A card of 80 multiprocessors.
    made["nvidia"] = machine_of({80, kMostItemsInGroup, kMostLocalBytes, false, true, 65536, 0, true, false});
    return made;
  }();
  return known;
}

}  // namespace tapibench::compiler
