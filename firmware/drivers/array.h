// Runs a compiled model on the conv array.
#ifndef ARRAY_H
#define ARRAY_H

#include <stdbool.h>

#include "model.h"

typedef struct {
  uint32_t offset, bytes;  // in the work region
  const uint8_t *data;
} array_constant_t;

typedef struct {
  const model_t *model;
  uint32_t geometry, depths;  // as those registers must read
  uint32_t features;          // the bits that must be set in that register
  const uint8_t *code;
  uint32_t code_bytes, code_words;
  uint8_t *work;
  uint32_t work_bytes;
  const array_constant_t *constants;
  uint32_t constant_count;
  uint32_t cycles;  // estimated, for one sample
} array_program_t;

typedef struct {
  const array_program_t *program;
  uint32_t code_address, work_address;
  bool has_run;
  uint64_t cycles;  // of the last run
} array_t;

extern const array_program_t array_program;

// Refuses any hardware but the program's own, and stops whatever it was running.
status_t array_open(array_t *array, const array_program_t *program);
// A streaming model takes only its frames, and its state goes on from one call to the next.
status_t array_run(array_t *array, const int32_t *inputs, uint32_t samples, int32_t *outputs);
// Starts a new stream, with the state at zero.
void array_reset_state(array_t *array);

#endif
