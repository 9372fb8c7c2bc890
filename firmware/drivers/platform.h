// All that the firmware asks of its processor. zynq/platform.c gives it for a Zynq-7000.
#ifndef PLATFORM_H
#define PLATFORM_H

#include <stdint.h>

uint32_t register_read(uint32_t address);
void register_write(uint32_t address, uint32_t value);

// Hands a DMA_BUFFER to the hardware, and gives the address at which the hardware finds it.
uint32_t memory_give(const void *buffer, uint32_t bytes);
// Takes a buffer back, with what the hardware wrote.
void memory_take(void *buffer, uint32_t bytes);

// It shares no cache line with anything else.
#define DMA_BUFFER(name, bytes) \
  uint8_t name[((bytes) + 63) / 64 * 64] __attribute__((aligned(4096)))

#ifndef ENGINE_BASE
#define ENGINE_BASE 0x43C00000u
#endif
#ifndef UART_BASE
#define UART_BASE (ENGINE_BASE + 0x1000u)
#endif
#define SHELL_BASE (ENGINE_BASE + 0x2000u)

#endif
