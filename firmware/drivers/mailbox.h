// Words go round a ring of MLP nodes through each one's GPIOs and BRAM mailbox.
#ifndef MAILBOX_H
#define MAILBOX_H

#include <stdint.h>

#include "status.h"

// Takes this board's place in the ring, and waits for the peers.
status_t mailbox_open(uint32_t rank, uint32_t boards);
// Every board calls it with as many words, and each then holds their sums over all the boards.
status_t mailbox_add_up(int32_t *words, uint32_t count, uint32_t boards);

#endif
