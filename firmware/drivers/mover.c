#include "mover.h"

#include "board_registers.h"
#include "control.h"
#include "registers.h"

#define SHELL(name) ADDRESS(SHELL_BASE, board_registers_t, name)

static const control_port_t PORT = {
    .control = SHELL(control),
    .status = SHELL(status),
    .cancel = BOARD_REGISTERS__CONTROL__CANCEL_bm,
    .busy = BOARD_REGISTERS__STATUS__BUSY_bm,
    .succeeded = 0,
    .cancel_cycles = BOARD_REGISTERS__CANCEL_CYCLES,
};

status_t mover_cancel(void) { return control_cancel(&PORT); }

status_t mover_run(const model_t *model, uint32_t frame_beats, uint32_t frames,
                   const addresses_t *addresses, uint64_t cycles) {
  register_write(SHELL(frames), frames);
  register_write(SHELL(frame_beats), frame_beats);
  register_write(SHELL(input_address), addresses->inputs);
  register_write(SHELL(input_bytes), frames * model->inputs.record_bytes);
  register_write(SHELL(result_address), addresses->outputs);
  register_write(SHELL(result_bytes), frames * model->outputs.record_bytes);
  return control_run(&PORT, BOARD_REGISTERS__CONTROL__START_bm, cycles);
}
