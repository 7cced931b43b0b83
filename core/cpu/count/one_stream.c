/* The fused and weighted strategies, with a kernel that reads its input as one stream and
 * prefetches far ahead. That pays where memory is the limit, on CPUs that deliver one stream faster
 * than several. */
#include "cpu/count/fused.h"

static const bw_strategy *usual_strategy(const bw_stream *stream) {
  return bw_counts_points(stream) ? &bw_fused_strategy : &bw_weighted_strategy;
}

static bool serves(const bw_stream *stream) {
  return stream->kernels->fuses_in_one_stream && bw_can_fuse(stream);
}

static void set_up(bw_counter *counter, const bw_stream *stream) {
  usual_strategy(stream)->set_up(counter, stream);
  counter->adding = BW_IN_ONE_STREAM;
}

static void add(const bw_counter *counter, const bw_stream *stream, void *scratch) {
  usual_strategy(stream)->add(counter, stream, scratch);
}

const bw_strategy bw_one_stream_strategy = {"one stream", serves, set_up, add};
