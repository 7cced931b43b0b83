#include "io/patterns/patterns.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "base/error.h"

enum { MOST_MATCH_KIB = 1 << 16 };

struct bw_pattern {
  pcre2_code *code;
  pcre2_match_data *match;
  pcre2_match_context *limits;
  uint32_t groups;
};

static bw_status fail(const char *what, int error) {
  if (error == PCRE2_ERROR_NOMEMORY || error == PCRE2_ERROR_HEAP_FAILED) return bw_out_of_memory();
  PCRE2_UCHAR reason[200];
  pcre2_get_error_message(error, reason, sizeof reason);
  return BW_FAIL(BW_INVALID, "%s: %s", what, (const char *)reason);
}

void bw_pattern_free(bw_pattern *pattern) {
  pcre2_match_context_free(pattern->limits);
  pcre2_match_data_free(pattern->match);
  pcre2_code_free(pattern->code);
  free(pattern);
}

bw_status bw_pattern_new(bw_pattern **out, const char *text, size_t length) {
  int error;
  PCRE2_SIZE offset;
  uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C;
  pcre2_code *code = pcre2_compile((PCRE2_SPTR)text, length, options, &error, &offset, NULL);
  if (!code) return fail("the pattern is not valid", error);
  bw_pattern *made = malloc(sizeof *made);
  if (!made) {
    pcre2_code_free(code);
    return bw_out_of_memory();
  }
  *made = (bw_pattern){code, pcre2_match_data_create_from_pattern(code, NULL),
                       .limits = pcre2_match_context_create(NULL)};
  if (!made->match || !made->limits) {
    bw_pattern_free(made);
    return bw_out_of_memory();
  }
  pcre2_set_heap_limit(made->limits, MOST_MATCH_KIB);
  pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &made->groups);
  *out = made;
  return BW_OK;
}

bw_status bw_pattern_find(bool *matches, int64_t *span, bw_pattern *pattern, const char *text,
                          size_t length) {
  int found =
      pcre2_match(pattern->code, (PCRE2_SPTR)text, length, 0, 0, pattern->match, pattern->limits);
  if (found < 0 && found != PCRE2_ERROR_NOMATCH)
    return fail("the pattern takes too much work", found);
  int group = pattern->groups > 0;
  const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(pattern->match) + (group ? 2 : 0);
  *matches = found > 0;
  for (int k = 0; k < 2; k++)
    span[k] = found > group && offsets[k] != PCRE2_UNSET ? (int64_t)offsets[k] : -1;
  return BW_OK;
}

bw_status bw_change_case(char *into, size_t *size, const char *text, size_t length, bool to_upper) {
  bw_pattern *all;
  BW_TRY(bw_pattern_new(&all, "(?s).*", PCRE2_ZERO_TERMINATED));
  int done = pcre2_substitute(all->code, (PCRE2_SPTR)text, length, 0, PCRE2_SUBSTITUTE_EXTENDED,
                              all->match, NULL, (PCRE2_SPTR)(to_upper ? "\\U$0" : "\\L$0"),
                              PCRE2_ZERO_TERMINATED, (PCRE2_UCHAR *)into, size);
  bw_pattern_free(all);
  return done < 0 ? fail("the case cannot be changed", done) : BW_OK;
}
