/* How tests watch and disturb the stand-in. Lua reads these declarations too. */

/* What has happened since the process began. */
typedef struct {
  int64_t launches, cub_launches, memsets, allocations, uploads;
  int64_t attribute_queries, event_records;
  int64_t instructions;   /* of PTX, once for each thread that has come to one */
  int64_t waits;          /* of any kind */
  int64_t device_waits;   /* those for every stream */
  int64_t pool_shrinks;   /* times that a pool gave memory back to the system */
  int64_t contexts;       /* a bit for each device that has one */
  int64_t driver_started; /* 0 or 1 */
  /* As they are now. */
  int64_t bytes_allocated, launches_queued, multiprocessors, shared_bytes, architecture;
} stand_in_tally;

stand_in_tally *stand_in_watch(void);
/* Ends the process if one has an instruction that the interpreter lacks. Returns their number. */
int64_t stand_in_read_every_kernel(void);
void stand_in_set_capacity(int64_t bytes);
/* Of the calls that queue work, the one after this many more fails. -1 calls that off. It returns
 * what was left of the previous number, which is -1 once the failure has come. */
int64_t stand_in_fail_after(int64_t calls);
