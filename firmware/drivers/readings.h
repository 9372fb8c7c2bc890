// Lines of numbers from the console, such as `21.5, -3e-2`.
#ifndef READINGS_H
#define READINGS_H

#include <stdint.h>

typedef enum {
  READING_OK,
  READING_BAD,   // empty, damaged on its way, or not `count` numbers
  READING_QUIT,  // a line that is just `q`
} reading_t;

// Waits for a line. Commas, semicolons or blanks are between its numbers, which have a decimal point.
reading_t readings_line(double *values, uint32_t count);

#endif
