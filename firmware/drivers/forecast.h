// Forecasts live values as `goldgate forecast` does. Values are in the series' own units.
#ifndef FORECAST_H
#define FORECAST_H

#include <stdbool.h>

#include "lstm.h"

// Its numbers are those of goldgate/golden/forecast_frame.py. The first column is the series.
typedef struct {
  const char *names;  // of the columns, with commas between
  uint32_t window, columns, predicted, horizon;
  const double *units, *centres, *level_gains, *drifts;
  double *row;               // room for a reading
  double *history, *trial;   // room for a window: as it was read, and as predictions join it
  double *forecasts;         // room for `horizon` values
  int32_t *codes, *results;  // room for the network's input and output
} forecast_frame_t;

typedef struct {
  const forecast_frame_t *frame;
  lstm_t *lstm;
  uint32_t missing;  // readings until the window is full
} forecaster_t;

extern const forecast_frame_t forecast_frame;

// Starts with an empty window. Call it again after a gap in the readings.
void forecaster_start(forecaster_t *forecaster, const forecast_frame_t *frame, lstm_t *lstm);
// Adds a value for each column, and gives whether the window is full. NaN or infinity is a gap.
bool forecaster_add(forecaster_t *forecaster, const double *row);
// From a full window, fills the frame's `forecasts`. Each prediction is fed back for the next.
status_t forecaster_predict(forecaster_t *forecaster);

#endif
