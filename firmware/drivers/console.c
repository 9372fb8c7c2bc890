#include "console.h"

#include "registers.h"
#include "uart_registers.h"

#define UART(name) ADDRESS(UART_BASE, uart_registers_t, name)
#define PATIENCE_CYCLES 1000000u  // a character takes 8,680
#define FIFO_DEPTH 16u
#define RECEIVE_FAULTS                                                       \
  (UART_REGISTERS__STATUS__RX_FULL_bm | UART_REGISTERS__STATUS__OVERRUN_bm | \
   UART_REGISTERS__STATUS__FRAME_ERROR_bm | UART_REGISTERS__STATUS__PARITY_ERROR_bm)

static void put(char character) {
  if (register_wait(UART(status), UART_REGISTERS__STATUS__TX_FULL_bm, 0, PATIENCE_CYCLES)) {
    register_write(UART(transmit), (uint8_t)character);
  }
}

// Subtracts, because a Cortex-A9 has no divider. A point follows the digit worth `unit`, if any.
static void put_digits(uint64_t value, uint32_t unit) {
  uint64_t powers[20];  // all that 64 bits hold
  powers[0] = 1;
  for (size_t place = 1; place < 20; place++) powers[place] = 10 * powers[place - 1];
  bool begun = false;
  for (size_t place = 20; place-- > 0;) {
    char digit = '0';
    for (; value >= powers[place]; value -= powers[place]) digit++;
    begun = begun || digit != '0' || place == 0 || powers[place] == unit;
    if (begun) put(digit);
    if (powers[place] == unit) put('.');
  }
}

void console_text(const char *text) {
  for (; *text; text++) put((uint8_t)*text < ' ' || *text == 0x7f ? '?' : *text);
}

void console_unsigned(uint64_t value) { put_digits(value, 0); }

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

// Printing reads the status too, which clears its overrun bit. So a full FIFO counts as an overrun.
int console_get(bool *damaged) {
  static uint32_t doubtful;  // how many characters may come before the fault's place
  uint32_t status;
  do {
    status = register_read(UART(status));
    if (status & RECEIVE_FAULTS) doubtful = FIFO_DEPTH + 1;
  } while (!FIELD(status, UART_REGISTERS__STATUS__RX_VALID));
  if (doubtful) {
    doubtful--;
    *damaged = true;
  }
  return (int)(register_read(UART(receive)) & 0xffu);
}
