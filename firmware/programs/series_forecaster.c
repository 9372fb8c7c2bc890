// After its self-test, answers each line of readings from the console with the next values.
#include "console.h"
#include "forecast.h"
#include "readings.h"

static status_t answer(forecaster_t *forecaster, reading_t reading) {
  const forecast_frame_t *frame = forecaster->frame;
  if (reading != READING_OK) {
    forecaster_start(forecaster, frame, forecaster->lstm);
    console_text("gap, ");
  }
  if (reading != READING_OK || !forecaster_add(forecaster, frame->row)) {
    console_text("waiting for ");
    console_unsigned(forecaster->missing);
  } else {
    status_t status = forecaster_predict(forecaster);
    if (status != STATUS_OK) return status;
    console_text("forecast");
    for (uint32_t ahead = 0; ahead < frame->horizon; ahead++) {
      console_text(" ");
      console_real(frame->forecasts[ahead]);
    }
  }
  console_end_line();
  return STATUS_OK;
}

int main(void) {
  const model_t *model = lstm_program.model;
  const forecast_frame_t *frame = &forecast_frame;
  lstm_t lstm;
  console_text(model->name);
  console_end_line();
  status_t status = lstm_open(&lstm, &lstm_program);
  if (status == STATUS_OK) {
    status = lstm_run(&lstm, model->inputs.known, model->known_samples, model->answer);
  }
  if (status == STATUS_OK) status = model_check(model);
  if (status_report(status) != 0) return (int)status;

  console_text("send lines of ");
  console_text(frame->names);
  console_text(", or q");
  console_end_line();
  forecaster_t forecaster;
  forecaster_start(&forecaster, frame, &lstm);
  for (reading_t reading; (reading = readings_line(frame->row, frame->columns)) != READING_QUIT;) {
    status = answer(&forecaster, reading);
    if (status != STATUS_OK) return status_report(status);
  }
  return 0;
}
