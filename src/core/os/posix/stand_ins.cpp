#include "core/os/stand_ins.hpp"

// Each stand-in is 16 bytes of code, which loads its number and jumps to `enter`. That saves the registers
// which may hold arguments as an OpaqueCall, calls the handler, and loads the registers which may hold a
// result. `tapibench_pass_on` does the reverse, on a copy of the caller's stack arguments. Its frame is 272
// bytes: 256 for that copy, and 16 that hold the OpaqueCall's address.

#if defined(__x86_64__) && defined(__LP64__)

// An OpaqueCall: rdi, rsi, rdx, rcx, r8, r9 and rax; at 56 the stack arguments' address; from 64 xmm0 to
// xmm7.
asm(R"(
  .macro each_argument scalar, vector, base
  \scalar %rdi, 0(\base)
  \scalar %rsi, 8(\base)
  \scalar %rdx, 16(\base)
  \scalar %rcx, 24(\base)
  \scalar %r8, 32(\base)
  \scalar %r9, 40(\base)
  \scalar %rax, 48(\base)
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  \vector %xmm\n, (64+16*\n)(\base)
  .endr
  .endm
  .macro load_scalar register, place
  movq \place, \register
  .endm
  .macro load_vector register, place
  movups \place, \register
  .endm
  .macro open_frame
  .cfi_startproc
  pushq %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  movq %rsp, %rbp
  .cfi_def_cfa_register %rbp
  .endm
  .macro close_frame
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .endm

  .pushsection .text
  .balign 16
  .globl tapibench_stand_ins
  .hidden tapibench_stand_ins
tapibench_stand_ins:
  .cfi_startproc
  .set .Lnumber, 0
  .rept 8192
  .balign 16
  endbr64
  movl $.Lnumber, %r11d
  jmp .Lenter
  .set .Lnumber, .Lnumber + 1
  .endr
  .cfi_endproc

.Lenter:
  open_frame
  subq $192, %rsp
  each_argument movq, movups, %rsp
  leaq 16(%rbp), %rax
  movq %rax, 56(%rsp)
  movl %r11d, %edi
  movq %rsp, %rsi
  call *tapibench_stand_in_handler(%rip)
  each_argument load_scalar, load_vector, %rsp
  close_frame

  .globl tapibench_pass_on
  .hidden tapibench_pass_on
tapibench_pass_on:
  open_frame
  subq $272, %rsp
  movq %rdi, -8(%rbp)
  movq %rdi, %r10
  movq %rsi, %r11
  movq 56(%r10), %rsi
  movq %rsp, %rdi
  movl $32, %ecx
  rep movsq
  each_argument load_scalar, load_vector, %r10
  call *%r11
  movq -8(%rbp), %r10
  each_argument movq, movups, %r10
  close_frame
  .popsection
)");

#elif defined(__aarch64__) && defined(__LP64__)

// An OpaqueCall: x0 to x8; at 72 the stack arguments' address; from 80 q0 to q7.
asm(R"(
  .macro each_argument pair, one, base
  \pair x0, x1, [\base, 0]
  \pair x2, x3, [\base, 16]
  \pair x4, x5, [\base, 32]
  \pair x6, x7, [\base, 48]
  \one x8, [\base, 64]
  \pair q0, q1, [\base, 80]
  \pair q2, q3, [\base, 112]
  \pair q4, q5, [\base, 144]
  \pair q6, q7, [\base, 176]
  .endm
  .macro open_frame
  .cfi_startproc
  stp x29, x30, [sp, -16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  .cfi_def_cfa_register x29
  .endm
  .macro close_frame
  mov sp, x29
  ldp x29, x30, [sp], 16
  .cfi_def_cfa sp, 0
  .cfi_restore x29
  .cfi_restore x30
  ret
  .cfi_endproc
  .endm

  .pushsection .text
  .balign 16
  .globl tapibench_stand_ins
  .hidden tapibench_stand_ins
tapibench_stand_ins:
  .cfi_startproc
  .set .Lnumber, 0
  .rept 8192
  .balign 16
  hint 34  // bti c
  mov x16, .Lnumber
  b .Lenter
  .set .Lnumber, .Lnumber + 1
  .endr
  .cfi_endproc

.Lenter:
  open_frame
  sub sp, sp, 208
  each_argument stp, str, sp
  add x9, x29, 16
  str x9, [sp, 72]
  mov x0, x16
  mov x1, sp
  adrp x9, tapibench_stand_in_handler
  ldr x9, [x9, :lo12:tapibench_stand_in_handler]
  blr x9
  each_argument ldp, ldr, sp
  close_frame

  .globl tapibench_pass_on
  .hidden tapibench_pass_on
tapibench_pass_on:
  open_frame
  sub sp, sp, 272
  str x0, [x29, -8]
  mov x9, x0
  mov x16, x1
  ldr x10, [x9, 72]
  .irp offset, 0, 32, 64, 96, 128, 160, 192, 224
  ldp q0, q1, [x10, \offset]
  stp q0, q1, [sp, \offset]
  .endr
  each_argument ldp, ldr, x9
  blr x16
  ldr x9, [x29, -8]
  each_argument stp, str, x9
  close_frame
  .popsection
)");

#else
#define TAPIBENCH_NO_STAND_INS
#endif

namespace tapibench::os {

#ifdef TAPIBENCH_NO_STAND_INS

void handle_stand_ins(StandInHandler /*handler*/) {}
void* stand_in(size_t /*number*/) { return nullptr; }
void pass_on(OpaqueCall& /*call*/, void* /*function*/) {}

#else

#pragma GCC visibility push(hidden)
extern "C" {
__attribute__((used)) StandInHandler tapibench_stand_in_handler = nullptr;
extern char tapibench_stand_ins[];
void tapibench_pass_on(OpaqueCall* call, void* function);
}
#pragma GCC visibility pop

void handle_stand_ins(StandInHandler handler) { tapibench_stand_in_handler = handler; }

void* stand_in(size_t number) {
  constexpr size_t kBytesOfEach = 16;
  static_assert(kMostStandIns == 8192, "the assembly has this count too");
  return number < kMostStandIns ? tapibench_stand_ins + kBytesOfEach * number : nullptr;
}

void pass_on(OpaqueCall& call, void* function) { tapibench_pass_on(&call, function); }

#endif

}  // namespace tapibench::os
