#include "status.h"

#include "console.h"

static const char *const TEXTS[] = {
    [STATUS_OK] = "ok",
    [STATUS_OTHER_ENGINE] = "this is another engine or version: load this program's bitstream",
    [STATUS_OTHER_PARAMETERS] = "the hardware has other parameters: compile the model for it",
    [STATUS_BAD_BATCH] = "a batch is 1 to BATCH samples: split it, or build with a larger BATCH",
    [STATUS_TIMEOUT] = "the hardware did not finish: check its clock and its memory ports",
    [STATUS_FAULT] = "the hardware reported a fault: check the program and its memory ports",
    [STATUS_NO_PEER] = "a peer is missing or failed: check the cables, and start every board",
    [STATUS_WRONG_ANSWER] = "the outputs differ from the known answers",
};

int status_report(status_t status) {
  if (status != STATUS_OK) console_text("FAILED: ");
  console_text(TEXTS[status]);
  console_end_line();
  return (int)status;
}
