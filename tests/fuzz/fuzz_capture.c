/* Any bytes as a capture file, read to the end and turned into frames. */
#include <sys/mman.h>
#include <unistd.h>

#include <rte_ether.h>

#include "dataplane/port/capture_in.h"
#include "dataplane/port/link_layer.h"
#include "fuzz.h"

#define MAX_RECORDS 4096 /* a few kilobytes of gzip can hold far more */

/* A record lies in the reader's window, where ASan would miss a read past its end. */
static void make_frame(struct wb_capture_record record, uint32_t vlan, void *buffer)
{
	struct rte_mbuf m = {.buf_addr = buffer, .buf_len = WB_MAX_FRAME};
	uint8_t *exact = NULL;

	if (record.captured > record.length)
		fuzz_fail("a record's lengths contradict each other");
	if (record.bytes) {
		exact = malloc(
			record.captured); /* NOLINT(*UnixAPI): empty records are a case too */
		record.bytes = exact ? memcpy(exact, record.bytes, record.captured) : NULL;
	}
	if (wb_link_layer_to_frame(&record, vlan, &m) == WB_DROP_NONE &&
	    (m.data_len < RTE_ETHER_HDR_LEN || m.data_len > m.pkt_len || m.pkt_len > WB_MAX_FRAME))
		fuzz_fail("a frame has an impossible length");
	free(exact);
}

static void read_all(const char *path)
{
	void *buffer = wb_alloc(WB_MAX_FRAME, 1);
	enum wb_read read = WB_READ_FAILED;
	struct wb_error err = {0};
	struct wb_capture_in in;
	struct wb_capture_record record;

	if (wb_capture_open(&in, path, &err))
		while ((read = wb_capture_read(&in, &record, &err)) == WB_READ_RECORD &&
		       in.records < MAX_RECORDS)
			make_frame(record, in.records % 2 ? 0 : 100, buffer);
	if ((read == WB_READ_FAILED || read == WB_READ_CUT) && !strstr(err.text, path))
		fuzz_fail("an error does not name the file");
	wb_capture_close(&in);
	free(buffer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("capture", 0);
	char path[32];

	if (fd < 0 || write(fd, data, size) != (ssize_t)size)
		fuzz_fail("cannot make a file of the input");
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	read_all(path);
	close(fd);
	return 0;
}
