/* Numbers as text that reads back exactly, for messages, labels and files. */
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "binwise.h"

static locale_t c_locale;

__attribute__((constructor)) static void find_c_locale(void) {
  c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

void bw_format_real(char text[BW_REAL_TEXT_BYTES], double value) {
  locale_t hosts = uselocale(c_locale); /* which may have a decimal comma */
  for (int digits = 15; digits <= 17; digits++) {
    snprintf(text, BW_REAL_TEXT_BYTES, "%.*g", digits, isnan(value) ? NAN : value);
    if (strtod(text, NULL) == value) break;
  }
  uselocale(hosts);
}
