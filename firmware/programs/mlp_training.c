// Trains on this board's share of each batch, adds up the gradients through the mailbox, and
// prints the weights. Build it for each board with that board's RANK, from 0 in cable order.
#include "console.h"
#include "mailbox.h"
#include "mlp.h"

#ifndef RANK
#define RANK 0
#endif

static status_t train(const mlp_training_t *training) {
  const mlp_t *mlp = training->mlp;
  const uint32_t *order = training->order;
  uint32_t sample_size = mlp->sizes[0] + mlp->sizes[mlp->layers];
  for (uint32_t number = 0; number < training->step_count; number++) {
    const mlp_step_t *step = &training->steps[number];
    for (uint32_t at = RANK; at < step->samples; at += training->boards) {
      mlp_learn(mlp, training->samples + order[at] * sample_size);
    }
    status_t status = mailbox_add_up(mlp->sums, mlp->weight_count, training->boards);
    if (status != STATUS_OK) return status;
    mlp_update(mlp, step);
    order += step->samples;
  }
  return STATUS_OK;
}

// A line for each unit, which starts with its layer.
static void print_weights(const mlp_t *mlp) {
  const int32_t *weight = mlp->weights;
  for (uint32_t layer = 0; layer < mlp->layers; layer++) {
    for (uint32_t unit = 0; unit < mlp->sizes[layer + 1]; unit++) {
      console_unsigned(layer);
      console_text(":");
      for (uint32_t at = 0; at <= mlp->sizes[layer]; at++) {
        console_text(" ");
        console_signed(*weight++);
      }
      console_end_line();
    }
  }
}

int main(void) {
  if (RANK >= mlp_training.boards) return status_report(STATUS_OTHER_PARAMETERS);
  status_t status = mailbox_open(RANK, mlp_training.boards);
  if (status == STATUS_OK) status = train(&mlp_training);
  if (status == STATUS_OK) print_weights(mlp_training.mlp);
  return status_report(status);
}
