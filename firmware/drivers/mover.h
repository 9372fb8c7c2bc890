// The board shell's DMA, for an engine that has streams and no memory ports of its own.
#ifndef MOVER_H
#define MOVER_H

#include "model.h"

// Each input record goes in as a frame of `frame_beats`, and its result becomes an output record.
status_t mover_run(const model_t *model, uint32_t frame_beats, uint32_t frames,
                   const addresses_t *addresses, uint64_t cycles);
// Stops it. Until then, the engine may be in the middle of a frame.
status_t mover_cancel(void);

#endif
