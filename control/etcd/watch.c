/*
 * A watch's answer is a line that says it has begun, then a line for each change. Only the fact of
 * a change is passed on: a caller that reads the keys afresh needs no history, and so does not mind
 * what it missed or what was compacted.
 */
#include "encoding.h"

static void end_watch(struct wb_etcd *etcd)
{
	if (etcd->watched_revision)
		curl_multi_remove_handle(etcd->watcher, etcd->watch.curl);
	etcd->watched_revision = 0;
}

static void begin_watch(struct wb_etcd *etcd, const char *key, int64_t revision)
{
	json_t *span = wb_etcd_span(etcd, key),
	       *request = json_pack("{so}", "create_request", span);

	end_watch(etcd);
	json_object_set_new(span, "start_revision", wb_etcd_integer(revision + 1));
	wb_exchange_prepare(etcd, &etcd->watch, "watch", request);
	json_decref(request);
	if (!etcd->watcher)
		etcd->watcher = curl_multi_init();
	curl_multi_add_handle(etcd->watcher, etcd->watch.curl);
	etcd->watched_revision = revision;
}

/* Keys and values are in base64, so they cannot hold these words with their quotes. */
static enum wb_news take_news(struct wb_etcd *etcd)
{
	int running = 0;

	curl_multi_perform(etcd->watcher, &running);
	if (wb_exchange_has(&etcd->watch, "\"events\""))
		return WB_CHANGED;
	return !running || wb_exchange_has(&etcd->watch, "\"canceled\"") ||
			       wb_exchange_has(&etcd->watch, "\"error\"")
		       ? WB_LOST_TRACK
		       : WB_NO_NEWS;
}

enum wb_news wb_etcd_watch(struct wb_etcd *etcd, const char *key, int64_t revision,
			   int milliseconds)
{
	enum wb_news news;

	/*
	 * A member that other requests have given up on may have frozen with the watch open. The
	 * next may have been restored from a snapshot, and would wait in silence for `revision`.
	 */
	if (etcd->has_failed_over) {
		etcd->has_failed_over = false;
		end_watch(etcd);
		return WB_LOST_TRACK;
	}
	if (etcd->watched_revision != revision)
		begin_watch(etcd, key, revision);
	news = take_news(etcd);
	if (news == WB_NO_NEWS) {
		curl_multi_poll(etcd->watcher, NULL, 0, milliseconds, NULL);
		news = take_news(etcd);
	}
	if (news != WB_NO_NEWS)
		end_watch(etcd);
	return news;
}
