#include "mpi/collective.h"

#include <limits.h>
#include <mpi.h>

static bool started_here, has_messages;
static MPI_Comm messages;

bool bw_mpi_start(int *rank, int *size) {
  int started, finished, provided;
  MPI_Finalized(&finished);
  if (finished) return false;
  MPI_Initialized(&started);
  if (!started) {
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    started_here = true;
  }
  MPI_Comm_rank(MPI_COMM_WORLD, rank);
  MPI_Comm_size(MPI_COMM_WORLD, size);
  return true;
}

void bw_mpi_finish(void) {
  if (started_here) MPI_Finalize();
  started_here = false;
}

void bw_mpi_abort(int status) { MPI_Abort(MPI_COMM_WORLD, status); }

void bw_mpi_reduce(void *values, int64_t count, bool is_float, bool maximum) {
  for (int64_t done = 0; done < count; done += INT_MAX) {
    int piece = count - done < INT_MAX ? (int)(count - done) : INT_MAX;
    MPI_Allreduce(MPI_IN_PLACE, (int64_t *)values + done, piece,
                  is_float ? MPI_DOUBLE : MPI_INT64_T, maximum ? MPI_MAX : MPI_SUM, MPI_COMM_WORLD);
  }
}

void bw_mpi_allow_messages(void) {
  if (!has_messages) MPI_Comm_dup(MPI_COMM_WORLD, &messages);
  has_messages = true;
}

void bw_mpi_send(const char *bytes, int length, int rank) {
  MPI_Send(bytes, length, MPI_BYTE, rank, 0, messages);
}

int bw_mpi_wait_for(int rank) {
  MPI_Status status;
  int length;
  MPI_Probe(rank, 0, messages, &status);
  MPI_Get_count(&status, MPI_BYTE, &length);
  return length;
}

void bw_mpi_receive(char *bytes, int length, int rank) {
  MPI_Recv(bytes, length, MPI_BYTE, rank, 0, messages, MPI_STATUS_IGNORE);
}
