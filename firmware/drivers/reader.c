#include "reader.h"

#include "mover.h"
#include "reader_registers.h"
#include "registers.h"

#define READER(name) ADDRESS(ENGINE_BASE, reader_registers_t, name)
#define FRAME_ERRORS \
  (READER_REGISTERS__STATUS__TOO_SHORT_bm | READER_REGISTERS__STATUS__TOO_LONG_bm)
#define PATIENCE 4u             // times the estimate, for a busy memory
#define SPARE_CYCLES 10000000u  // a camera's frame may have only just begun

static uint64_t cycles_for(const reader_program_t *program, uint32_t frames) {
  return PATIENCE * (program->latency + (uint64_t)program->interval * frames) + 1000;
}

static status_t finish_frames(const reader_program_t *program) {
  reader_select(READER_NOTHING);
  uint64_t cycles = cycles_for(program, 1) + (program->has_camera ? SPARE_CYCLES : 0);
  bool idle = register_wait(READER(status), READER_REGISTERS__STATUS__BUSY_bm, 0, cycles);
  return idle ? STATUS_OK : STATUS_TIMEOUT;
}

static void store(uint32_t number, const reader_table_t *table) {
  const uint32_t *word = table->words;
  for (uint32_t row = 0; row < table->rows; row++) {
    for (uint32_t at = 0; at < table->row_words; at++) register_write(READER(load_data), *word++);
    register_write(READER(load_row), READER_REGISTERS__LOAD_ROW__STORE_bm |
                                         number << READER_REGISTERS__LOAD_ROW__TABLE_ID_bp |
                                         row << READER_REGISTERS__LOAD_ROW__ROW_bp);
  }
}

status_t reader_open(const reader_program_t *program) {
  if (register_read(READER(signature)) != program->signature) return STATUS_OTHER_PARAMETERS;
  status_t status = mover_cancel();
  if (status == STATUS_OK) status = finish_frames(program);
  if (status != STATUS_OK || register_read(READER(weights)) == program->checksum) return status;
  register_write(READER(weights), 0);  // marks a load that is under way
  for (uint32_t number = 0; number < program->table_count; number++) {
    store(number, &program->tables[number]);
  }
  register_write(READER(weights), program->checksum);
  return STATUS_OK;
}

status_t reader_run(const reader_program_t *program, const int32_t *inputs, uint32_t samples,
                    int32_t *outputs) {
  addresses_t addresses;
  status_t status = model_give(program->model, inputs, samples, &addresses);
  if (status == STATUS_OK) status = finish_frames(program);
  if (status != STATUS_OK) return status;
  register_write(READER(status), FRAME_ERRORS);
  reader_select(READER_STREAM);
  uint64_t cycles = cycles_for(program, samples);
  status = mover_run(program->model, program->frame_beats, samples, &addresses, cycles);
  if (status != STATUS_OK) return status;
  if (register_read(READER(status)) & FRAME_ERRORS) return STATUS_FAULT;
  model_take(program->model, samples, outputs);
  return STATUS_OK;
}

status_t reader_play(const reader_program_t *program) {
  status_t status = finish_frames(program);
  if (status != STATUS_OK) return status;
  uint32_t last = reader_frames() + program->pictures;
  register_write(READER(command), READER_REGISTERS__COMMAND__PLAY_bm);
  reader_select(READER_ROM);
  // A play that was interrupted goes on from where it was, and so may have fewer pictures left.
  register_wait(READER(frames), UINT32_MAX, last, cycles_for(program, program->pictures));
  return reader_frames() == last - program->pictures ? STATUS_TIMEOUT : STATUS_OK;
}

void reader_select(reader_source_t source) { register_write(READER(control), source); }

uint32_t reader_frames(void) { return register_read(READER(frames)); }

uint32_t reader_scores(const reader_program_t *program, int32_t *scores) {
  for (uint32_t index = 0; index < program->classes; index++) {
    scores[program->score_classes[index]] = (int32_t)register_read(READER(score) + 4 * index);
  }
  return register_read(READER(held_frame));
}
