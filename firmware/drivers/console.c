#include "console.h"

#include "registers.h"
#include "uart_registers.h"

#define UART(name) ADDRESS(UART_BASE, uart_registers_t, name)
#define PATIENCE_CYCLES 1000000u  // a character takes 8,680

static void put(char character) {
  if (register_wait(UART(status), UART_REGISTERS__STATUS__TX_FULL_bm, 0, PATIENCE_CYCLES)) {
    register_write(UART(transmit), (uint8_t)character);
  }
}

// Subtracts, because a Cortex-A9 has no divider. A point follows the digit worth `unit`, if any.
static void put_digits(uint32_t value, uint32_t unit) {
  static const uint32_t POWERS[] = {1000000000, 100000000, 10000000, 1000000, 100000,
                                    10000,      1000,      100,      10,      1};
  bool begun = false;
  for (size_t place = 0; place < sizeof POWERS / sizeof *POWERS; place++) {
    char digit = '0';
    for (; value >= POWERS[place]; value -= POWERS[place]) digit++;
    begun = begun || digit != '0' || POWERS[place] == 1 || POWERS[place] == unit;
    if (begun) put(digit);
    if (POWERS[place] == unit) put('.');
  }
}

void console_text(const char *text) {
  for (; *text; text++) put((uint8_t)*text < ' ' || *text == 0x7f ? '?' : *text);
}

void console_unsigned(uint32_t value) { put_digits(value, 0); }

void console_signed(int32_t value) {
  if (value < 0) put('-');
  console_unsigned(value < 0 ? 0u - (uint32_t)value : (uint32_t)value);
}

void console_real(double value) {
  int32_t exponent = 0;
  if (value < 0) {
    put('-');
    value = -value;
  }
  for (; value != 0 && value < 1; value *= 10) exponent--;
  for (; value >= 9.9999995 && exponent < 308; value /= 10) exponent++;
  put_digits(value < 10 ? (uint32_t)(value * 1e6 + 0.5) : 9999999, 1000000);
  put('e');
  console_signed(exponent);
}

void console_end_line(void) {
  put('\r');
  put('\n');
}

bool console_key_pressed(void) {
  if (!FIELD(register_read(UART(status)), UART_REGISTERS__STATUS__RX_VALID)) return false;
  register_read(UART(receive));
  return true;
}
