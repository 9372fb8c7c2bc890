// Runs a model's known sequences on the LSTM engine as a batch, and prints what each predicts.
#include "console.h"
#include "lstm.h"

#define MOST_SHOWN 12u

static void print_forecast(const tensor_t *tensor, const int32_t *codes) {
  console_text("forecast");
  for (uint32_t index = 0; index < tensor->count && index < MOST_SHOWN; index++) {
    console_text(" ");
    console_real(tensor_value(tensor, codes, index));
  }
  if (tensor->count > MOST_SHOWN) console_text(" ...");
  console_end_line();
}

int main(void) {
  const model_t *model = lstm_program.model;
  lstm_t lstm;
  console_text(model->name);
  console_end_line();
  status_t status = lstm_open(&lstm, &lstm_program);
  if (status == STATUS_OK) {
    status = lstm_run(&lstm, model->inputs.known, model->known_samples, model->answer);
  }
  if (status != STATUS_OK) return status_report(status);
  for (uint32_t sample = 0; sample < model->known_samples; sample++) {
    print_forecast(model->outputs.tensors, model->answer + sample * model->outputs.codes);
  }
  console_unsigned(lstm.cycles);
  console_text(" cycles");
  console_end_line();
  return status_report(model_check(model));
}
