/* Loads, stores and atomics. Each is checked for its bounds and its alignment, for reading what was
 * never written, and for a race with another thread. */
#include <cstring>

#include "machine.h"
#include "opcode.h"

namespace ptx {
namespace {

/* The last two are volatile or relaxed accesses, and atomics. */
enum class use { READ, WRITE, ATOMIC_READ, ATOMIC_WRITE, ATOMIC_UPDATE };

/* One instruction's accesses to so many bytes, for lane after lane. */
template <use USE> class access {
public:
  access(warp &running, const instruction &given, int address_operand, size_t bytes)
      : own(running), in(given), addresses(own[in.operands[address_operand]]), size(bytes) {}

  char *bytes_of(int of_lane) {
    lane = of_lane;
    uint64_t address = addresses[lane] + in.offset;
    if (in.option) address = (uint32_t)address; /* as in shared memory */
    if (address & (size - 1)) fault("a misaligned access");
    if (size_t room = own.owner.given.code->local_bytes; address - LOCAL < room)
      return own.local_memory + lane * room + (address - LOCAL);
    if (!memory || !memory->holds(address, size)) find_region(address);
    size_t offset = address - memory->address;
    if (!memory->is_written.empty()) check_written(&memory->is_written[offset]);
    for (size_t k = 0; memory->is_watched_for_races && k < size; k += 4)
      check_order(memory->history_at(offset + k, size >= 4));
    return memory->bytes + offset;
  }

private:
  static constexpr bool READS = USE != use::WRITE && USE != use::ATOMIC_WRITE;
  static constexpr bool WRITES = USE != use::READ && USE != use::ATOMIC_READ;
  warp &own;
  const instruction &in;
  const row addresses;
  size_t size;
  region *memory = nullptr;
  int lane = 0;

  [[noreturn]] void fault(const char *what) const { own.fault(what, in, lane); }

  void find_region(uint64_t address) {
    block &all = own.owner;
    switch (address & -SPACE_BYTES) {
    case STATIC_SHARED: memory = &all.static_shared; break;
    case DYNAMIC_SHARED: memory = &all.dynamic_shared; break;
    case PARAMETERS: memory = &all.parameters; break;
    case TABLES: memory = &all.tables; break;
    default: memory = all.given.device_memory_at(address);
    }
    if (!memory || !memory->holds(address, size) || (WRITES && memory->is_read_only))
      fault(WRITES ? "a write out of bounds" : "a read out of bounds");
  }

  void check_written(uint8_t *is_written) const {
    for (size_t k = 0; k < size; k++) {
      if (READS && !is_written[k]) fault("a read of uninitialised memory");
      if (WRITES) is_written[k] = true;
    }
  }

  uint32_t thread() const { return own.owner.number * MOST_THREADS + own.first_thread + lane; }
  uint32_t differing_bits(const accesses &earlier) const {
    return (earlier.thread ^ thread()) | earlier.other_threads;
  }

  /* Whether a launch or a barrier has come between those accesses and this one. */
  bool is_separated_from(const accesses &earlier) const {
    if (earlier.time < own.owner.launch_time) return true;
    uint32_t differing = differing_bits(earlier);
    if (differing >= MOST_THREADS && memory->address > UINT32_MAX) return false;
    return earlier.time < own.owner.barrier_time ||
           (differing < WARP && earlier.time < own.sync_time);
  }

  void check_after(const accesses &earlier) const {
    if (!is_separated_from(earlier) && differing_bits(earlier)) fault("a race with another thread");
  }

  void record(accesses &earlier) const {
    earlier = {now, thread(), is_separated_from(earlier) ? 0 : differing_bits(earlier)};
  }

  void check_order(history &past) const {
    check_after(past.writes);
    if (WRITES) check_after(past.reads);
    if (USE == use::READ || USE == use::WRITE) check_after(past.atomics);
    if (USE != use::ATOMIC_READ)
      record(USE == use::READ ? past.reads : USE == use::WRITE ? past.writes : past.atomics);
  }
};

template <typename T> T element_at(const char *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename T, use USE> void load(warp &own, const instruction &in, lanes active) {
  access<USE> memory(own, in, in.vector_length, in.vector_length * sizeof(T));
  for_each_lane(active, [&](int lane) {
    const char *bytes = memory.bytes_of(lane);
    for (int k = 0; k < in.vector_length; k++)
      own.registers[in.operands[k]][lane] = bits_of(element_at<T>(bytes + k * sizeof(T)));
  });
}

template <typename T, use USE> void store(warp &own, const instruction &in, lanes active) {
  access<USE> memory(own, in, 0, in.vector_length * sizeof(T));
  for_each_lane(active, [&](int lane) {
    char *bytes = memory.bytes_of(lane);
    for (int k = 0; k < in.vector_length; k++)
      std::memcpy(bytes + k * sizeof(T), &own[in.operands[1 + k]][lane], sizeof(T));
  });
}

template <typename T, typename Update> void update(warp &own, const instruction &in, lanes active) {
  access<use::ATOMIC_UPDATE> memory(own, in, 1, sizeof(T));
  int first = (int)(chance() % WARP);
  for_each_lane(std::rotr(active, first), [&](int turn) {
    int lane = (first + turn) % WARP;
    char *bytes = memory.bytes_of(lane);
    T old = element_at<T>(bytes);
    T next = Update()(old, value_of<T>(own[in.operands[2]][lane]),
                      value_of<T>(own[in.operands.back()][lane]));
    std::memcpy(bytes, &next, sizeof next);
    own.registers[in.operands[0]][lane] = bits_of(old);
  });
}

template <typename T> handler decode_atomic(opcode &op) {
  auto by = [](auto change) -> handler { return update<T, decltype(change)>; };
  if (op.take("add")) return by([](T old, T x, T) { return old + x; });
  if (op.take("max")) return by([](T old, T x, T) { return std::max(old, x); });
  if (op.take("cas")) return by([](T old, T expected, T x) { return old == expected ? x : old; });
  if constexpr (std::is_integral_v<T>)
    if (op.take("or")) return by([](T old, T x, T) { return old | x; });
  return nullptr;
}

} // namespace

handler decode_access(opcode &op) {
  if (op.name != "ld" && op.name != "st" && op.name != "atom") return nullptr;
  op.decoded.option = op.take_one_of({"shared", "global", "local", "param", "const"}) == 0;
  bool is_atomic = op.take_one_of({"volatile", "relaxed"}) >= 0;
  op.take_one_of({"cta", "gpu"});
  op.take_one_of({"v2", "v4"}); /* which the operands show */
  op.take_one_of({"nc", "ca", "cg"});
  return op.with_type([&]<typename T>(T) -> handler {
    if (op.name == "ld") return is_atomic ? load<T, use::ATOMIC_READ> : load<T, use::READ>;
    if (op.name == "st") return is_atomic ? store<T, use::ATOMIC_WRITE> : store<T, use::WRITE>;
    if constexpr (sizeof(T) >= 4) return decode_atomic<T>(op);
    return nullptr;
  });
}

} // namespace ptx
