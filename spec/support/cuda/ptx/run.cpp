/* Taking turns: among the blocks of a grid, the warps of a block and the lanes of a warp. */
#include <algorithm>
#include <cstdio>
#include <numeric>

#include "machine.h"

namespace ptx {

void die(const std::string &reason) {
  std::fprintf(stderr, "CUDA stand-in: %s\n", reason.c_str());
  std::abort();
}

void warp::fault(const std::string &what, const instruction &at, int lane) const {
  die(what + ", by thread " + std::to_string(first_thread + lane) + " of block " +
      std::to_string(owner.number) + ", at `" + std::string(at.text) + "` in " +
      owner.given.code->name);
}

void warp::park(lanes stopping, size_t at) {
  for_each_lane(stopping, [&](int lane) { places[lane] = at; });
  running &= ~stopping;
  next_place = 0;
}

namespace {

/* Lets the earliest lanes that can go on run, with any that are waiting for them there. */
void choose_lanes(warp &own) {
  own.park(own.running, own.place);
  lanes ready = own.live & ~own.at_barrier;
  own.place = own.next_place = SIZE_MAX;
  for_each_lane(ready & ~own.waiting_for_lanes,
                [&](int lane) { own.place = std::min(own.place, own.places[lane]); });
  for_each_lane(ready, [&](int lane) {
    if (own.places[lane] == own.place) own.running |= 1u << lane;
    if (own.places[lane] > own.place) own.next_place = std::min(own.next_place, own.places[lane]);
  });
  own.waiting_for_lanes &= ~own.running;
}

/* Until each lane has ended or is at a barrier. */
void run_warp(warp &own) {
  const instruction *code = own.owner.given.code->code.data();
  for (choose_lanes(own); own.running; choose_lanes(own))
    while (own.place < own.next_place) {
      const instruction &next = code[own.place++];
      lanes active = own.running;
      own.owner.instructions += std::popcount(active);
      if (next.guard != SINK) active &= own.where_true(next.guard) ^ (next.is_negated ? ~0u : 0);
      if (active) next.run(own, next, active);
    }
  if (int lane = std::countr_zero(own.waiting_for_lanes); lane < WARP)
    own.fault("a wait for lanes that never come", code[own.places[lane]], lane);
}

/* The registers and local memory of warps, which serve again so as to stay in the cache. */
class warp_storage {
public:
  void lend(warp &own) {
    const kernel &code = *own.owner.given.code;
    if (unused.empty()) unused.emplace_back();
    std::vector<row> &rows = lent[own.first_thread / WARP] = std::move(unused.back());
    unused.pop_back();
    rows.resize(std::max(rows.size(), code.register_count + code.local_bytes / 8 + 1));
    own.registers = rows.data();
    own.local_memory = reinterpret_cast<char *>(own.registers + code.register_count);
  }

  void take_back(const warp &own) { unused.push_back(std::move(lent[own.first_thread / WARP])); }

private:
  std::vector<std::vector<row>> unused;
  std::vector<row> lent[MOST_THREADS / WARP];
};

/* Never destroyed: Lua's finalizers may run after static destructors. */
auto &storage = *new warp_storage;

void start(warp &own) {
  storage.lend(own);
  const launch &given = own.owner.given;
  row *registers = own.registers;
  registers[THREADS].fill(given.threads);
  registers[BLOCKS_X].fill(given.blocks_x);
  registers[BLOCKS_Y].fill(given.blocks_y);
  registers[BLOCK_X].fill(own.owner.number % given.blocks_x);
  registers[BLOCK_Y].fill(own.owner.number / given.blocks_x);
  for (uint64_t lane = 0; lane < WARP; lane++) {
    registers[THREAD][lane] = own.first_thread + lane;
    registers[LANE][lane] = lane;
    registers[LANES_BELOW][lane] = (uint64_t{1} << lane) - 1;
    registers[LANES_UP_TO][lane] = (uint64_t{2} << lane) - 1;
    registers[LANES_FROM][lane] = ~uint64_t{0} << lane;
  }
}

/* Every thread that has not ended is at a barrier, which must be the same one. */
void pass_barrier(const std::vector<warp *> &warps) {
  size_t place = warps[0]->places[std::countr_zero(warps[0]->live)];
  const instruction &barrier = warps[0]->owner.given.code->code[place - 1];
  bool gives_result = barrier.option == GIVES_ANY_TRUE, is_any_true = false;
  for (warp *own : warps) {
    for_each_lane(own->live, [&](int lane) {
      if (own->places[lane] != place) own->fault("a wait at another barrier", barrier, lane);
    });
    is_any_true |= gives_result && own->where_true(barrier.operands[2]) & own->live;
    own->at_barrier = 0;
  }
  for (warp *own : warps)
    if (gives_result) own->registers[barrier.operands[0]].fill(is_any_true);
}

void run_block(block &all) {
  std::vector<warp> warps;
  std::vector<warp *> unfinished;
  warps.reserve(MOST_THREADS / WARP);
  for (uint32_t first = 0; first < all.given.threads; first += WARP) {
    auto live = (lanes)((uint64_t{1} << std::min<uint32_t>(all.given.threads - first, WARP)) - 1);
    unfinished.push_back(&warps.emplace_back(warp{all, first, live}));
  }
  for (region *shared : {&all.static_shared, &all.dynamic_shared})
    std::ranges::fill(shared->is_written, 0);
  while (!unfinished.empty()) {
    all.barrier_time = ++now;
    std::ranges::shuffle(unfinished, chance);
    for (warp *own : unfinished) {
      if (!own->registers) start(*own);
      run_warp(*own);
      if (!own->live) storage.take_back(*own);
    }
    std::erase_if(unfinished, [](const warp *own) { return !own->live; });
    if (!unfinished.empty()) pass_barrier(unfinished);
  }
}

region read_only(space address, const std::vector<char> &bytes) {
  return {address, bytes.size(), const_cast<char *>(bytes.data()), true, false, {}};
}

/* CUB reads shared memory that it has not written, and then leaves the values unused. */
region shared_memory(space address, std::vector<char> &bytes, const kernel &code) {
  return {address, bytes.size(), bytes.data(),
          false,   true,         std::vector<uint8_t>(code.is_cubs() ? 0 : bytes.size())};
}

} // namespace

int64_t run(const launch &given) {
  const kernel &code = *given.code;
  std::vector<char> static_bytes(code.shared_bytes), dynamic_bytes(given.dynamic_shared_bytes);
  block all = {given,
               0,
               shared_memory(STATIC_SHARED, static_bytes, code),
               shared_memory(DYNAMIC_SHARED, dynamic_bytes, code),
               read_only(PARAMETERS, given.parameters),
               read_only(TABLES, code.tables),
               ++now};
  std::vector<uint32_t> order((size_t)given.blocks_x * given.blocks_y);
  std::iota(order.begin(), order.end(), 0);
  /* CUB's blocks wait for earlier ones, which a GPU starts first. */
  if (!code.is_cubs()) std::ranges::shuffle(order, chance);
  for (uint32_t number : order) {
    all.number = number;
    run_block(all);
  }
  return all.instructions;
}

} // namespace ptx
