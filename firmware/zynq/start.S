// From a loader that has set up the DDR, to `main`. Its result is in r0 when the core sleeps.
  .arm
  .section .text.start, "ax"
  .global _start, halt
_start:
  ldr sp, =stack_top
  mov r0, #0xF << 20  // give access to the floating-point unit, then enable it
  mcr p15, 0, r0, c1, c0, 2
  isb
  mov r0, #1 << 30
  vmsr fpexc, r0

  ldr r0, =bss_start
  ldr r1, =bss_end
  mov r2, #0
1:
  cmp r0, r1
  strlo r2, [r0], #4
  blo 1b

  bl main
halt:
  wfi
  b halt
