#include "lstm.h"

#include "control.h"
#include "lstm_registers.h"
#include "registers.h"

#define LSTM(name) ADDRESS(ENGINE_BASE, lstm_registers_t, name)
#define DONE LSTM_REGISTERS__STATUS__DONE_bm
#define SPARE_CYCLES LSTM_REGISTERS__TIMEOUT_SPARE_CYCLES

static const control_port_t PORT = {
    .control = LSTM(control),
    .status = LSTM(status),
    .cancel = LSTM_REGISTERS__CONTROL__CANCEL_bm,
    .busy = LSTM_REGISTERS__STATUS__BUSY_bm,
    .succeeded = DONE,
    .cancel_cycles = SPARE_CYCLES,
};

static status_t execute(lstm_t *lstm, uint32_t command, uint64_t expected_cycles) {
  uint64_t limit = LSTM_REGISTERS__TIMEOUT_FACTOR * expected_cycles + SPARE_CYCLES;
  status_t status = control_run(&PORT, command, limit);
  register_write(LSTM(status), DONE);
  lstm->cycles += register_read(LSTM(cycles));
  return status;
}

static status_t load(lstm_t *lstm, const lstm_image_t *image) {
  // After a reset or another driver's run, the register holds another address.
  if (lstm->resident == image && register_read(LSTM(model_address)) == lstm->resident_address) {
    return STATUS_OK;
  }
  for (uint32_t word = 0; word < 2 * image->stage_count; word++) {
    register_write(LSTM(stage) + 4 * word, image->stages[word]);
  }
  uint32_t bytes = FIELD(image->model, LSTM_REGISTERS__MODEL__BYTES);
  lstm->resident_address = memory_give(image->frame, bytes);
  register_write(LSTM(model_address), lstm->resident_address);
  register_write(LSTM(model), image->model);
  status_t status = execute(lstm, LSTM_REGISTERS__CONTROL__LOAD_bm, image->cycles);
  lstm->resident = status == STATUS_OK ? image : NULL;
  return status;
}

static void describe(const lstm_pass_t *pass, const model_t *model, uint32_t sequences,
                     const addresses_t *at) {
  uint32_t given_bytes = model->inputs.record_bytes, result_bytes = model->outputs.record_bytes;
  uint32_t samples = pass->reads_results ? at->outputs : at->inputs;
  register_write(LSTM(job), pass->job);
  register_write(LSTM(sizes), pass->sizes);
  register_write(LSTM(sequences), sequences);
  register_write(LSTM(steps), pass->steps);
  register_write(LSTM(horizon), pass->horizon);
  register_write(LSTM(samples.address), samples + pass->samples_offset);
  register_write(LSTM(samples.step_stride), pass->samples_stride);
  register_write(LSTM(samples.sequence_stride), pass->reads_results ? result_bytes : given_bytes);
  register_write(LSTM(results.address), at->outputs + pass->results_offset);
  register_write(LSTM(results.step_stride), pass->results_stride);
  register_write(LSTM(results.sequence_stride), result_bytes);
  register_write(LSTM(initial_address), at->inputs + pass->initial_offset);
  register_write(LSTM(initial_stride), given_bytes);
  register_write(LSTM(final_address), at->outputs + pass->final_offset);
}

status_t lstm_open(lstm_t *lstm, const lstm_program_t *program) {
  if (register_read(LSTM(identity)) != IDENTITY(LSTM_REGISTERS)) return STATUS_OTHER_ENGINE;
  uint32_t geometry = register_read(LSTM(geometry));
  if (FIELD(geometry, LSTM_REGISTERS__GEOMETRY__BANKS) != program->banks ||
      FIELD(geometry, LSTM_REGISTERS__GEOMETRY__WEIGHT_DEPTH) < program->weight_depth) {
    return STATUS_OTHER_PARAMETERS;
  }
  lstm->program = program;
  lstm->resident = NULL;
  return control_cancel(&PORT);
}

status_t lstm_run(lstm_t *lstm, const int32_t *inputs, uint32_t sequences, int32_t *outputs) {
  const lstm_program_t *program = lstm->program;
  addresses_t addresses;
  status_t status = model_give(program->model, inputs, sequences, &addresses);
  lstm->cycles = 0;
  for (uint32_t index = 0; status == STATUS_OK && index < program->pass_count; index++) {
    const lstm_pass_t *pass = &program->passes[index];
    status = load(lstm, &program->images[pass->image]);
    if (status != STATUS_OK) break;
    describe(pass, program->model, sequences, &addresses);
    status = execute(lstm, LSTM_REGISTERS__CONTROL__RUN_bm, (uint64_t)pass->cycles * sequences);
  }
  if (status == STATUS_OK) model_take(program->model, sequences, outputs);
  return status;
}
