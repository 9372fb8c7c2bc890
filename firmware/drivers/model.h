// A compiled model's inputs and outputs, and the records in which its engine finds and leaves them.
//
// A sample is the codes of each tensor in turn, by height, width and channels. A code `q` stands
// for `scale * (q - zero_point)`. The outputs are the engine's: host layers are left out.
// If a tensor has `gains`, its code number `i` stands for `(x - offsets[n]) * gains[n]`, where `n` is
// `i % gain_count`. That count is the number of channels, unless positions have scales of their own.
#ifndef MODEL_H
#define MODEL_H

#include "platform.h"
#include "status.h"

#ifndef BATCH
#define BATCH 4  // the most samples in one run
#endif

typedef struct {
  const char *name;
  uint32_t first, count;  // among a sample's codes
  double scale;
  int32_t zero_point;
  uint32_t channels;
  const float *offsets, *gains;  // or NULL
  uint32_t gain_count;
} tensor_t;

// Codes that are side by side in a record, each shifted left and in so many bytes, lowest first.
typedef struct {
  uint32_t first, count, offset;
  uint8_t bytes, shift;
} piece_t;

typedef struct {
  const tensor_t *tensors;
  uint32_t tensor_count;
  uint32_t codes;  // in one sample
  const piece_t *pieces;
  uint32_t piece_count;
  uint32_t record_bytes;
  const uint8_t *constants;  // a record before the codes are put in it, or NULL for zeros
  uint8_t *records;          // BATCH of them
  const int32_t *known;      // the self-test's samples
} side_t;

typedef struct {
  const char *name;
  side_t inputs, outputs;
  uint32_t known_samples;
  int32_t *answer;  // room for the outputs of the self-test
} model_t;

typedef struct {
  uint32_t inputs, outputs;
} addresses_t;

// Packs the samples and hands both sides' records to the hardware.
status_t model_give(const model_t *model, const int32_t *inputs, uint32_t samples,
                    addresses_t *addresses);
void model_take(const model_t *model, uint32_t samples, int32_t *outputs);

// Compares `answer` with the known outputs, and prints the first that differs.
status_t model_check(const model_t *model);
// What a tensor's code number `index` stands for, in the model's own units.
double tensor_value(const tensor_t *tensor, const int32_t *codes, uint32_t index);
// The reverse: the nearest code, from `-highest - 1` to `highest`.
int32_t tensor_code(const tensor_t *tensor, float value, uint32_t index, int32_t highest);
// The first of a tensor's largest values.
uint32_t best_class(const tensor_t *tensor, const int32_t *scores);

#endif
