/* drain and undrain. */
#include "control/fleet/rollout.h"
#include "control/report/print.h"
#include "fleet.h"
#include "launch.h"

static void print_drains(const json_t *lists)
{
	const json_t *drained = json_object_get(lists, "drained"),
		     *moot = json_object_get(lists, "moot");

	if (json_array_size(drained) == 0)
		puts("Nothing is drained.");
	for (size_t i = 0; i < json_array_size(drained); i++)
		printf("%s is drained.\n", json_string_value(json_array_get(drained, i)));
	for (size_t i = 0; i < json_array_size(moot); i++)
		printf("%s is listed, but the fabric has no such part; undrain it to forget it.\n",
		       json_string_value(json_array_get(moot, i)));
}

static json_t *names_of(const struct wb_call *call)
{
	json_t *names = json_array();

	WB_EACH(name, call->operands)
		json_array_append_new(names, wb_json_bytes(*name));
	return names;
}

/* Leaves the instances that run from a fabric file. */
static bool keep_fabrics(wb_instances *instances, struct wb_error *err)
{
	bool read = true;
	size_t kept = 0;

	WB_EACH(instance, *instances) {
		struct wb_config config = {0};

		read = read && wb_instance_config(instance, &config, err);
		if (config.is_fabric)
			instances->at[kept++] = *instance;
		else
			free(instance->dir);
		wb_config_free(&config);
	}
	instances->count = kept;
	return read && (kept || wb_fail(err, "only node files are running here; mark their paths "
					     "'denied', and apply them"));
}

static enum wb_status change_drains(struct wb_call *call)
{
	json_t *request = json_pack("{ss so sb}", "request", call->verb->name, "names",
				    names_of(call), "force", wb_option(call, "force") != NULL);
	json_t *results = NULL, *result;
	wb_instances instances;

	if (wb_instances_find(&instances, call->err) && keep_fabrics(&instances, call->err))
		results = wb_instances_change(&instances, request, call->err);
	result = json_incref(json_array_get(results, instances.count - 1));
	json_object_del(result, "instance");
	if (result && call->json)
		wb_print_json(json_incref(result));
	else if (result)
		print_drains(result);
	json_decref(result);
	json_decref(results);
	json_decref(request);
	wb_instances_free(&instances);
	return results ? WB_DONE : WB_BAD;
}

static enum wb_status change_fleet_drains(struct wb_call *call, struct wb_fleet *fleet)
{
	json_t *names = names_of(call);
	json_t *result = wb_fleet_drain(fleet, names, call->verb == &wb_drain_verb,
					wb_option(call, "force") != NULL, call->err);

	json_decref(names);
	if (!result)
		return WB_BAD;
	if (!call->json)
		print_drains(result);
	if (call->operands.count)
		return wb_report_rollout(call, result);
	if (call->json)
		wb_print_json(json_incref(result));
	json_decref(result);
	return WB_DONE;
}

const struct wb_verb wb_drain_verb = {
	.name = "drain",
	.usage = "[LINK|SWITCH|PLANE]...",
	.summary = "Take part of the fabric out of use with no loss, or list what is",
	.example = "waybill drain p0-leaf0:p0-spine1 p1-spine3",
	.most = 1024,
	.options =
		(const struct wb_option[]){
			{"force", NULL, "even if it leaves a host only paths that are dead"},
			WB_FLEET_OPTIONS,
			{0},
		},
	.run = change_drains,
	.with_fleet = change_fleet_drains,
};

const struct wb_verb wb_undrain_verb = {
	.name = "undrain",
	.usage = "LINK|SWITCH|PLANE...",
	.summary = "Put it back into use",
	.example = "waybill undrain p1",
	.least = 1,
	.most = 1024,
	.options = (const struct wb_option[]){WB_FLEET_OPTIONS, {0}},
	.run = change_drains,
	.with_fleet = change_fleet_drains,
};
