#pragma once

#include <cstddef>

// Stands in for functions whose signatures are unknown, on x86-64 and AArch64. Any call passes through whole,
// exceptions too, if no more than 256 bytes of its arguments are on the stack.
namespace tapibench::os {

/// The registers of a call that has reached a stand-in.
struct OpaqueCall;

/// It must make the call, by `pass_on`.
using StandInHandler = void (*)(size_t stand_in, OpaqueCall& call);
/// Before any stand-in is called.
void handle_stand_ins(StandInHandler handler);
/// The address of the stand-in with this number; null if there are not so many, or none on this processor.
void* stand_in(size_t number);
/// Calls `function` with the call's arguments, and leaves its result for the caller.
void pass_on(OpaqueCall& call, void* function);

constexpr size_t kMostStandIns = 8192;

}  // namespace tapibench::os
