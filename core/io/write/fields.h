/* One value as a field of CSV or JSON. Each function writes at `at`, and returns where it ended. */
#pragma once

#include "binwise.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A field takes at most the first number of bytes, and the second for each byte of its text. */
enum { BW_FIELD_BYTES = BW_REAL_TEXT_BYTES, BW_BYTES_PER_TEXT_BYTE = 6 };

char *bw_put_int64(char *at, int64_t number);
/* A whole number up to 2^53 in plain digits, and any other as bw_format_real writes it. */
char *bw_put_real(char *at, double number);

/* Whether a time is in the years 0 to 9999, which are those that bw_put_time takes. */
bool bw_has_date(double seconds);
char *bw_put_time(char *at, double seconds, bool as_date);

/* Text stays text: it is quoted where need be, and never starts a spreadsheet's formula. */
char *bw_put_csv_text(char *at, const char *text, size_t length, bool is_printable);
char *bw_put_json_text(char *at, const char *text, size_t length);

#ifdef __cplusplus
}
#endif
