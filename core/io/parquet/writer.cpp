/* Writing Parquet. Arrow encodes the rows as they come, and holds one row group at a time. */
#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/writer.h>

#include "io/parquet/guarded.h"
#include "io/parquet/parquet.h"

extern "C" {
#include "base/error.h"
}

namespace {

using arrow::Status;

/* Readers decode row groups side by side, so a long file should have many. */
constexpr int64_t MOST_GROUP_ROWS = 1 << 17, MOST_GROUP_BYTES = 64 << 20;
/* A column with more distinct values than fit here is written plainly. Arrow's own limit would hold
 * a whole row group of numbers, and hashing those takes several times as long as all else. */
constexpr int64_t MOST_DICTIONARY_BYTES = 64 << 10;

struct sink_stream : arrow::io::OutputStream {
  bw_sink *sink = nullptr;
  int64_t position = 0;
  std::string failure; /* in the sink's own words, to which Arrow would add */

  Status Write(const void *bytes, int64_t count) override {
    position += count;
    if (!sink || bw_sink_write(sink, bytes, static_cast<size_t>(count)) == BW_OK)
      return Status::OK();
    sink = nullptr;
    failure = bw_error_message();
    return Status::IOError(failure);
  }

  arrow::Result<int64_t> Tell() const override { return position; }
  Status Close() override { return Status::OK(); }
  bool closed() const override { return false; }
};

} // namespace

struct bw_parquet_writer {
  std::shared_ptr<sink_stream> destination = std::make_shared<sink_stream>();
  std::unique_ptr<parquet::arrow::FileWriter> file;
  int64_t group_rows = 0, group_bytes = 0;

  /* Arrow ends a file as it frees it, and in a pipe an abandoned one would then look whole. */
  ~bw_parquet_writer() { destination->sink = nullptr; }

  Status open(const arrow::Schema &schema) {
    parquet::WriterProperties::Builder properties;
    properties.memory_pool(arrow::system_memory_pool())->enable_page_checksum();
    properties.dictionary_pagesize_limit(MOST_DICTIONARY_BYTES);
    if (arrow::util::Codec::IsAvailable(arrow::Compression::SNAPPY))
      properties.compression(arrow::Compression::SNAPPY);
    return parquet::arrow::FileWriter::Open(schema, arrow::system_memory_pool(), destination,
                                            properties.build())
        .Value(&file);
  }

  Status add(const arrow::RecordBatch &batch) {
    if (group_rows >= MOST_GROUP_ROWS || group_bytes >= MOST_GROUP_BYTES) {
      ARROW_RETURN_NOT_OK(file->NewBufferedRowGroup());
      group_rows = group_bytes = 0;
    }
    group_rows += batch.num_rows();
    group_bytes += arrow::util::TotalBufferSize(batch);
    return file->WriteRecordBatch(batch);
  }

  Status write(ArrowArrayStream *stream) {
    ARROW_ASSIGN_OR_RAISE(auto batches, arrow::ImportRecordBatchReader(stream));
    if (!file) ARROW_RETURN_NOT_OK(open(*batches->schema()));
    for (auto batch : *batches) {
      ARROW_RETURN_NOT_OK(batch);
      if ((*batch)->num_rows() > 0) ARROW_RETURN_NOT_OK(add(**batch));
    }
    return Status::OK();
  }

  bw_status report(const Status &status) const {
    if (!destination->failure.empty())
      return BW_FAIL(BW_IO_ERROR, "%s", destination->failure.c_str());
    if (status.IsOutOfMemory()) return bw_out_of_memory();
    return status.ok() ? BW_OK : BW_FAIL(BW_IO_ERROR, "%s", status.message().c_str());
  }
};

bw_status bw_parquet_writer_new(bw_parquet_writer **out, bw_sink *sink) {
  Status status = bw_guarded([&] {
    *out = new bw_parquet_writer;
    (*out)->destination->sink = sink;
    return Status::OK();
  });
  return status.ok() ? BW_OK : bw_out_of_memory();
}

bw_status bw_parquet_write(bw_parquet_writer *writer, void *stream) {
  return writer->report(
      bw_guarded([&] { return writer->write(static_cast<ArrowArrayStream *>(stream)); }));
}

bw_status bw_parquet_end(bw_parquet_writer *writer) {
  return writer->report(bw_guarded([&] { return writer->file->Close(); }));
}

void bw_parquet_writer_free(bw_parquet_writer *writer) { delete writer; }
