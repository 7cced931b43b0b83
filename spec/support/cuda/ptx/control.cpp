/* Branches, barriers, and the instructions that the lanes of a warp carry out together. */
#include "machine.h"
#include "opcode.h"

namespace ptx {
namespace {

void branch(warp &own, const instruction &in, lanes active) {
  if (active == own.live)
    own.place = in.targets[0];
  else
    own.park(active, in.targets[0]);
}

void branch_by_index(warp &own, const instruction &in, lanes active) {
  for_each_lane(active, [&](int lane) {
    own.park(1u << lane, in.targets.at((uint32_t)own[in.operands[0]][lane]));
  });
}

void end(warp &own, const instruction &, lanes active) {
  own.park(active, 0);
  own.live &= ~active;
  own.waiting_for_lanes = 0;
}

void wait_at_barrier(warp &own, const instruction &, lanes active) {
  own.park(active, own.place);
  own.at_barrier |= active;
}

/* One block runs at a time, and it sees every store at once. */
void do_nothing(warp &, const instruction &, lanes) {}

/* ---- Lanes together. The last operand says which lanes take part. ---- */

using lane_result = uint64_t (*)(warp &, const instruction &, lanes members, int lane);

template <lane_result RESULT> void together(warp &own, const instruction &in, lanes active) {
  const row &members = own[in.operands.back()];
  lanes awaited = 0;
  for_each_lane(active, [&](int lane) { awaited |= members[lane] & own.live; });
  if (awaited & ~active) {
    own.park(active, own.place - 1);
    own.waiting_for_lanes |= active;
    return;
  }
  row results = {};
  for_each_lane(active, [&](int lane) {
    if (!(members[lane] >> lane & 1)) own.fault("a lane that is not in its own mask", in, lane);
    results[lane] = RESULT(own, in, members[lane] & active, lane);
  });
  if (in.operands.size() > 1) own.write(in.operands[0], results, active);
}

uint64_t synchronize(warp &own, const instruction &, lanes members, int lane) {
  if (lane == std::countr_zero(members)) own.sync_time = ++now;
  return 0;
}

enum { BALLOT, ALL, ANY };

uint64_t vote(warp &own, const instruction &in, lanes members, int) {
  lanes ayes = own.where_true(in.operands[1]) & members;
  return in.option == BALLOT ? ayes : in.option == ALL ? ayes == members : ayes != 0;
}

enum { UP, DOWN, BUTTERFLY, INDEXED };

uint64_t shuffle(warp &own, const instruction &in, lanes, int lane) {
  int given = (int)own[in.operands[2]][lane] & 31, bounds = (int)own[in.operands[3]][lane];
  int segment = bounds >> 8 & 31, limit = (lane & segment) | (bounds & 31 & ~segment);
  int sources[] = {lane - given, lane + given, lane ^ given, (lane & segment) | (given & ~segment)};
  int source = sources[in.option];
  bool is_in_range = in.option == UP ? source >= limit : source <= limit;
  own.registers[in.second_result][lane] = is_in_range;
  return own[in.operands[1]][is_in_range ? source : lane];
}

uint64_t add_up(warp &own, const instruction &in, lanes members, int) {
  uint64_t sum = 0;
  for_each_lane(members, [&](int lane) { sum += own[in.operands[1]][lane]; });
  return sum;
}

} // namespace

handler decode_control(opcode &op) {
  if (op.name == "bra") op.take("uni");
  if (op.name == "bra") return branch;
  if (op.name == "brx" && op.take("idx")) return branch_by_index;
  if (op.name == "exit") return end;
  if (op.name == "membar" || op.name == "nanosleep" || op.name == "griddepcontrol") {
    op.modifiers.clear();
    return do_nothing;
  }
  if (op.name == "bar" && op.take("warp") && op.take("sync")) return together<synchronize>;
  if (op.name == "bar" && op.take("sync")) return wait_at_barrier;
  if (op.name == "bar" && op.take("red") && op.take("or") && op.take("pred"))
    return op.with_option(GIVES_ANY_TRUE, wait_at_barrier);
  if (op.name == "vote" && op.take("sync") && op.take_one_of({"b32", "pred"}) >= 0)
    return op.with_option(op.take_one_of({"ballot", "all", "any"}), together<vote>);
  if (op.name == "shfl" && op.take("sync") && op.take("b32"))
    return op.with_option(op.take_one_of({"up", "down", "bfly", "idx"}), together<shuffle>);
  if (op.name == "redux" && op.take("sync") && op.take("add") &&
      op.take_one_of({"s32", "u32"}) >= 0)
    return together<add_up>;
  return nullptr;
}

} // namespace ptx
