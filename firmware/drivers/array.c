#include "array.h"

#include "array_registers.h"
#include "control.h"
#include "registers.h"

#define ARRAY(name) ADDRESS(ENGINE_BASE, array_registers_t, name)
// Longer than the hardware's own watchdog, whose fault says more than a timeout does.
#define SPARE_CYCLES (2 * ARRAY_REGISTERS__WATCHDOG_CYCLES)

static const control_port_t PORT = {
    .control = ARRAY(control),
    .status = ARRAY(status),
    .cancel = ARRAY_REGISTERS__CONTROL__SOFT_RESET_bm,
    .busy = ARRAY_REGISTERS__STATUS__BUSY_bm,
    .succeeded = ARRAY_REGISTERS__STATUS__DONE_bm,
    .cancel_cycles = SPARE_CYCLES,
};

void array_reset_state(array_t *array) {
  const array_program_t *program = array->program;
  for (uint32_t index = 0; index < program->constant_count; index++) {
    const array_constant_t *constant = &program->constants[index];
    for (uint32_t at = 0; at < constant->bytes; at++) {
      program->work[constant->offset + at] = constant->data[at];
    }
  }
  array->work_address = memory_give(program->work, program->work_bytes);
}

status_t array_open(array_t *array, const array_program_t *program) {
  if (register_read(ARRAY(identity)) != IDENTITY(ARRAY_REGISTERS)) return STATUS_OTHER_ENGINE;
  if (register_read(ARRAY(geometry)) != program->geometry ||
      register_read(ARRAY(depths)) != program->depths ||
      (program->features & ~register_read(ARRAY(features)))) {
    return STATUS_OTHER_PARAMETERS;
  }
  if (control_cancel(&PORT) != STATUS_OK) return STATUS_TIMEOUT;
  array->program = program;
  array->code_address = memory_give(program->code, program->code_bytes);
  array_reset_state(array);
  array->has_run = false;
  return STATUS_OK;
}

static void describe(const array_t *array, uint32_t samples, const addresses_t *addresses) {
  const array_program_t *program = array->program;
  register_write(ARRAY(program_address), array->code_address);
  register_write(ARRAY(program_words), program->code_words);
  register_write(ARRAY(work_address), array->work_address);
  register_write(ARRAY(samples), samples);
  register_write(ARRAY(input_address), addresses->inputs);
  register_write(ARRAY(input_stride), program->model->inputs.record_bytes);
  register_write(ARRAY(output_address), addresses->outputs);
  register_write(ARRAY(output_stride), program->model->outputs.record_bytes);
}

status_t array_run(array_t *array, const int32_t *inputs, uint32_t samples, int32_t *outputs) {
  const array_program_t *program = array->program;
  addresses_t addresses;
  status_t status = model_give(program->model, inputs, samples, &addresses);
  if (status != STATUS_OK) return status;
  bool same = array->has_run && register_read(ARRAY(program_address)) == array->code_address;
  uint32_t start =
      ARRAY_REGISTERS__CONTROL__START_bm | (same ? ARRAY_REGISTERS__CONTROL__SAME_PROGRAM_bm : 0);
  uint64_t expected = (uint64_t)program->cycles * samples;
  describe(array, samples, &addresses);
  array->has_run = true;
  status = control_run(&PORT, start, ARRAY_REGISTERS__TIMEOUT_FACTOR * expected + SPARE_CYCLES);
  if (status != STATUS_OK) return status;
  register_write(ARRAY(control), ARRAY_REGISTERS__CONTROL__ACKNOWLEDGE_bm);
  array->cycles =
      (uint64_t)register_read(ARRAY(cycles_high)) << 32 | register_read(ARRAY(cycles_low));
  model_take(program->model, samples, outputs);
  return STATUS_OK;
}
