// Text on a UART with the UART Lite layout. If it stays full, characters are dropped.
#ifndef CONSOLE_H
#define CONSOLE_H

#include <stdbool.h>
#include <stdint.h>

// A control character comes out as '?', so that no name in a model can steer the terminal.
void console_text(const char *text);
void console_unsigned(uint64_t value);
void console_signed(int32_t value);
// With seven significant digits, as in -1.250000e-3.
void console_real(double value);
void console_end_line(void);
// Whether a character had come. It is taken.
bool console_key_pressed(void);
// Waits for a character, without limit. Sets `damaged` if it is wrong, or if others may be lost.
int console_get(bool *damaged);

#endif
