// Two corrections to Verilator 5.052's toggle coverage, for which it has no option.
//
// In a signal of over 64 bits it credits a word's changes to all the words above it too. And it
// counts the random initial values as edges at time 0, so half of a constant's bits seem to move.
#pragma once

static void __attribute__((noinline))
countToggles(int width, uint32_t* counts, QData now, QData before) {
#ifdef IGNORE_TIME_0
    if (VL_TIME_Q() == 0) return;
#endif
    for (QData changed = (now ^ before) & VL_MASK_Q(width); changed; changed &= changed - 1) {
        const int bit = __builtin_ctzll(changed);
        ++counts[2 * bit + (now >> bit & 1)];
    }
}

static void __attribute__((noinline))
countWideToggles(int width, uint32_t* counts, WDataInP now, WDataInP before) {
    for (int word = 0; 32 * word < width; ++word) {
        countToggles(std::min(width - 32 * word, 32), counts + 64 * word, now[word], before[word]);
    }
}

#define VL_COV_TOGGLE_CHG_ST_I countToggles
#define VL_COV_TOGGLE_CHG_ST_Q countToggles
#define VL_COV_TOGGLE_CHG_ST_W countWideToggles
