# Builds firmware.elf for a Cortex-A9, in the firmware folder of a bundle.
#
#   make                        with arm-none-eabi-gcc
#   make COMPILER=zig           with the one from `pip install ziglang`
#   make DEFINES=-DBATCH=64

COMPILER ?= gcc
PYTHON ?= python3
gcc := arm-none-eabi-gcc -mcpu=cortex-a9 -mfpu=vfpv3 -mfloat-abi=hard
zig := "$(PYTHON)" -m ziglang cc -target arm-freestanding-eabihf -mcpu=cortex_a9+vfp3-neon

# With the MMU off, an unaligned access faults.
FLAGS := -std=c99 -O2 -Wall -Wextra -Wpedantic -Werror -ffreestanding -mno-unaligned-access
SOURCES := $(wildcard *.c programs/*.c drivers/*.c) zynq/platform.c zynq/start.S

.PHONY: firmware.elf
firmware.elf:
	$($(COMPILER)) $(FLAGS) $(DEFINES) -Iinclude -Idrivers -nostdlib -T zynq/link.ld $(SOURCES) -o $@
