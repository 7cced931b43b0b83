/* A range of memory, with what is needed to catch uninitialised reads and races in it. */
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

namespace ptx {

/* The latest accesses of one kind to one place. A thread's number has its block in the high bits,
 * then its warp, and then its lane. */
struct accesses {
  uint32_t time, thread;
  uint32_t other_threads; /* the bits in which their numbers differ from `thread` */
};

struct history {
  accesses reads, writes, atomics;
};

struct region {
  uint64_t address = 0;
  size_t size = 0;
  char *bytes = nullptr;
  bool is_read_only = false, is_watched_for_races = false;
  std::vector<uint8_t> is_written; /* for each byte; it is empty where that is not checked */

  bool holds(uint64_t first, size_t count) const {
    return first - address < size && count <= size - (first - address);
  }

  /* Words are kept apart from smaller units, so a race between the two goes unseen. */
  history &history_at(size_t offset, bool is_word) {
    auto &all = is_word ? word_histories : byte_histories;
    size_t unit = is_word ? 4 : 1;
    if (!all) all.reset(static_cast<history *>(std::calloc(size / unit + 1, sizeof(history))));
    return all[offset / unit];
  }

  /* They come from calloc, which spends nothing on the pages that are never used. */
  using histories = std::unique_ptr<history[], decltype(&std::free)>;
  histories word_histories = {nullptr, std::free}, byte_histories = {nullptr, std::free};
};

} // namespace ptx
