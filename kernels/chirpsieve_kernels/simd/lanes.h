/* One vector register of doubles, and the few operations on it that Cython cannot express. */
#if defined(__AVX512F__)
#define LANES 8
#elif defined(__AVX2__)
#define LANES 4
#else
#define LANES 2
#endif

typedef double lanes __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
typedef unsigned long long lane_bits __attribute__((vector_size(8 * LANES)));

static const double LANE_INDEX[8] = {0, 1, 2, 3, 4, 5, 6, 7};

#define load(pointer) (*(const lanes *)(pointer))
#define store(pointer, x) (*(lanes *)(pointer) = (x))
#define broadcast(x) ((lanes){0} + (double)(x))
#define get_lane(x, i) ((x)[i])
#define where_positive(test, x) ((lanes)((lane_bits)(x) & (lane_bits)((test) > 0.0)))

/* x 2^n, where the low bits of `rounded` hold n. */
#define scale_by_low_bits(x, rounded) ((lanes)((lane_bits)(x) + ((lane_bits)(rounded) << 52)))

/* For positive x = mantissa 2^exponent, with the mantissa in [1, 2). */
#define get_mantissa(x) ((lanes)(((lane_bits)(x) & 0x000fffffffffffffULL) | 0x3ff0000000000000ULL))
#define get_exponent(x) \
    ((lanes)(((lane_bits)(x) >> 52) | 0x4330000000000000ULL) - (0x1p52 + 1023))
