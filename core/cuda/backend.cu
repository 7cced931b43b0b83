/* The CUDA back end's table. */
#include "cuda/runtime.cuh"

using namespace binwise;

const bw_backend bw_cuda_backend = {convert,  convert_if_fits, map,    choose,  space,
                                    extremes, reduce,          cumsum, scatter, gather,
                                    compress, search,          count};
