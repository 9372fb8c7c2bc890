// The platform of a Zynq-7000, whose addresses are physical and whose HP ports see no cache.
// It is right with the caches on, as a Vitis application has them, or off, as start.S leaves them.
#include "platform.h"

#define LINE_BYTES 32u
#define L2_CONTROL 0xF8F02100u
#define L2_SYNC 0xF8F02730u
#define L2_INVALIDATE 0xF8F02770u
#define L2_CLEAN 0xF8F027B0u

#define FOR_EACH_LINE(line, buffer, bytes) \
  for (uint32_t line = (uintptr_t)(buffer), end = line + (bytes); line < end; line += LINE_BYTES)

static void barrier(void) { __asm__ volatile("dsb" ::: "memory"); }

uint32_t register_read(uint32_t address) { return *(volatile uint32_t *)(uintptr_t)address; }

// The barrier keeps a later read of another block from overtaking the write.
void register_write(uint32_t address, uint32_t value) {
  *(volatile uint32_t *)(uintptr_t)address = value;
  barrier();
}

static void maintain_l2(uint32_t operation, const void *buffer, uint32_t bytes) {
  barrier();
  if (!(register_read(L2_CONTROL) & 1)) return;
  FOR_EACH_LINE(line, buffer, bytes) register_write(operation, line);
  register_write(L2_SYNC, 0);
}

uint32_t memory_give(const void *buffer, uint32_t bytes) {
  barrier();
  FOR_EACH_LINE(line, buffer, bytes) __asm__ volatile("mcr p15, 0, %0, c7, c10, 1" ::"r"(line));
  maintain_l2(L2_CLEAN, buffer, bytes);
  return (uintptr_t)buffer;
}

// The outer cache goes first, or the inner could fill again from its stale lines.
void memory_take(void *buffer, uint32_t bytes) {
  maintain_l2(L2_INVALIDATE, buffer, bytes);
  FOR_EACH_LINE(line, buffer, bytes) __asm__ volatile("mcr p15, 0, %0, c7, c6, 1" ::"r"(line));
  barrier();
}
