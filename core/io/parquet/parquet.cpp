#include "io/parquet/parquet.h"

#include <arrow/c/bridge.h>
#include <arrow/io/api.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <deque>
#include <fcntl.h>
#include <numeric>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>

#include "io/parquet/guarded.h"

extern "C" {
#include "base/error.h"
#include "base/memory.h"
#include "base/threads.h"
}

namespace {

using arrow::Result, arrow::Status;
using batch = std::shared_ptr<arrow::RecordBatch>;
using batch_reader = std::shared_ptr<arrow::RecordBatchReader>;
using input = std::shared_ptr<arrow::io::RandomAccessFile>;

/* Batch after batch needs buffers of the same sizes, and binwise's allocator keeps them for reuse.
 * With malloc or with Arrow's own, faulting in fresh pages costs as much as the decoding. */
class reusing_pool : public arrow::MemoryPool {
public:
  Status Allocate(int64_t size, int64_t alignment, uint8_t **out) override {
    void *memory;
    if (size < 0 || bw_allocate(&memory, static_cast<size_t>(size), false) != BW_OK)
      return Status::OutOfMemory("out of memory");
    *out = static_cast<uint8_t *>(memory);
    return Status::OK();
  }

  Status Reallocate(int64_t old_size, int64_t size, int64_t alignment, uint8_t **memory) override {
    uint8_t *old = *memory;
    ARROW_RETURN_NOT_OK(Allocate(size, alignment, memory));
    memcpy(*memory, old, static_cast<size_t>(std::min(old_size, size)));
    bw_free(old);
    return Status::OK();
  }

  void Free(uint8_t *memory, int64_t size, int64_t alignment) override { bw_free(memory); }

  /* Arrow requires these, but only reports them. */
  int64_t bytes_allocated() const override { return 0; }
  int64_t total_bytes_allocated() const override { return 0; }
  int64_t num_allocations() const override { return 0; }
  std::string backend_name() const override { return "binwise"; }
};

arrow::MemoryPool *memory() {
  static auto *pool = new reusing_pool; /* a buffer may be freed while the process exits */
  return pool;
}

/* ---- Parquet ---- */

/* A batch of each column fits a core's cache. Row groups are decoded side by side while their
 * values fit the second number, and a larger one is decoded as it is asked for. */
constexpr int64_t BATCH_ROWS = 1 << 16, MOST_VALUES_AHEAD = 1 << 23, MOST_BATCH_VALUES = 1 << 21;

void add_leaves(std::vector<int> &leaves, const parquet::arrow::SchemaField &field) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto &child : field.children) add_leaves(leaves, child);
}

class parquet_batches : public arrow::RecordBatchReader {
public:
  Status open(const input &file, const std::vector<int> *columns) {
    parquet::ReaderProperties bytes(memory());
    bytes.set_page_checksum_verification(true);
    bytes.enable_buffered_stream();
    parquet::arrow::FileReaderBuilder builder;
    ARROW_RETURN_NOT_OK(builder.Open(file, bytes));
    metadata = builder.raw_reader()->metadata();

    parquet::ArrowReaderProperties values(false);
    values.set_pre_buffer(false);
    int64_t width = columns ? std::ssize(*columns) : metadata->num_columns();
    values.set_batch_size(std::clamp<int64_t>(MOST_BATCH_VALUES / (width + 1), 256, BATCH_ROWS));
    for (int leaf = 0; leaf < metadata->num_columns(); leaf++)
      values.set_read_dictionary(leaf, has_dictionary_of_text(leaf));
    ARROW_ASSIGN_OR_RAISE(reader, builder.memory_pool(memory())->properties(values)->Build());

    const auto &fields = reader->manifest().schema_fields;
    for (int k = 0; k < std::ssize(fields); k++)
      if (!columns || std::ranges::binary_search(*columns, k)) add_leaves(leaves, fields[k]);
    ARROW_ASSIGN_OR_RAISE(current, reader->GetRecordBatchReader({}, leaves));
    chosen = current->schema();
    return Status::OK();
  }

  std::shared_ptr<arrow::Schema> schema() const override { return chosen; }

  Status ReadNext(batch *next) override {
    return bw_guarded([&] {
      for (*next = nullptr; !*next;) {
        if (!ahead.empty()) {
          *next = std::move(ahead.front());
          ahead.pop_front();
        } else if (current) {
          ARROW_RETURN_NOT_OK(current->ReadNext(next));
          if (!*next) current = nullptr;
        } else if (next_group < metadata->num_row_groups()) {
          ARROW_RETURN_NOT_OK(start_groups());
        } else {
          break;
        }
      }
      return Status::OK();
    });
  }

private:
  struct group {
    batch_reader reader;
    arrow::RecordBatchVector batches = {};
    Status status = {};
  };

  /* Arrow cannot give a dictionary for text that was written in a delta encoding. */
  bool has_dictionary_of_text(int leaf) const {
    if (metadata->schema()->Column(leaf)->physical_type() != parquet::Type::BYTE_ARRAY)
      return false;
    for (int k = 0; k < metadata->num_row_groups(); k++) {
      auto column = metadata->RowGroup(k)->ColumnChunk(leaf);
      for (auto encoding : column->encodings())
        if (encoding == parquet::Encoding::DELTA_BYTE_ARRAY ||
            encoding == parquet::Encoding::DELTA_LENGTH_BYTE_ARRAY)
          return false;
    }
    return true;
  }

