// How a driver's call ended.
#ifndef STATUS_H
#define STATUS_H

typedef enum {
  STATUS_OK,
  STATUS_OTHER_ENGINE,
  STATUS_OTHER_PARAMETERS,
  STATUS_BAD_BATCH,
  STATUS_TIMEOUT,
  STATUS_FAULT,
  STATUS_NO_PEER,
  STATUS_WRONG_ANSWER,
} status_t;

// Prints "ok" or the cause of the failure as a line, and gives the status for `main` to return.
int status_report(status_t status);

#endif
