#include "core/os/system.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <vector>

#include "core/os/windows/win32.hpp"
// They need windows.h first.
#include <psapi.h>
#include <winternl.h>

namespace tapibench::os {
namespace {

// GetVersionEx answers with what the program's manifest claims.
std::string system_name() {
  OSVERSIONINFOW version{sizeof version};
  from_ntdll<LONG NTAPI(OSVERSIONINFOW*)>("RtlGetVersion")(&version);
  const auto wine = from_ntdll<const char*()>("wine_get_version");
  return "Windows " + std::to_string(version.dwMajorVersion) + "." + std::to_string(version.dwMinorVersion) +
         "." + std::to_string(version.dwBuildNumber) +
         (wine != nullptr ? " (Wine " + std::string(wine()) + ")" : "");
}

std::optional<std::string> cpu_name() {
  std::array<wchar_t, 256> name{};
  DWORD bytes = sizeof name;
  if (::RegGetValueW(HKEY_LOCAL_MACHINE, LR"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)",
                     L"ProcessorNameString", RRF_RT_REG_SZ, nullptr, name.data(), &bytes) != ERROR_SUCCESS)
    return std::nullopt;
  return narrow(name.data());
}

std::optional<PROCESS_MEMORY_COUNTERS> own_memory() {
  PROCESS_MEMORY_COUNTERS counters{};
  return ::GetProcessMemoryInfo(::GetCurrentProcess(), &counters, sizeof counters) != FALSE
             ? std::optional(counters)
             : std::nullopt;
}

/// SYSTEM_THREAD_INFORMATION, whose members MinGW and Microsoft name differently.
struct ThreadEntry {
  std::array<LARGE_INTEGER, 3> times;
  ULONG wait_time;
  std::array<void*, 3> start_and_ids;
  std::array<ULONG, 3> priorities_and_switches;
  ULONG state;
  ULONG wait_reason;

  bool wants_a_core() const {
    return (state >= 1 && state <= 3) || state == 7;
  }  // Ready, running, next, deferred.
};

}  // namespace

Machine machine() {
  SYSTEM_INFO system{};
  ::GetNativeSystemInfo(&system);
  // Named as Linux does.
  const char* const architecture = system.wProcessorArchitecture == PROCESSOR_ARCHITECTURE_AMD64   ? "x86_64"
                                   : system.wProcessorArchitecture == PROCESSOR_ARCHITECTURE_ARM64 ? "aarch64"
                                                                                                   : "i686";
  const std::string name = text_from([](wchar_t* text, DWORD room) {
    return ::GetComputerNameExW(ComputerNameDnsHostname, text, &room) != FALSE ? room : 0;
  });
  return {name, system_name(), architecture, cpu_name()};
}

Memory memory() {
  MEMORYSTATUSEX status{sizeof status};
  if (::GlobalMemoryStatusEx(&status) == FALSE) return {};
  return {status.ullTotalPhys, std::min(status.ullAvailPhys, status.ullAvailPageFile)};
}

int usable_cores() {
  DWORD_PTR allowed = 0;
  DWORD_PTR present = 0;
  ::GetProcessAffinityMask(::GetCurrentProcess(), &allowed, &present);
  // A mask covers only one group of 64.
  return static_cast<int>(allowed != present ? std::bitset<64>(allowed).count()
                                             : ::GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
}

uint64_t largest_cpu_cache() {
  DWORD bytes = 0;
  ::GetLogicalProcessorInformation(nullptr, &bytes);
  std::vector<SYSTEM_LOGICAL_PROCESSOR_INFORMATION> parts(bytes /
                                                          sizeof(SYSTEM_LOGICAL_PROCESSOR_INFORMATION));
  ::GetLogicalProcessorInformation(parts.data(), &bytes);
  uint64_t largest = 0;
  for (const auto& part : parts) {
    if (part.Relationship == RelationCache) largest = std::max<uint64_t>(largest, part.Cache.Size);
  }
  return largest;
}

std::optional<uint64_t> peak_resident_bytes() {
  const auto counters = own_memory();
  return counters ? std::optional<uint64_t>(counters->PeakWorkingSetSize) : std::nullopt;
}

std::optional<uint64_t> private_bytes() {
  const auto counters = own_memory();
  return counters ? std::optional<uint64_t>(counters->PagefileUsage) : std::nullopt;
}

int running_threads() {
  static const auto query =
      from_ntdll<LONG NTAPI(SYSTEM_INFORMATION_CLASS, void*, ULONG, ULONG*)>("NtQuerySystemInformation");
  ULONG bytes = 0;
  query(SystemProcessInformation, nullptr, 0, &bytes);
  std::vector<char> listing(size_t{bytes} * 2);  // Threads may start meanwhile.
  if (query(SystemProcessInformation, listing.data(), bytes * 2, nullptr) < 0) return 0;
  for (const char* at = listing.data();;) {
    const auto* process = reinterpret_cast<const SYSTEM_PROCESS_INFORMATION*>(at);
    const auto* threads = reinterpret_cast<const ThreadEntry*>(process + 1);
    if (reinterpret_cast<uintptr_t>(process->UniqueProcessId) == ::GetCurrentProcessId())
      return static_cast<int>(std::count_if(threads, threads + process->NumberOfThreads,
                                            [](const ThreadEntry& thread) { return thread.wants_a_core(); }));
    if (process->NextEntryOffset == 0) return 0;
    at += process->NextEntryOffset;
  }
}

}  // namespace tapibench::os
