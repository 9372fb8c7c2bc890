// Reads the scores, picks the class and prints it: for each known sample, for the last picture in
// the ROM, and then for the camera's frames until a key is pressed.
#include "console.h"
#include "reader.h"

static const reader_program_t *const program = &reader_program;

// Gives the frame's number.
static uint32_t print_class(const char *source) {
  int32_t scores[READER_MOST_CLASSES];
  uint32_t frame = reader_scores(program, scores);
  if (program->classes > 0) {
    console_text(source);
    console_text(": ");
    console_unsigned(best_class(program->model->outputs.tensors, scores));
    console_end_line();
  }
  return frame;
}

static status_t read_known_samples(const model_t *model) {
  for (uint32_t sample = 0; sample < model->known_samples; sample++) {
    status_t status = reader_run(program, model->inputs.known + sample * model->inputs.codes, 1,
                                 model->answer + sample * model->outputs.codes);
    if (status != STATUS_OK) return status;
    print_class("sample");
  }
  return model_check(model);
}

static void watch_camera(void) {
  uint32_t shown = reader_frames();
  reader_select(READER_CAMERA);
  while (!console_key_pressed()) {
    if (reader_frames() != shown) shown = print_class("camera");
  }
  reader_select(READER_NOTHING);
}

int main(void) {
  console_text(program->model->name);
  console_end_line();
  status_t status = reader_open(program);
  if (status == STATUS_OK) status = read_known_samples(program->model);
  if (status == STATUS_OK && program->pictures > 0) {
    status = reader_play(program);
    if (status == STATUS_OK) print_class("rom");
  }
  int result = status_report(status);
  if (status == STATUS_OK && program->has_camera && program->classes > 0) watch_camera();
  return result;
}