  static void decode(const void *groups, int64_t number, int64_t next, int worker) {
    group &own = static_cast<group *>(const_cast<void *>(groups))[number];
    own.status = bw_guarded([&] { return own.reader->ToRecordBatches().Value(&own.batches); });
  }

  Status start_groups() {
    std::vector<group> groups;
    int64_t values = 0;
    for (; next_group < metadata->num_row_groups() && std::ssize(groups) < bw_threads();
         next_group++) {
      int64_t rows = std::clamp<int64_t>(metadata->RowGroup(next_group)->num_rows(), 0, INT32_MAX);
      values += rows * std::ssize(leaves);
      if (!groups.empty() && values > MOST_VALUES_AHEAD) break;
      ARROW_ASSIGN_OR_RAISE(batch_reader own, reader->GetRecordBatchReader({next_group}, leaves));
      groups.push_back({own});
    }
    if (groups.size() == 1) {
      current = groups[0].reader;
      return Status::OK();
    }
    bw_parallel(bw_threads(), std::ssize(groups), 1, decode, groups.data());
    for (group &own : groups) {
      ARROW_RETURN_NOT_OK(own.status);
      ahead.insert(ahead.end(), own.batches.begin(), own.batches.end());
    }
    return Status::OK();
  }

  std::shared_ptr<parquet::FileMetaData> metadata;
  std::unique_ptr<parquet::arrow::FileReader> reader;
  std::vector<int> leaves;
  std::shared_ptr<arrow::Schema> chosen;
  int next_group = 0;
  batch_reader current;
  std::deque<batch> ahead;
};

/* ---- IPC ---- */

/* IPC is memory as it was written, so nothing but a full check shows that it is safe to read. */
batch_reader checked(std::shared_ptr<arrow::Schema> schema, std::function<Result<batch>()> read) {
  auto read_and_check = [read = std::move(read)]() -> Result<batch> {
    batch next;
    ARROW_RETURN_NOT_OK(bw_guarded([&] { return read().Value(&next); }));
    if (next) ARROW_RETURN_NOT_OK(next->ValidateFull());
    return next;
  };
  auto batches = arrow::MakeFunctionIterator(std::move(read_and_check));
  return *arrow::RecordBatchReader::MakeFromIterator(std::move(batches), std::move(schema));
}

Result<batch_reader> open_ipc_file(const input &file, const arrow::ipc::IpcReadOptions &options) {
  ARROW_ASSIGN_OR_RAISE(auto reader, arrow::ipc::RecordBatchFileReader::Open(file, options));
  return checked(reader->schema(), [reader, next = 0]() mutable -> Result<batch> {
    return next < reader->num_record_batches() ? reader->ReadRecordBatch(next++) : batch();
  });
}

Result<batch_reader> open_ipc_stream(const input &file, const arrow::ipc::IpcReadOptions &options) {
  /* Arrow takes a stream that is cut between two batches for a whole one. */
  ARROW_ASSIGN_OR_RAISE(int64_t size, file->GetSize());
  ARROW_ASSIGN_OR_RAISE(auto last,
                        file->ReadAt(std::max<int64_t>(size - 8, 0), std::min<int64_t>(size, 8)));
  if (last->ToString() != std::string("\xff\xff\xff\xff\0\0\0\0", 8))
    return Status::Invalid("it lacks the mark that ends a stream");
  ARROW_ASSIGN_OR_RAISE(auto stream, arrow::io::RandomAccessFile::GetStream(file, 0, size));
  ARROW_ASSIGN_OR_RAISE(auto reader, arrow::ipc::RecordBatchStreamReader::Open(stream, options));
  return checked(reader->schema(), [reader] { return reader->Next(); });
}

Result<batch_reader> open(const bw_arrow_file &given, const std::vector<int> *columns) {
  input file;
  if (given.bytes) {
    file = std::make_shared<arrow::io::BufferReader>(arrow::Buffer::Wrap(given.bytes, given.size));
  } else {
    ARROW_ASSIGN_OR_RAISE(
        file, arrow::io::ReadableFile::Open(fcntl(given.descriptor, F_DUPFD_CLOEXEC, 0), memory()));
  }
  if (given.format == BW_PARQUET) {
    auto batches = std::make_shared<parquet_batches>();
    ARROW_RETURN_NOT_OK(batches->open(file, columns));
    return batches;
  }
  arrow::ipc::IpcReadOptions options;
  options.use_threads = false; /* Arrow's own pool would not survive a fork */
  options.memory_pool = memory();
  if (columns) options.included_fields = *columns;
  return (given.format == BW_IPC_FILE ? open_ipc_file : open_ipc_stream)(file, options);
}

} // namespace

bw_status bw_open_arrow_file(void *stream, const bw_arrow_file *file, const int32_t *columns,
                             int count) {
  Status status = bw_guarded([&] {
    std::vector<int> chosen(columns, columns + count);
    ARROW_ASSIGN_OR_RAISE(batch_reader batches, open(*file, columns ? &chosen : nullptr));
    return arrow::ExportRecordBatchReader(batches, static_cast<ArrowArrayStream *>(stream));
  });
  return status.ok() ? BW_OK : BW_FAIL(BW_IO_ERROR, "%s", status.message().c_str());
}
