#include "last_good.h"

#include <errno.h>
#include <unistd.h>

#include <waybill/channel.h>
#include <waybill/file.h>

#define FORMAT 1

bool wb_last_good_save(const char *path, const struct wb_desired_config *order,
		       struct wb_error *err)
{
	json_t *state = json_pack("{si sO sO}", "format", FORMAT, "source", order->source, "drains",
				  order->drains);
	char *text = json_dumps(state, 0);
	bool saved = wb_file_holds(path, text, strlen(text)) ||
		     wb_file_keep(path, text, strlen(text), err);

	free(text);
	json_decref(state);
	return saved;
}

json_t *wb_last_good_load(const char *path, struct wb_error *err)
{
	json_t *state = json_load_file(path, JSON_ALLOW_NUL, NULL);

	if (wb_json_number(state, "format") == FORMAT &&
	    json_is_object(json_object_get(state, "source")) &&
	    json_is_object(json_object_get(state, "drains")))
		return state;
	if (access(path, R_OK) == 0)
		wb_fail_in(err, path, "it is damaged, or from a later release");
	else
		wb_fail_in(err, path, "cannot read it: %s", strerror(errno));
	json_decref(state);
	return NULL;
}
