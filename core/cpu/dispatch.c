/* Which instruction set's kernels run. That is found on first use, and can be set. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/environment.h"
#include "base/error.h"
#include "cpu/kernels.h"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static bw_kernels portable, avx2, avx2_with_avx512; /* one that this CPU cannot run has no name */
static _Atomic(const bw_kernels *) chosen;
static atomic_bool avx512_allowed;

static const bw_kernels *kernels_named(const char *name) {
  if (strcmp(name, portable.name) == 0) return &portable;
  return avx2.name && strcmp(name, avx2.name) == 0 ? &avx2 : NULL;
}

static const char *isa_names(void) { return avx2.name ? "scalar or avx2" : "scalar on this CPU"; }

static void fill_x86_kernels(void) {
#ifdef BINWISE_X86
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return; /* implies F16C */
  bw_fill_avx2_kernels(&avx2);
  /* The CPUs with these have the other extensions that core/CMakeLists.txt names. */
  if (!__builtin_cpu_supports("avx512vbmi2") || !__builtin_cpu_supports("avx512bitalg") ||
      !__builtin_cpu_supports("gfni"))
    return;
  avx2_with_avx512 = avx2;
  bw_add_avx512_kernels(&avx2_with_avx512);
#endif
}

static void look_at_machine(void) {
  bw_fill_portable_kernels(&portable);
  fill_x86_kernels();
  const char *avx512 = bw_setting("BINWISE_AVX512");
  avx512_allowed = avx2_with_avx512.name && !(avx512 && strcmp(avx512, "0") == 0);
  const char *isa = bw_setting("BINWISE_ISA");
  chosen = isa && kernels_named(isa) ? kernels_named(isa) : avx2.name ? &avx2 : &portable;
}

const bw_kernels *bw_cpu_kernels(void) {
  if (!chosen) pthread_once(&once, look_at_machine);
  const bw_kernels *kernels = chosen;
  return kernels == &avx2 && avx512_allowed ? &avx2_with_avx512 : kernels;
}

bw_status bw_check_environment(void) {
  bw_cpu_kernels();
  const char *isa = bw_setting("BINWISE_ISA");
  BW_REQUIRE(!isa || kernels_named(isa), "BINWISE_ISA must be %s, got \"%s\"", isa_names(), isa);
  BW_TRY(bw_check_thread_setting());
  const char *avx512 = bw_setting("BINWISE_AVX512");
  BW_REQUIRE(!avx512 || strcmp(avx512, "0") == 0 || strcmp(avx512, "1") == 0,
             "BINWISE_AVX512 must be 0 or 1, got \"%s\"", avx512);
  return BW_OK;
}

const char *bw_isa(void) { return bw_cpu_kernels()->name; }

bw_status bw_set_isa(const char *name) {
  bw_cpu_kernels();
  BW_REQUIRE(kernels_named(name), "name must be %s, got \"%s\"", isa_names(), name);
  chosen = kernels_named(name);
  return BW_OK;
}

bool bw_uses_avx512(void) { return bw_cpu_kernels() == &avx2_with_avx512; }

void bw_allow_avx512(bool allowed) {
  bw_cpu_kernels();
  avx512_allowed = allowed && avx2_with_avx512.name;
}
