// Follows toggles.h in a user's design. Signals start at random values, and what they do at time 0
// would make half of those that never move look as if they had.
#pragma once

#include "../toggles.h"  // this file is staged with the sources

#undef VL_COV_TOGGLE_CHG_ST_I
#undef VL_COV_TOGGLE_CHG_ST_Q
#undef VL_COV_TOGGLE_CHG_ST_W
#define VL_COV_TOGGLE_CHG_ST_I(...) (VL_TIME_Q() ? noteWord(__VA_ARGS__) : void())
#define VL_COV_TOGGLE_CHG_ST_Q(...) (VL_TIME_Q() ? noteQuad(__VA_ARGS__) : void())
#define VL_COV_TOGGLE_CHG_ST_W(...) (VL_TIME_Q() ? noteWide(__VA_ARGS__) : void())
