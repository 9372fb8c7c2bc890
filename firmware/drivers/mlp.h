// Trains a multilayer perceptron on the processor, in the arithmetic of the fabric's trainer.
#ifndef MLP_H
#define MLP_H

#include <stdint.h>

// The output layer's function and loss, as `Head` in golden/mlp.py.
typedef enum { MLP_SIGMOID_SQUARED_ERROR, MLP_SIGMOID, MLP_SOFTMAX, MLP_LINEAR } mlp_head_t;

typedef struct {
  const uint32_t *sizes;  // from the inputs to the outputs
  uint32_t layers;
  uint32_t relu;  // or else the hidden units are tanh
  uint32_t head;  // an mlp_head_t
  int32_t *weights;  // 24 fraction bits; by layer, a row for each unit, with its bias last
  int32_t *sums;     // of the gradients, likewise
  int32_t *velocities;
  uint32_t weight_count;
  int32_t *values, *deltas;    // each has room for all the sizes together
  const uint16_t *tanh_knots;  // 257
  const uint16_t *exponentials;  // 256 coarse steps, then 256 fine ones
} mlp_t;

// A weight loses `round(its sum * multiplier / 2^shift)`, and `momentum / 2^16` of its velocity.
typedef struct {
  uint32_t samples, multiplier, shift, momentum;
} mlp_step_t;

// A whole run. A sample is its inputs and then its targets, with 13 fraction bits.
typedef struct {
  const mlp_t *mlp;
  uint32_t boards;
  const int16_t *samples;
  const uint32_t *order;  // the samples of each step in turn
  const mlp_step_t *steps;
  uint32_t step_count;
} mlp_training_t;

extern const mlp_training_t mlp_training;

// Adds one sample's gradients to `sums`.
void mlp_learn(const mlp_t *mlp, const int16_t *sample);
// Applies `sums`, and clears them.
void mlp_update(const mlp_t *mlp, const mlp_step_t *step);

#endif
