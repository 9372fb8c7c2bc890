// Runs a compiled model on the LSTM engine, whose three DMAs move weights, samples and results.
#ifndef LSTM_H
#define LSTM_H

#include <stdbool.h>

#include "model.h"

// What the engine holds at one time.
typedef struct {
  const uint8_t *frame;
  uint32_t model;          // that register
  const uint32_t *stages;  // the window and storage registers of each
  uint32_t stage_count;
  uint32_t cycles;  // estimated, to load it
} lstm_image_t;

// One job over every sequence of a batch. Offsets and strides are bytes within a record.
typedef struct {
  uint32_t image;
  uint32_t job, sizes, steps, horizon;  // those registers
  bool reads_results;                   // its samples are an earlier pass's results
  uint32_t samples_offset, samples_stride, results_offset, results_stride;
  uint32_t initial_offset, final_offset;
  uint32_t cycles;  // estimated, for one sequence
} lstm_pass_t;

typedef struct {
  const model_t *model;
  uint32_t banks, weight_depth;
  const lstm_image_t *images;
  const lstm_pass_t *passes;
  uint32_t pass_count;
} lstm_program_t;

typedef struct {
  const lstm_program_t *program;
  const lstm_image_t *resident;
  uint32_t resident_address;
  uint64_t cycles;  // of the last run, with its loads
} lstm_t;

extern const lstm_program_t lstm_program;

// Refuses hardware that cannot hold the program, and stops whatever it was running.
status_t lstm_open(lstm_t *lstm, const lstm_program_t *program);
status_t lstm_run(lstm_t *lstm, const int32_t *inputs, uint32_t sequences, int32_t *outputs);

#endif
