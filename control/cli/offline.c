#include "offline.h"

#include "control/offline/runner.h"

struct untyped {
	json_t *json;
};

static json_t *write_json(const void *value)
{
	return json_incref(*(json_t *const *)value);
}

static bool read_json(const json_t *json, void *value)
{
	return (*(json_t **)value = json_deep_copy(json)) != NULL;
}

static const struct wb_codec codec = {write_json, read_json};
static WB_SCHEMA(schema, struct untyped,
		 WB_PROPERTY(struct untyped, json, .codec = &codec, .flatten = true));

static struct wb_image *compile(void *offline, const struct wb_table_query *query,
				struct wb_error *err)
{
	return ((struct wb_offline *)offline)->compile(NULL, query->node.s, err);
}

json_t *wb_offline_run(struct wb_offline *offline, struct wb_call *call, json_t *request)
{
	struct wb_runner runner = {compile, NULL, offline, .verbose = wb_option(call, "verbose")};
	json_t *result = NULL;

	wb_runner_run(&runner, &(struct wb_job_type){"bench", &schema, &schema, 1}, &request,
		      &result, call->err);
	json_decref(request);
	return result;
}
