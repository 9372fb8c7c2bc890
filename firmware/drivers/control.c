#include "control.h"

#include "registers.h"

status_t control_cancel(const control_port_t *port) {
  register_write(port->control, port->cancel);
  bool idle = register_wait(port->status, port->busy, 0, port->cancel_cycles);
  return idle ? STATUS_OK : STATUS_TIMEOUT;
}

status_t control_run(const control_port_t *port, uint32_t command, uint64_t cycles) {
  register_write(port->control, command);
  bool ended = register_wait(port->status, port->busy, 0, cycles);
  if (ended && register_read(port->status) == port->succeeded) return STATUS_OK;
  control_cancel(port);
  return ended ? STATUS_FAULT : STATUS_TIMEOUT;
}
