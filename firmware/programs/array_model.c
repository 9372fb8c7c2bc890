// Runs a model's known samples on the array, one at a time, and prints the class of each.
#include "array.h"
#include "console.h"

static status_t classify(array_t *array, uint32_t sample) {
  const model_t *model = array->program->model;
  const int32_t *inputs = model->inputs.known + sample * model->inputs.codes;
  int32_t *outputs = model->answer + sample * model->outputs.codes;
  status_t status = array_run(array, inputs, 1, outputs);
  if (status != STATUS_OK) return status;
  console_text("class ");
  console_unsigned(best_class(model->outputs.tensors, outputs));
  console_text(" in ");
  console_unsigned(array->cycles);
  console_text(" cycles");
  console_end_line();
  return STATUS_OK;
}

int main(void) {
  const model_t *model = array_program.model;
  array_t array;
  console_text(model->name);
  console_end_line();
  status_t status = array_open(&array, &array_program);
  for (uint32_t sample = 0; status == STATUS_OK && sample < model->known_samples; sample++) {
    status = classify(&array, sample);
  }
  return status_report(status == STATUS_OK ? model_check(model) : status);
}
