#include "readings.h"

#include "console.h"

#define LARGEST_EXPONENT 300

static int next;  // the character being looked at
static bool damaged;

static void advance(void) {
  bool after_return = next == '\r';
  next = console_get(&damaged);
  if (after_return && next == '\n') next = console_get(&damaged);
}

static bool take(int character) {
  if (next != character) return false;
  advance();
  return true;
}

static bool at_end(void) { return next == '\r' || next == '\n'; }

static double sign(void) {
  if (take('-')) return -1;
  take('+');
  return 1;
}

// Appends digits to `whole`, and gives how many there were.
static int32_t digits(double *whole) {
  int32_t count = 0;
  for (; next >= '0' && next <= '9' && count < LARGEST_EXPONENT; advance(), count++) {
    *whole = *whole * 10 + (next - '0');
  }
  return count;
}

// Up to 15 digits and a power of ten up to 22 are exact, so the result is the nearest double.
static bool number(double *value) {
  double direction = sign(), whole = 0, exponent = 0, power = 1;
  int32_t before = digits(&whole), after = take('.') ? digits(&whole) : 0;
  if (take('e') || take('E')) {
    double way = sign();
    if (!digits(&exponent) || exponent > LARGEST_EXPONENT) return false;
    exponent *= way;
  }
  int32_t places = (int32_t)exponent - after;
  for (int32_t left = places < 0 ? -places : places; left > 0; left--) power *= 10;
  *value = direction * (places < 0 ? whole / power : whole * power);
  return before + after > 0;
}

static bool blanks(void) {
  bool any = false;
  while (take(' ') || take('\t')) any = true;
  return any;
}

reading_t readings_line(double *values, uint32_t count) {
  damaged = false;
  advance();
  bool quit = take('q'), good = !quit;
  for (uint32_t index = 0; good && index < count; index++) {
    bool apart = blanks();
    if (index > 0) good = take(',') || take(';') || apart;
    blanks();
    good = good && number(&values[index]);
  }
  blanks();
  bool whole = at_end() && !damaged;
  while (!at_end()) advance();
  return !whole ? READING_BAD : quit ? READING_QUIT : good ? READING_OK : READING_BAD;
}
