/* Prints the CPU quota of the made-up root folder given. */
#include <stdio.h>

#include "os/cpus.h"

int main(int argc, char **argv) { printf("%d\n", bw_cpu_quota(argv[1])); }
