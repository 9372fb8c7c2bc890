#include "mover.h"

#include "board_registers.h"
#include "registers.h"

#define SHELL(name) ADDRESS(SHELL_BASE, board_registers_t, name)
#define BUSY BOARD_REGISTERS__STATUS__BUSY_bm
#define CANCEL_CYCLES 1000000u

status_t mover_cancel(void) {
  register_write(SHELL(control), BOARD_REGISTERS__CONTROL__CANCEL_bm);
  return register_wait(SHELL(status), BUSY, 0, CANCEL_CYCLES) ? STATUS_OK : STATUS_TIMEOUT;
}

status_t mover_run(const model_t *model, uint32_t frame_beats, uint32_t frames,
                   const addresses_t *addresses, uint64_t cycles) {
  register_write(SHELL(frames), frames);
  register_write(SHELL(frame_beats), frame_beats);
  register_write(SHELL(input_address), addresses->inputs);
  register_write(SHELL(input_bytes), frames * model->inputs.record_bytes);
  register_write(SHELL(result_address), addresses->outputs);
  register_write(SHELL(result_bytes), frames * model->outputs.record_bytes);
  register_write(SHELL(control), BOARD_REGISTERS__CONTROL__START_bm);
  if (!register_wait(SHELL(status), BUSY, 0, cycles)) {
    mover_cancel();
    return STATUS_TIMEOUT;
  }
  return register_read(SHELL(status)) ? STATUS_FAULT : STATUS_OK;
}
