// Takes the place of Verilator 5.052's sign extension and signed multiplication of up to 64 bits.
//
// Verilator extends a sign with a mask, a negation and an OR, which g++ cannot shorten. A pair of
// shifts gives the same value, and often becomes one load. The low `bits` of a product do not
// depend on the operands' signs, and Verilator's code masks off the others.

static inline IData extendSign32(int bits, IData value) {
    return static_cast<int32_t>(value << (32 - bits)) >> (32 - bits);
}

static inline QData extendSign64(int bits, QData value) {
    return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

#define VL_EXTENDS_II(wanted, bits, value) extendSign32(bits, value)
#define VL_EXTENDS_QI(wanted, bits, value) extendSign64(bits, value)
#define VL_EXTENDS_QQ(wanted, bits, value) extendSign64(bits, value)
#define VL_MULS_III(bits, left, right) (static_cast<IData>(left) * static_cast<IData>(right))
#define VL_MULS_QQQ(bits, left, right) (static_cast<QData>(left) * static_cast<QData>(right))
