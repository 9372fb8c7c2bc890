#include "array.h"

#include "array_registers.h"
#include "registers.h"

#define ARRAY(name) ADDRESS(ENGINE_BASE, array_registers_t, name)
#define BUSY ARRAY_REGISTERS__STATUS__BUSY_bm
#define PATIENCE 20u             // times the estimate, for a slow memory
#define STALL_CYCLES (1u << 17)  // more than the hardware's own watchdog waits

static bool reset(void) {
  register_write(ARRAY(control), ARRAY_REGISTERS__CONTROL__SOFT_RESET_bm);
  return register_wait(ARRAY(status), BUSY, 0, STALL_CYCLES);
}

status_t array_open(array_t *array, const array_program_t *program) {
  if (register_read(ARRAY(identity)) != IDENTITY(ARRAY_REGISTERS)) return STATUS_OTHER_ENGINE;
  if (register_read(ARRAY(geometry)) != program->geometry ||
      register_read(ARRAY(depths)) != program->depths) {
    return STATUS_OTHER_PARAMETERS;
  }
  if (!reset()) return STATUS_TIMEOUT;
  for (uint32_t index = 0; index < program->constant_count; index++) {
    const array_constant_t *constant = &program->constants[index];
    for (uint32_t at = 0; at < constant->bytes; at++) {
      program->work[constant->offset + at] = constant->data[at];
    }
  }
  array->program = program;
  array->code_address = memory_give(program->code, program->code_bytes);
  array->work_address = memory_give(program->work, program->work_bytes);
  array->has_run = false;
  return STATUS_OK;
}

static void start(array_t *array, uint32_t samples, const addresses_t *addresses) {
  const array_program_t *program = array->program;
  bool same = array->has_run && register_read(ARRAY(program_address)) == array->code_address;
  register_write(ARRAY(program_address), array->code_address);
  register_write(ARRAY(program_words), program->code_words);
  register_write(ARRAY(work_address), array->work_address);
  register_write(ARRAY(samples), samples);
  register_write(ARRAY(input_address), addresses->inputs);
  register_write(ARRAY(input_stride), program->model->inputs.record_bytes);
  register_write(ARRAY(output_address), addresses->outputs);
  register_write(ARRAY(output_stride), program->model->outputs.record_bytes);
  register_write(ARRAY(control), ARRAY_REGISTERS__CONTROL__START_bm |
                                     (same ? ARRAY_REGISTERS__CONTROL__SAME_PROGRAM_bm : 0));
  array->has_run = true;
}

status_t array_run(array_t *array, const int32_t *inputs, uint32_t samples, int32_t *outputs) {
  const array_program_t *program = array->program;
  addresses_t addresses;
  status_t status = model_give(program->model, inputs, samples, &addresses);
  if (status != STATUS_OK) return status;
  start(array, samples, &addresses);
  uint64_t cycles = (uint64_t)program->cycles * samples * PATIENCE + STALL_CYCLES;
  bool ended = register_wait(ARRAY(status), BUSY, 0, cycles);
  if (!ended || (register_read(ARRAY(status)) != ARRAY_REGISTERS__STATUS__DONE_bm)) {
    reset();
    return ended ? STATUS_FAULT : STATUS_TIMEOUT;
  }
  register_write(ARRAY(control), ARRAY_REGISTERS__CONTROL__ACKNOWLEDGE_bm);
  array->cycles = register_read(ARRAY(cycles_low));
  model_take(program->model, samples, outputs);
  return STATUS_OK;
}
