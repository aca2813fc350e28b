#include "rpc.h"

#include <poll.h>

#include <waybill/process.h>
#include <waybill/rpc.h>

#define POLL_MILLISECONDS 100

static bool is_not_frozen(const struct wb_instance *instance, struct wb_error *err)
{
	struct wb_liveness liveness = wb_liveness_of(instance);

	return liveness.status != WB_FROZEN ||
	       wb_fail(err, "the dataplane of %s is frozen: %s; resume or restart process %d",
		       wb_instance_title(instance), liveness.why, instance->dataplane);
}

static bool await_answer(const struct wb_instance *instance, int fd, uint64_t deadline,
			 struct wb_error *err)
{
	while (poll(&(struct pollfd){fd, POLLIN}, 1, POLL_MILLISECONDS) <= 0) {
		if (!is_not_frozen(instance, err))
			return false;
		if (wb_now() >= deadline)
			return wb_fail(err,
				       "the dataplane of %s does not answer; its log may say why",
				       wb_instance_title(instance));
	}
	return true;
}

static bool read_answer(struct wb_channel *channel, const struct wb_schema *schema, void *result,
			struct wb_error *err)
{
	json_t *answer = wb_channel_result(channel, WB_DATAPLANE, err);
	bool read = answer != NULL;

	if (read && result && !wb_from_json(schema, answer, result)) {
		wb_schema_free(schema, result);
		read = wb_fail(err, "the dataplane's answer cannot be read; if it is of another "
				    "release, restart it");
	}
	json_decref(answer);
	return read;
}

bool wb_dataplane_call(const struct wb_instance *instance, const struct wb_dataplane_request *type,
		       const void *arguments, void *result, uint64_t timeout, struct wb_error *err)
{
	uint64_t deadline = wb_now() + timeout;
	struct wb_channel channel = {0};
	bool answered = is_not_frozen(instance, err) &&
			wb_rpc_send(instance->dir, WB_DATAPLANE,
				    wb_dataplane_request_to_json(type, arguments), &channel, err) &&
			await_answer(instance, channel.fd, deadline, err) &&
			read_answer(&channel, type->result, result, err);

	wb_channel_close(&channel);
	return answered;
}
