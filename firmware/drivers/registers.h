// Addresses and fields by the names that the generated headers give them.
#ifndef REGISTERS_H
#define REGISTERS_H

#include <stdbool.h>
#include <stddef.h>

#include "platform.h"

#define ADDRESS(base, map, name) ((base) + (uint32_t)offsetof(map, name))
#define FIELD(word, field) (((word) & field##_bm) >> field##_bp)
#define IDENTITY(map) \
  ((uint32_t)map##__IDENTITY__MAGIC_reset << map##__IDENTITY__MAGIC_bp | \
   map##__IDENTITY__VERSION_reset)

// Whether the masked bits came to equal `wanted`. It gives up no sooner than after `cycles`,
// because no read is quicker than four.
static inline bool register_wait(uint32_t address, uint32_t mask, uint32_t wanted,
                                 uint64_t cycles) {
  for (uint64_t waited = 0; waited <= cycles; waited += 4) {
    if ((register_read(address) & mask) == wanted) return true;
  }
  return false;
}

#endif
