/* A kernel as the PTX interpreter runs it, and reading one from the text that nvcc has written. */
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ptx {

constexpr int WARP = 32, MOST_THREADS = 1024;

/* An instruction is carried out for all the lanes of a warp at once, so a register is a row. A
 * narrow value lies in the low bits of its entry, and a predicate in the lowest. */
using row = std::array<uint64_t, WARP>;
/* A bit for each lane. */
using lanes = uint32_t;

/* The registers that come before those that a kernel declares. */
enum special_register {
  SINK,
  CARRY,
  THREAD,
  THREADS,
  BLOCK_X,
  BLOCK_Y,
  BLOCKS_X,
  BLOCKS_Y,
  LANE,
  LANES_BELOW,
  LANES_UP_TO,
  LANES_FROM,
  FIRST_DECLARED
};

/* Every space but the global one has its own range of addresses, so no address needs converting. */
constexpr uint64_t SPACE_BYTES = 1 << 28;
enum space : uint64_t {
  STATIC_SHARED = 1 * SPACE_BYTES,
  DYNAMIC_SHARED = 2 * SPACE_BYTES,
  LOCAL = 3 * SPACE_BYTES,
  PARAMETERS = 4 * SPACE_BYTES,
  TABLES = 5 * SPACE_BYTES,
};

struct warp;
struct instruction;
using handler = void (*)(warp &, const instruction &, lanes active);

struct instruction {
  handler run = nullptr;
  handler unrounded = nullptr; /* which `run` calls, if the result is not rounded to nearest */
  int option = 0;              /* whatever else the handler needs to know */
  /* Each is a register's number, or for a constant the complement of its number. The members of a
   * vector are listed one by one. */
  std::vector<int> operands;
  int guard = SINK, second_result = SINK;
  bool is_negated = false; /* the guard */
  int vector_start = 0, vector_length = 1;
  int64_t offset = 0;          /* of an address */
  std::vector<size_t> targets; /* of a branch */
  std::string_view text;
};

struct parameter {
  size_t offset, bytes;
};

struct kernel {
  std::string name;
  std::vector<instruction> code;
  std::vector<row> constants;
  std::vector<parameter> parameters;
  std::vector<char> tables; /* the module's arrays that it uses */
  int register_count = FIRST_DECLARED, most_threads = MOST_THREADS;
  size_t parameter_bytes = 0, shared_bytes = 0, local_bytes = 0;

  bool is_cubs() const { return name.starts_with("_ZN3cub"); }
  int add_constant(uint64_t bits);
};

/* The module's text must outlast the kernel. Anything in it that is not understood is fatal. */
kernel read_kernel(std::string_view module, const std::string &name);

[[noreturn]] void die(const std::string &reason);

} // namespace ptx
