// Starting, awaiting and cancelling the work of an engine or of the stream mover.
#ifndef CONTROL_H
#define CONTROL_H

#include <stdint.h>

#include "status.h"

typedef struct {
  uint32_t control, status;  // the addresses of those registers
  uint32_t cancel;           // the command that stops the work
  uint32_t busy;             // the status bit that is set while it works
  uint32_t succeeded;        // the whole status after work that ended without an error
  uint32_t cancel_cycles;    // how long its memory accesses may take to end
} control_port_t;

// Stops whatever runs, and waits until its memory accesses have ended.
status_t control_cancel(const control_port_t *port);
// Writes `command`, and waits at least `cycles` for the work to end. After a timeout or a fault it
// cancels, so that the hardware writes to no buffer once this has returned.
status_t control_run(const control_port_t *port, uint32_t command, uint64_t cycles);

#endif
