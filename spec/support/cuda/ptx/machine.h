/* The state of a kernel that is running. One block runs at a time, and in it one warp. */
#pragma once

#include <bit>
#include <random>

#include "run.h"

namespace ptx {

struct block {
  const launch &given;
  uint32_t number = 0;
  region static_shared, dynamic_shared, parameters, tables;
  /* Time passes at each launch, block and barrier. What came before one is ordered by it. */
  uint32_t launch_time = 0, barrier_time = 0;
  int64_t instructions = 0;
};

/* The option of a barrier that also says whether any thread has a true predicate. */
constexpr int GIVES_ANY_TRUE = 1;

inline uint32_t now = 1;
inline std::minstd_rand chance;

/* Its lanes can be at different places. Those at the earliest go first, and so catch up. */
struct warp {
  block &owner;
  uint32_t first_thread;
  lanes live, running = 0;
  lanes at_barrier = 0, waiting_for_lanes = 0;
  size_t place = 0;      /* of the running lanes' next instruction */
  size_t next_place = 0; /* the nearest after that at which there are others */
  std::array<size_t, WARP> places = {};
  uint32_t sync_time = 0;
  row *registers = nullptr;
  char *local_memory = nullptr;

  const row &operator[](int operand) const {
    return operand < 0 ? owner.given.code->constants[~operand] : registers[operand];
  }

  void write(int operand, const row &values, lanes active) {
    row &into = registers[operand];
    for (uint64_t lane = 0; lane < WARP; lane++)
      into[lane] = uint64_t{active} >> lane & 1 ? values[lane] : into[lane];
  }

  lanes where_true(int predicate) const {
    const row &values = (*this)[predicate];
    uint64_t found = 0;
    for (uint64_t lane = 0; lane < WARP; lane++) found |= (values[lane] & 1) << lane;
    return (lanes)found;
  }

  /* Some of the running lanes stop, to go on from there. */
  void park(lanes stopping, size_t at);
  [[noreturn]] void fault(const std::string &what, const instruction &at, int lane) const;
};

template <typename Visit> void for_each_lane(lanes chosen, const Visit &visit) {
  for (; chosen; chosen &= chosen - 1) visit(std::countr_zero(chosen));
}

} // namespace ptx
