/* Everything lies in the upper half of a Pynq-Z2's DDR. There is no heap. */
ENTRY(_start)
MEMORY { ddr (rwx) : ORIGIN = 0x10000000, LENGTH = 256M }
SECTIONS {
  .text : { *(.text.start) *(.text*) } > ddr
  .rodata : ALIGN(4096) { *(.rodata*) } > ddr
  .data : ALIGN(4096) { *(.data*) } > ddr
  .bss (NOLOAD) : ALIGN(4096) {
    bss_start = .;
    *(.bss*) *(COMMON)
    . = ALIGN(8);
    bss_end = .;
    . += 16K;
    stack_top = .;
  } > ddr
  /DISCARD/ : { *(.ARM.exidx*) }
}
