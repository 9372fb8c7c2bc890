// golden/mlp.py is the specification. Right shifts are arithmetic, as in GCC and Clang.
#include "mlp.h"

#include <stdbool.h>

enum { FRACTION_BITS = 13, WEIGHT_FRACTION_BITS = 24, GRADIENT_FRACTION_BITS = 18 };
enum { ARGUMENT_FRACTION_BITS = 12, TABLE_FRACTION_BITS = 15 };
enum { ARGUMENT_BITS = 16, ERROR_BITS = 18, DELTA_BITS = 14, GRADIENT_BITS = 29, WEIGHT_BITS = 29 };
enum { LOGIT_BITS = 19, MOMENTUM_BITS = 16 };
enum { ONE = 1 << FRACTION_BITS };

static int64_t rounded(int64_t value, uint32_t bits) {
  return (value + ((int64_t)1 << (bits - 1))) >> bits;
}

static int32_t saturated(int64_t value, uint32_t bits) {
  int32_t limit = (int32_t)1 << (bits - 1);
  return value < -limit ? -limit : value >= limit ? limit - 1 : (int32_t)value;
}

static int64_t working(int32_t weight) { return weight >> (WEIGHT_FRACTION_BITS - FRACTION_BITS); }

// The sigmoid is (1 + tanh(x / 2)) / 2, so one table serves both.
static int32_t activation(const uint16_t *knots, int32_t argument, bool sigmoid) {
  int32_t position = (argument < 0 ? -argument : argument) * (sigmoid ? 1 : 2);
  if (position > UINT16_MAX) position = UINT16_MAX;
  const uint16_t *knot = knots + (position >> 8);
  int32_t tanh_q24 = 256 * knot[0] + (knot[1] - knot[0]) * (position & 255);
  int32_t height = saturated(rounded(tanh_q24, sigmoid ? 10 : 9), 16);
  int32_t middle = sigmoid ? 1 << (TABLE_FRACTION_BITS - 1) : 0;
  int32_t value = argument < 0 ? middle - height : middle + height;
  return (int32_t)rounded(value, TABLE_FRACTION_BITS - FRACTION_BITS);
}

// The slope of tanh is 1 - value^2, and that of the sigmoid value - value^2.
static int32_t delta_of(int32_t error, int32_t peak, int32_t value) {
  int64_t slope = peak - rounded(value * value, FRACTION_BITS);
  return saturated(rounded(error * slope, FRACTION_BITS), DELTA_BITS);
}

// A softmax's units give their logits.
static int32_t value_of(const mlp_t *mlp, int64_t sum, bool is_output) {
  if (is_output ? mlp->head == MLP_LINEAR : mlp->relu) {
    return is_output || sum > 0 ? saturated(rounded(sum, FRACTION_BITS), 16) : 0;
  }
  int64_t argument = rounded(sum, 2 * FRACTION_BITS - ARGUMENT_FRACTION_BITS);
  if (is_output && mlp->head == MLP_SOFTMAX) return saturated(argument, LOGIT_BITS);
  return activation(mlp->tanh_knots, saturated(argument, ARGUMENT_BITS), is_output);
}

// 2^30 / value, by long division: the Cortex-A9 has no divider, and no runtime library is linked.
static int32_t reciprocal_of(int32_t value) {
  int32_t quotient = 0, rest = (int32_t)1 << 2 * TABLE_FRACTION_BITS;
  for (int32_t bit = 2 * TABLE_FRACTION_BITS; bit >= 0; bit--) {
    if (rest >> bit >= value) {
      rest -= value << bit;
      quotient |= (int32_t)1 << bit;
    }
  }
  return quotient;
}

