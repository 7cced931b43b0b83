/* Most numbers in files are a few digits with a point. Their lengths vary, so a loop over their
 * bytes is mispredicted; this reads all the bytes at once, as one word. */
#pragma once

#include "io/rows/splitter.h"

#define BW_EACH_BYTE(byte) (0x0101010101010101ULL * (byte))

/* Says whether the field is a number of at most eight bytes after any minus sign. The result is
 * exact, as it is the quotient of two integers that float64 holds. */
static inline bool bw_parse_short_number(double *value, bw_field field, char decimal) {
  static const double POWERS[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
  bool is_negative = *field.text == '-';
  size_t length = field.length - is_negative;
  if (length < 1 || length > 8 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__) return false;

  /* Each digit becomes its value, and the last lands in the highest byte. */
  uint64_t digits;
  memcpy(&digits, field.text + is_negative, sizeof digits);
  digits = (digits ^ BW_EACH_BYTE('0')) << 8 * (8 - length);
  uint64_t others =
      (((digits & BW_EACH_BYTE(0x7f)) + BW_EACH_BYTE(0x76)) | digits) & BW_EACH_BYTE(0x80);

  int places = 0;
  if (others) { /* it must be one point, over which the digits before it move up */
    int shift = __builtin_ctzll(others) - 7;
    if (others & (others - 1) || (char)((digits >> shift) ^ '0') != decimal || !decimal ||
        length == 1)
      return false;
    uint64_t before = ((uint64_t)1 << shift) - 1;
    digits = (digits & before) << 8 | (digits & ~before << 8);
    places = 7 - shift / 8;
  }

  /* Neighbours are joined into numbers of two digits, then of four, and then of eight. */
  digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
  digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
  digits = (digits * 10000 + (digits >> 32)) & 0xffffffff;
  *value = (double)(int64_t)digits / POWERS[places] * (1 - 2 * is_negative);
  return true;
}
