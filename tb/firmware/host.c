// The platform on a host: each call goes to the simulation, as tb/board/processor.py describes.
// The hardware has a memory of its own, so it sees nothing that was not given, and the reverse.
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>

#include "platform.h"

enum { READ, WRITE, ALLOCATE, RELEASE, STORE, LOAD };
enum { MOST_BUFFERS = 64, LINE_BYTES = 32 };

static struct {
  const void *buffer;
  uint32_t address, bytes;
} given[MOST_BUFFERS];

static uint32_t call(uint32_t method, uint32_t first, uint32_t second, const void *data,
                     void *loaded) {
  static FILE *requests, *answers;
  if (!requests) {
    requests = fdopen(atoi(getenv("REQUESTS")), "wb");
    answers = fdopen(atoi(getenv("ANSWERS")), "rb");
  }
  uint32_t request[] = {method, first, second}, answer = 0;
  fwrite(request, sizeof request, 1, requests);
  if (data) fwrite(data, second, 1, requests);
  fflush(requests);
  if (fread(loaded ? loaded : &answer, loaded ? second : sizeof answer, 1, answers) != 1) abort();
  return answer;
}

static uint32_t address_of(const void *buffer, uint32_t bytes) {
  int slot = 0;
  while (given[slot].buffer && given[slot].buffer != buffer) slot++;
  if (slot == MOST_BUFFERS - 1 || (uintptr_t)buffer % LINE_BYTES) abort();
  if (!given[slot].buffer || given[slot].bytes < bytes) {
    given[slot].buffer = buffer;
    given[slot].bytes = bytes;
    given[slot].address = call(ALLOCATE, bytes, 0, NULL, NULL);
  }
  return given[slot].address;
}

uint32_t register_read(uint32_t address) { return call(READ, address, 0, NULL, NULL); }

void register_write(uint32_t address, uint32_t value) { call(WRITE, address, value, NULL, NULL); }

uint32_t memory_give(const void *buffer, uint32_t bytes) {
  uint32_t address = address_of(buffer, bytes);
  if (bytes) call(STORE, address, bytes, buffer, NULL);
  return address;
}

void memory_take(void *buffer, uint32_t bytes) {
  call(LOAD, address_of(buffer, bytes), bytes, NULL, buffer);
}