// Turns logits into probabilities.
static void softmax(const uint16_t *exponentials, int32_t *values, uint32_t count) {
  int32_t largest = values[0], total = 0;
  for (uint32_t at = 1; at < count; at++) largest = values[at] > largest ? values[at] : largest;
  for (uint32_t at = 0; at < count; at++) {
    int32_t distance = largest - values[at] > UINT16_MAX ? UINT16_MAX : largest - values[at];
    int32_t product = exponentials[distance >> 8] * exponentials[256 + (distance & 255)];
    total += values[at] = (int32_t)rounded(product, TABLE_FRACTION_BITS);
  }
  int32_t reciprocal = reciprocal_of(total);
  for (uint32_t at = 0; at < count; at++) {
    values[at] = (int32_t)rounded(values[at] * reciprocal, 2 * TABLE_FRACTION_BITS - FRACTION_BITS);
  }
}

static int32_t hidden_delta(const mlp_t *mlp, int32_t error, int32_t value) {
  if (!mlp->relu) return delta_of(error, ONE, value);
  return value == 0 || value == INT16_MAX ? 0 : saturated(error, DELTA_BITS);
}

// Fills `values`, and gives the place of the outputs among them.
static uint32_t forward(const mlp_t *mlp, const int16_t *sample) {
  const int32_t *weight = mlp->weights;
  uint32_t first = 0;
  for (uint32_t at = 0; at < mlp->sizes[0]; at++) mlp->values[at] = sample[at];
  for (uint32_t layer = 0; layer < mlp->layers; layer++) {
    uint32_t inputs = mlp->sizes[layer];
    int32_t *values = mlp->values + first;
    for (uint32_t unit = 0; unit < mlp->sizes[layer + 1]; unit++) {
      int64_t sum = 0;
      for (uint32_t at = 0; at < inputs; at++) sum += working(*weight++) * values[at];
      sum += working(*weight++) * ONE;
      values[inputs + unit] = value_of(mlp, sum, layer + 1 == mlp->layers);
    }
    first += inputs;
  }
  if (mlp->head == MLP_SOFTMAX) {
    softmax(mlp->exponentials, mlp->values + first, mlp->sizes[mlp->layers]);
  }
  return first;
}

void mlp_learn(const mlp_t *mlp, const int16_t *sample) {
  uint32_t first = forward(mlp, sample), first_weight = mlp->weight_count;
  for (uint32_t unit = 0; unit < mlp->sizes[mlp->layers]; unit++) {
    int32_t output = mlp->values[first + unit], error = output - sample[mlp->sizes[0] + unit];
    bool squared = mlp->head == MLP_SIGMOID_SQUARED_ERROR;
    mlp->deltas[first + unit] =
        squared ? delta_of(error, output, output) : saturated(error, DELTA_BITS);
  }
  for (uint32_t layer = mlp->layers; layer-- > 0;) {
    uint32_t inputs = mlp->sizes[layer], units = mlp->sizes[layer + 1];
    const int32_t *deltas = mlp->deltas + first;
    first -= inputs;
    first_weight -= units * (inputs + 1);
    for (uint32_t at = 0; at <= inputs; at++) {
      int32_t value = at < inputs ? mlp->values[first + at] : ONE;
      int64_t error = 0;
      for (uint32_t unit = 0; unit < units; unit++) {
        uint32_t index = first_weight + unit * (inputs + 1) + at;
        mlp->sums[index] +=
            (int32_t)rounded(deltas[unit] * value, 2 * FRACTION_BITS - GRADIENT_FRACTION_BITS);
        error += deltas[unit] * working(mlp->weights[index]);
      }
      if (layer > 0 && at < inputs) {
        int32_t narrow = saturated(rounded(error, FRACTION_BITS), ERROR_BITS);
        mlp->deltas[first + at] = hidden_delta(mlp, narrow, value);
      }
    }
  }
}

void mlp_update(const mlp_t *mlp, const mlp_step_t *step) {
  for (uint32_t index = 0; index < mlp->weight_count; index++) {
    int64_t sum = saturated(mlp->sums[index], GRADIENT_BITS);
    int64_t change = rounded(sum * step->multiplier, step->shift);
    change += rounded((int64_t)mlp->velocities[index] * step->momentum, MOMENTUM_BITS);
    mlp->velocities[index] = saturated(change, WEIGHT_BITS);
    mlp->weights[index] = saturated(mlp->weights[index] - change, WEIGHT_BITS);
    mlp->sums[index] = 0;
  }
}
