#include "model.h"

#include "console.h"

static void pack(const side_t *side, const int32_t *codes, uint8_t *record) {
  for (uint32_t at = 0; side->constants && at < side->record_bytes; at++) {
    record[at] = side->constants[at];
  }
  for (const piece_t *piece = side->pieces; piece < side->pieces + side->piece_count; piece++) {
    uint8_t *place = record + piece->offset;
    for (uint32_t index = 0; index < piece->count; index++) {
      uint32_t bits = (uint32_t)codes[piece->first + index] << piece->shift;
      for (uint32_t byte = 0; byte < piece->bytes; byte++) *place++ = (uint8_t)(bits >> 8 * byte);
    }
  }
}

static void unpack(const side_t *side, const uint8_t *record, int32_t *codes) {
  for (const piece_t *piece = side->pieces; piece < side->pieces + side->piece_count; piece++) {
    const uint8_t *place = record + piece->offset;
    for (uint32_t index = 0; index < piece->count; index++, place += piece->bytes) {
      int32_t code = (int8_t)place[piece->bytes - 1];
      for (uint32_t byte = piece->bytes - 1u; byte-- > 0;) code = code * 256 + place[byte];
      codes[piece->first + index] = code;
    }
  }
}

status_t model_give(const model_t *model, const int32_t *inputs, uint32_t samples,
                    addresses_t *addresses) {
  const side_t *given = &model->inputs, *results = &model->outputs;
  if (samples < 1 || samples > BATCH) return STATUS_BAD_BATCH;
  for (uint32_t sample = 0; sample < samples; sample++) {
    pack(given, inputs + sample * given->codes, given->records + sample * given->record_bytes);
  }
  addresses->inputs = memory_give(given->records, samples * given->record_bytes);
  addresses->outputs = memory_give(results->records, samples * results->record_bytes);
  return STATUS_OK;
}

void model_take(const model_t *model, uint32_t samples, int32_t *outputs) {
  const side_t *side = &model->outputs;
  memory_take(side->records, samples * side->record_bytes);
  for (uint32_t sample = 0; sample < samples; sample++) {
    unpack(side, side->records + sample * side->record_bytes, outputs + sample * side->codes);
  }
}

status_t model_check(const model_t *model) {
  const side_t *side = &model->outputs;
  for (uint32_t sample = 0; sample < model->known_samples; sample++) {
    for (uint32_t number = 0; number < side->tensor_count; number++) {
      const tensor_t *tensor = &side->tensors[number];
      for (uint32_t index = 0; index < tensor->count; index++) {
        uint32_t at = sample * side->codes + tensor->first + index;
        if (model->answer[at] == side->known[at]) continue;
        console_text("sample ");
        console_unsigned(sample);
        console_text(", ");
        console_text(tensor->name);
        console_text("[");
        console_unsigned(index);
        console_text("]: expected ");
        console_signed(side->known[at]);
        console_text(", got ");
        console_signed(model->answer[at]);
        console_end_line();
        return STATUS_WRONG_ANSWER;
      }
    }
  }
  return STATUS_OK;
}

// The Cortex-A9 has no integer division, and the firmware links no library that has.
static uint32_t gain_of(const tensor_t *tensor, uint32_t index) {
  return index - (uint32_t)((double)index / tensor->gain_count) * tensor->gain_count;
}

double tensor_value(const tensor_t *tensor, const int32_t *codes, uint32_t index) {
  double value = tensor->scale * ((double)codes[index] - tensor->zero_point);
  if (!tensor->gains) return value;
  uint32_t n = gain_of(tensor, index);
  return value / tensor->gains[n] + tensor->offsets[n];
}

int32_t tensor_code(const tensor_t *tensor, float value, uint32_t index, int32_t highest) {
  if (tensor->gains) {
    uint32_t n = gain_of(tensor, index);
    value = (value - tensor->offsets[n]) * tensor->gains[n];
  }
  double steps = value / tensor->scale, code = steps + tensor->zero_point;
  if (!(code < highest)) return highest;
  if (code <= -highest - 1) return -highest - 1;
  return (int32_t)(steps + (steps < 0 ? -0.5 : 0.5)) + tensor->zero_point;
}

uint32_t best_class(const tensor_t *tensor, const int32_t *scores) {
  uint32_t best = 0;
  for (uint32_t index = 1; index < tensor->count; index++) {
    if (tensor_value(tensor, scores, index) > tensor_value(tensor, scores, best)) best = index;
  }
  return best;
}
