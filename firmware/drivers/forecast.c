#include "forecast.h"

static void slide(const forecast_frame_t *frame, double *window) {
  for (uint32_t at = 0; at < (frame->window - 1) * frame->columns; at++) {
    window[at] = window[at + frame->columns];
  }
}

static double *last_row(const forecast_frame_t *frame, double *window) {
  return window + (frame->window - 1) * frame->columns;
}

static double relative(const forecast_frame_t *frame, uint32_t step, uint32_t column) {
  double last = last_row(frame, frame->trial)[column];
  if (step == frame->window - 1) {
    return (last - frame->centres[column]) * frame->level_gains[column];
  }
  return (frame->trial[step * frame->columns + column] - last) / frame->units[column];
}

// Fills `codes`, and gives the factor by which the window was shrunk to fit.
static double encode(const forecast_frame_t *frame, const tensor_t *tensor) {
  double shrink = 1;
  for (uint32_t step = 0; step < frame->window; step++) {
    for (uint32_t column = 0; column < frame->columns; column++) {
      double value = relative(frame, step, column), size = value < 0 ? -value : value;
      if (size > shrink) shrink = size;
    }
  }
  for (uint32_t step = 0, at = 0; step < frame->window; step++) {
    for (uint32_t column = 0; column < frame->columns; column++, at++) {
      float value = (float)(relative(frame, step, column) / shrink);
      frame->codes[at] = tensor_code(tensor, value, at, INT16_MAX);
    }
  }
  return shrink;
}

void forecaster_start(forecaster_t *forecaster, const forecast_frame_t *frame, lstm_t *lstm) {
  forecaster->frame = frame;
  forecaster->lstm = lstm;
  forecaster->missing = frame->window;
}

bool forecaster_add(forecaster_t *forecaster, const double *row) {
  const forecast_frame_t *frame = forecaster->frame;
  slide(frame, frame->history);
  if (forecaster->missing) forecaster->missing--;
  for (uint32_t column = 0; column < frame->columns; column++) {
    last_row(frame, frame->history)[column] = row[column];
    if (row[column] * 0 != 0) forecaster->missing = frame->window;
  }
  return !forecaster->missing;
}

status_t forecaster_predict(forecaster_t *forecaster) {
  const forecast_frame_t *frame = forecaster->frame;
  const model_t *model = forecaster->lstm->program->model;
  double *last = last_row(frame, frame->trial);
  if (forecaster->missing) return STATUS_BAD_BATCH;
  for (uint32_t at = 0; at < frame->window * frame->columns; at++) {
    frame->trial[at] = frame->history[at];
  }
  for (uint32_t ahead = 0; ahead < frame->horizon; ahead++) {
    double shrink = encode(frame, model->inputs.tensors);
    status_t status = lstm_run(forecaster->lstm, frame->codes, 1, frame->results);
    if (status != STATUS_OK) return status;
    slide(frame, frame->trial);  // which leaves the last row as it was
    for (uint32_t column = 0; column < frame->predicted; column++) {
      float change = (float)tensor_value(model->outputs.tensors, frame->results, column);
      last[column] += change * shrink * frame->units[column] + frame->drifts[column];
    }
    frame->forecasts[ahead] = last[0];
  }
  return STATUS_OK;
}
