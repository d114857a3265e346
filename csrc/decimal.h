/* float32 to and from decimal text, eight digits at a time and in any locale. */
#ifndef FE_DECIMAL_H
#define FE_DECIMAL_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "compiler.h"

#define FE_NUMBER_BYTES 16 /* the longest that fe_put_float writes, with a separator */
#define FE_SLACK 32        /* bytes that may be read or written past a number */

#define FE_DECADE(t) 1e##t##0, 1e##t##1, 1e##t##2, 1e##t##3, 1e##t##4, 1e##t##5, 1e##t##6, 1e##t##7, 1e##t##8, 1e##t##9
static const double FE_POWERS[70] = {FE_DECADE(0), FE_DECADE(1), FE_DECADE(2), FE_DECADE(3),
                                     FE_DECADE(4), FE_DECADE(5), FE_DECADE(6)};
static const uint32_t FE_TENS[9] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
#define FE_BYTES(byte) (0x0101010101010101u * (byte))

FE_INLINE double fe_times_ten_to(double x, int64_t power) {
    return power < 0 ? x / FE_POWERS[FE_MIN(-power, 69)] : x * FE_POWERS[FE_MIN(power, 69)];
}

/* Appends the digits at p, up to eight, to *value. Returns how many there were. */
FE_INLINE int fe_take_digits(const uint8_t *p, uint64_t *value) {
    uint64_t word;
    memcpy(&word, p, 8);
    word ^= FE_BYTES('0');
    uint64_t others = ((word + FE_BYTES(0x76)) | word) & FE_BYTES(0x80);
    int n = (int)((((others - 1) & ~others) >> 7 & FE_BYTES(1)) * FE_BYTES(1) >> 56);
    word = word << (32 - 4 * n) << (32 - 4 * n);
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *value = *value * FE_TENS[n] + (uint32_t)(word * 10000 + (word >> 32));
    return n;
}

FE_INLINE int fe_is_digit(uint8_t byte) { return (uint8_t)(byte - '0') < 10; }

/* Any decimal without a sign. Returns its end, or NULL. */
static const uint8_t *fe_get_magnitude(const uint8_t *p, double *magnitude) {
    uint64_t digits = 0;
    int64_t power = 0, exponent = 0;
    int any = 0, past_point = 0;
    for (; fe_is_digit(*p) || (*p == '.' && !past_point); p++) {
        if (*p == '.') {
            past_point = 1;
        } else if (digits < 100000000000000000) {
            digits = 10 * digits + (*p - '0'), power -= past_point, any = 1;
        } else {
            power += !past_point;
        }
    }
    if ((*p | 32) == 'e') {
        int sign = *++p == '-' ? -1 : 1;
        p += *p == '-' || *p == '+';
        if (!fe_is_digit(*p)) return NULL;
        for (; fe_is_digit(*p); p++) exponent = FE_MIN(10 * exponent + (*p - '0'), 100000000);
        power += sign * exponent;
    }
    *magnitude = fe_times_ten_to((double)(int64_t)digits, power);
    return any ? p : NULL;
}

/* Reads a finite float32. Returns its end, or NULL. */
FE_INLINE const uint8_t *fe_get_float(const uint8_t *p, float *number) {
    static const float signs[2] = {1, -1};
    int negative = *p == '-';
    p += negative;
    if (fe_is_digit(p[0]) && p[1] == '.') { /* nearly every number is d.dddddddd */
        uint64_t digits = p[0] - '0';
        int n = fe_take_digits(p + 2, &digits);
        n += fe_take_digits(p + 2 + n, &digits);
        if (!FE_RARELY(p[2 + n] > ' ')) {
            *number = signs[negative] * (float)((double)(int64_t)digits / FE_POWERS[n]);
            return p + 2 + n;
        }
    }
    double magnitude = 0;
    p = fe_get_magnitude(p + (*p == '+' && !negative), &magnitude);
    if (magnitude >= 0x1.ffffffp127) return NULL; /* it would round to infinity */
    *number = signs[negative] * (float)magnitude;
    return p;
}

/* The fewest digits that give a positive float back: it is digits * 10^-*places. */
FE_INLINE uint32_t fe_shortest(uint32_t bits, int *places) {
    int biased = bits >> 23, exponent = FE_MAX(biased, 1) - 150;
    uint32_t mantissa = (bits & 0x7fffff) | (biased ? 0x800000 : 0);
    uint64_t step_bits = (uint64_t)(1023 + exponent) << 52;
    double step;
    memcpy(&step, &step_bits, 8);
    /* Scaled so that neighbouring floats are 1 to 10 apart, at most one multiple of ten is ours. */
    *places = 50 - ((exponent * 78913 + (50 << 18)) >> 18);
    step = fe_times_ten_to(step, *places);
    double exact = mantissa * step, reach = 0.499999 * step;
    double low = exact - (mantissa == 0x800000 ? reach / 2 : reach);
    uint32_t ten = (uint32_t)(exact + reach) / 10 * 10, closest = (uint32_t)(exact + 0.5);
    closest -= closest & (closest - exact == 0.5); /* a tie goes to the even digit */
    if (FE_RARELY(mantissa == 0x800000) && ten < low && closest < low) {
        ++*places;
        return (uint32_t)(10 * exact + 0.5);
    }
    return closest + (ten >= low) * (ten - closest);
}

/* Writes a finite float as NumPy prints it. Returns the end. */
FE_INLINE uint8_t *fe_put_float(uint8_t *p, float number) {
    uint32_t bits;
    memcpy(&bits, &number, 4);
    *p = '-';
    p += bits >> 31;
    memcpy(p, "0.000000", 8);
    if (FE_RARELY(!(bits << 1))) return p + 3;
    int places, n = 1;
    uint32_t digits = fe_shortest(bits & 0x7fffffff, &places);
    FE_UNROLL for (int i = 1; i < 9; i++) n += digits >= FE_TENS[i];
    int point = n - places; /* digits before the point */

    digits *= FE_TENS[9 - n];
    uint8_t head = (uint8_t)('0' + digits / 100000000);
    uint64_t rest = digits % 100000000 / 10000 | (uint64_t)(digits % 10000) << 32;
    uint64_t high = rest * 10486 >> 20 & 0x0000007f0000007f;
    rest = high | (rest - 100 * high) << 16;
    high = rest * 103 >> 10 & 0x000f000f000f000f;
    rest = high | (rest - 10 * high) << 8;
    uint64_t needed = (rest + FE_BYTES(0x7f)) >> 7 & FE_BYTES(1); /* all but the last zeros */
    needed |= needed >> 8, needed |= needed >> 16, needed |= needed >> 32;
    int more = (int)(needed * FE_BYTES(1) >> 56);
    uint64_t text = rest | FE_BYTES('0');

    if (point <= 0 && point >= -3) {
        p += 2 - point;
        *p = head;
        memcpy(p + 1, &text, 8);
        return p + 1 + more;
    }
    int plain = point > 0 && point <= 6, before = plain ? point : 1;
    *p = head;
    memcpy(p + 1, &text, 8);
    p[before] = '.';
    text >>= 8 * (before - 1);
    memcpy(p + before + 1, &text, 8);
    if (plain) return p + 2 + FE_MAX(more, before);
    p += more ? 2 + more : 1;
    int power = point > 0 ? point - 1 : 1 - point;
    p[0] = 'e', p[1] = point > 0 ? '+' : '-', p[2] = (uint8_t)('0' + power / 10), p[3] = (uint8_t)('0' + power % 10);
    return p + 4;
}

#endif
