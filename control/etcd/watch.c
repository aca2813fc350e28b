/*
 * A watch's response is a line that says it has begun, then a line for each change. Only the fact
 * of a change is passed on: a caller that reads the keys afresh needs no history, and so does not
 * mind what it missed or what was compacted.
 */
#include "client.h"

static void end_watch(struct wb_etcd *etcd)
{
	if (etcd->watched_revision)
		curl_multi_remove_handle(etcd->watcher, etcd->watch.curl);
	etcd->watched_revision = 0;
}

static void begin_watch(struct wb_etcd *etcd, const char *key, int64_t revision)
{
	struct wb_etcd_watch_request request = {
		{wb_etcd_range_of(etcd->prefix, key), revision + 1}};
	char *body = wb_etcd_marshal(&wb_etcd_watch_schema, &request);

	end_watch(etcd);
	wb_exchange_prepare(&etcd->watch, wb_endpoint_current(&etcd->endpoints), etcd->token,
			    "watch", body);
	free(body);
	wb_schema_free(&wb_etcd_watch_schema, &request);
	if (!etcd->watcher)
		etcd->watcher = curl_multi_init();
	curl_multi_add_handle(etcd->watcher, etcd->watch.curl);
	etcd->watched_revision = revision;
}

/* Keys and values are in base64, so they cannot hold these words with their quotes. */
static enum wb_watch_result poll_watch(struct wb_etcd *etcd)
{
	int running = 0;

	curl_multi_perform(etcd->watcher, &running);
	if (wb_exchange_has(&etcd->watch, "\"events\""))
		return WB_WATCH_CHANGED;
	return !running || wb_exchange_has(&etcd->watch, "\"canceled\"") ||
			       wb_exchange_has(&etcd->watch, "\"error\"")
		       ? WB_WATCH_BROKEN
		       : WB_WATCH_UNCHANGED;
}

enum wb_watch_result wb_etcd_watch(struct wb_etcd *etcd, const char *key, int64_t revision,
				   int milliseconds)
{
	enum wb_watch_result result;

	/*
	 * A member that other requests have given up on may have frozen with the watch open. The
	 * next may have been restored from a snapshot, and would wait in silence for `revision`.
	 */
	if (etcd->has_failed_over) {
		etcd->has_failed_over = false;
		end_watch(etcd);
		return WB_WATCH_BROKEN;
	}
	if (etcd->watched_revision != revision)
		begin_watch(etcd, key, revision);
	result = poll_watch(etcd);
	if (result == WB_WATCH_UNCHANGED) {
		curl_multi_poll(etcd->watcher, NULL, 0, milliseconds, NULL);
		result = poll_watch(etcd);
	}
	if (result != WB_WATCH_UNCHANGED)
		end_watch(etcd);
	return result;
}
