// Drives the digit reader: a streaming network with its image sources and score registers.
#ifndef READER_H
#define READER_H

#include <stdbool.h>

#include "model.h"

#define READER_MOST_CLASSES 256

typedef enum { READER_STREAM, READER_ROM, READER_CAMERA, READER_NOTHING } reader_source_t;

typedef struct {
  const uint32_t *words;  // of each row in turn, the most significant first
  uint32_t rows, row_words;
} reader_table_t;

typedef struct {
  const model_t *model;
  uint32_t signature, checksum;
  const reader_table_t *tables;
  uint32_t table_count;
  uint32_t frame_beats;
  uint32_t classes;               // 0 if the result is no vector of scores
  const uint32_t *score_classes;  // the class of each score register
  uint32_t pictures;              // in the ROM
  bool has_camera;
  uint32_t latency, interval;  // estimated
} reader_program_t;

extern const reader_program_t reader_program;

// Refuses other stages than the program's, and loads its weights if the hardware holds others.
status_t reader_open(const reader_program_t *program);
status_t reader_run(const reader_program_t *program, const int32_t *inputs, uint32_t samples,
                    int32_t *outputs);
// Sends the ROM's pictures through the network, and waits for the last.
status_t reader_play(const reader_program_t *program);
void reader_select(reader_source_t source);
// How many frames have been read since the reset.
uint32_t reader_frames(void);
// The newest frame's scores, all from that one frame. Gives its number.
uint32_t reader_scores(const reader_program_t *program, int32_t *scores);

#endif
