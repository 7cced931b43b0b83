/* The few MPI calls that mpi.lua needs. A library of its own, so that only its users load MPI.
 * MPI's default handler ends the job on any error, so none is returned. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(default)

/* False if MPI has already been finalised, after which it cannot start again. */
bool bw_mpi_start(int *rank, int *size);
/* A program that started MPI itself also ends it. */
void bw_mpi_finish(void);
void bw_mpi_abort(int status);
/* Replaces int64 or float64 values by their sum, or their maximum, over the ranks. */
void bw_mpi_reduce(void *values, int64_t count, bool is_float, bool maximum);

/* Messages go apart from any of the program's own. Every rank calls this before they are used. */
void bw_mpi_allow_messages(void);
void bw_mpi_send(const char *bytes, int length, int rank);
/* The length of the next message from that rank. */
int bw_mpi_wait_for(int rank);
void bw_mpi_receive(char *bytes, int length, int rank);

#pragma GCC visibility pop
