#include "job.h"

const char *const wb_collective_names[] = {"ring", "all-to-all", "tree", "permutation", NULL};
