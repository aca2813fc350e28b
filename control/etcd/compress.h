/* etcd limits a request to 1.5 MiB by default, so a large value is stored gzipped. */
#pragma once

#include "messages.h"

/* A copy of the value, as it is to be stored. */
struct wb_etcd_bytes wb_etcd_compress(const char *bytes, size_t size);
/* In place. A value that is not valid gzip is left as it is. */
void wb_etcd_decompress(struct wb_etcd_bytes *value);
