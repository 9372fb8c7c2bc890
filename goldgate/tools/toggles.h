// Takes the place of Verilator 5.052's toggle counting, which visits every bit of a changed signal.
// For one of more than 64 bits it also credits a word's changes to all the words above it.
//
// Only whether a count is zero has a meaning here. Bit b has counts[2b] for falls and the next
// for rises. Once a word's bit 0 has moved, its count holds the mask of the bits that have.
#pragma once

static inline void noteEdges(uint32_t* counts, IData bits) {
    IData fresh = bits & ~counts[0];
    if (!fresh) return;
    if (counts[0] || (bits & 1)) counts[0] |= bits;
    for (fresh &= ~1U; fresh; fresh &= fresh - 1) counts[2 * __builtin_ctz(fresh)] = 1;
}

static void __attribute__((noinline))
noteWord(int width, uint32_t* counts, IData now, IData before) {
    const IData changes = (now ^ before) & (width < 32 ? (1U << width) - 1 : ~0U);
    noteEdges(counts, changes & before);
    noteEdges(counts + 1, changes & now);
}

static void __attribute__((noinline))
noteQuad(int width, uint32_t* counts, QData now, QData before) {
    noteWord(width, counts, now, before);
    if (width > 32) noteWord(width - 32, counts + 64, now >> 32, before >> 32);
}

static void __attribute__((noinline))
noteWide(int width, uint32_t* counts, WDataInP now, WDataInP before) {
    for (int word = 0; 32 * word < width; ++word) {
        noteWord(width - 32 * word, counts + 64 * word, now[word], before[word]);
    }
}

#define VL_COV_TOGGLE_CHG_ST_I noteWord
#define VL_COV_TOGGLE_CHG_ST_Q noteQuad
#define VL_COV_TOGGLE_CHG_ST_W noteWide
