#include "mailbox.h"

#include "control.h"
#include "gpio_registers.h"
#include "mlp_registers.h"
#include "registers.h"

#define WRITE_DONE ADDRESS(0x80000000u, gpio_registers_t, channel[1].data)
#define OUTCOME ADDRESS(0x80010000u, gpio_registers_t, channel[0].data)
#define OUTBOX 0x80020000u
#define INBOX 0x80021000u
#define NODE(name) ADDRESS(0x80030000u, mlp_registers_t, name)
#define BOX_WORDS 1024u

#ifndef PEER_CYCLES
#define PEER_CYCLES 3000000000u  // 30 s, in which a person can start the other boards
#endif

enum { LANDED = 1 };  // bit 1 is a failure

static const control_port_t PORT = {
    .control = NODE(control),
    .status = NODE(status),
    .cancel = MLP_REGISTERS__CONTROL__CANCEL_bm,
    .busy = MLP_REGISTERS__STATUS__BUSY_bm,
    .succeeded = MLP_REGISTERS__STATUS__DONE_bm,
    .cancel_cycles = PEER_CYCLES,
};

static bool connects(uint32_t link_status) {
  uint32_t connected = MLP_REGISTERS__LINK__STATUS__CONNECTED_bm;
  return register_wait(link_status, connected, connected, PEER_CYCLES);
}

status_t mailbox_open(uint32_t rank, uint32_t boards) {
  if (register_read(NODE(identity)) != IDENTITY(MLP_REGISTERS)) return STATUS_OTHER_ENGINE;
  // Only a busy node is cancelled, since that also empties its links.
  bool busy = register_read(PORT.status) & PORT.busy;
  if (busy && control_cancel(&PORT) != STATUS_OK) return STATUS_TIMEOUT;
  register_write(NODE(timeout), PEER_CYCLES);
  // Two boards share one cable, from the first's right port to the second's left.
  bool only_left = boards == 2 && rank == 1, only_right = boards == 2 && rank == 0;
  register_write(NODE(ring), (only_left ? MLP_REGISTERS__RING__MAIL_TO_LEFT_bm : 0) |
                                 (only_right ? MLP_REGISTERS__RING__MAIL_FROM_RIGHT_bm : 0));
  bool up = boards == 1 || ((only_right || connects(NODE(link[0].status))) &&
                            (only_left || connects(NODE(link[1].status))));
  return up ? STATUS_OK : STATUS_NO_PEER;
}

// Sends the outbox, and waits for the peer's words. The node itself reports a peer that is late.
static bool exchange(void) {
  register_write(WRITE_DONE, 1);
  register_write(WRITE_DONE, 0);
  for (uint32_t polls = 0; polls < PEER_CYCLES; polls++) {
    uint32_t outcome = register_read(OUTCOME);
    if (outcome) return outcome == LANDED;
  }
  return false;
}

status_t mailbox_add_up(int32_t *words, uint32_t count, uint32_t boards) {
  for (uint32_t first = 0; boards > 1 && first < count; first += BOX_WORDS) {
    int32_t *sums = words + first;
    uint32_t size = count - first < BOX_WORDS ? count - first : BOX_WORDS;
    register_write(NODE(mail_words), size);
    for (uint32_t at = 0; at < size; at++) register_write(OUTBOX + 4 * at, (uint32_t)sums[at]);
    for (uint32_t hop = 1; hop < boards; hop++) {
      if (!exchange()) return STATUS_NO_PEER;
      for (uint32_t at = 0; at < size; at++) {
        uint32_t word = register_read(INBOX + 4 * at);
        sums[at] += (int32_t)word;
        if (hop + 1 < boards) register_write(OUTBOX + 4 * at, word);
      }
    }
  }
  return STATUS_OK;
}
