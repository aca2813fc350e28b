#include "guards.h"

#include <waybill/path_state.h>

#include "control/fabric/cables.h"
#include "control/fabric/drain_set.h"
#include "control/fabric/drains.h"
#include "control/fabric/reach.h"
#include "control/health/probe_test.h"
#include "control/health/survey.h"
#include "control/instance/snapshot.h"
#include "control/lab/hosts.h"

#define PROBE_ROUNDS 4
#define IF_MEANT "`waybill apply --force` if you mean it"

static bool is_same_fabric(const struct wb_fabric *old, const struct wb_fabric *new,
			   struct wb_error *err)
{
	uint32_t had = wb_clos_count(&old->clos, WB_HOST), has = wb_clos_count(&new->clos, WB_HOST);

	if (strcmp(old->name, new->name) != 0)
		return wb_fail(err,
			       "this is the fabric '%s' of %u hosts, but '%s' of %u is running; "
			       "use " IF_MEANT,
			       new->name, has, old->name, had);
	return 2 * has >= had ||
	       wb_fail(err, "this file has %u hosts, but the running fabric has %u; use " IF_MEANT,
		       has, had);
}

/* False unless it is a sound fabric. Free the configuration either way. */
static bool parse(const json_t *source, json_t *drains, struct wb_config *config)
{
	struct wb_error ignored;

	*config = (struct wb_config){0};
	return source && wb_source_parse(source, config, &ignored) && config->is_fabric &&
	       wb_drain_set_impose(drains, &config->fabric, &ignored);
}

bool wb_names_another_fabric(const json_t *old, const json_t *new)
{
	struct wb_config before, after = {0};
	bool differs = parse(old, NULL, &before) && parse(new, NULL, &after) &&
		       strcmp(before.fabric.name, after.fabric.name) != 0;

	wb_config_free(&before);
	wb_config_free(&after);
	return differs;
}

bool wb_guard_fabric(const struct wb_fabric *old, const struct wb_fabric *new, struct wb_error *err)
{
	struct wb_error ignored;

	return is_same_fabric(old, new, err) &&
	       (wb_fabric_is_connected(new, err) || !wb_fabric_is_connected(old, &ignored));
}

bool wb_adds_drains(const struct wb_fabric *old, const struct wb_fabric *new)
{
	WB_EACH(drain, new->drains) {
		bool is_old = false;

		WB_EACH(other, old->drains)
			is_old |= memcmp(drain, other, sizeof(*drain)) == 0;
		if (!is_old)
			return memcmp(&old->clos, &new->clos, sizeof(old->clos)) == 0;
	}
	return false;
}

static void drain_dead_links(struct wb_fabric *fabric, const json_t *diagnosis)
{
	struct wb_error ignored;
	json_t *finding, *link;
	struct wb_id ends[2];
	size_t i, at;

	json_array_foreach(json_object_get(diagnosis, "findings"), i, finding) {
		const char *fault = wb_json_text(finding, "fault");

		/* A link whose MTU has shrunk is dead to every full packet. */
		if (strcmp(fault, "dead") != 0 && strcmp(fault, "small_mtu") != 0)
			continue;
		json_array_foreach(json_object_get(finding, "links"), at, link)
			if (wb_clos_find_link(&fabric->clos, json_string_value(link), ends,
					      &ignored))
				wb_link_set_add(&fabric->drained_links, &fabric->clos, ends[0],
						ends[1]);
	}
}

/* Whether one of the paths that `usable` allows, or of all with NULL, avoids the drains. */
static bool has_path(const struct wb_fabric *fabric, uint32_t src, uint32_t dst,
		     const json_t *usable)
{
	const struct wb_clos *clos = &fabric->clos;
	uint32_t count = wb_clos_paths(clos, wb_clos_distance(clos, src, dst));

	for (uint32_t ev = 0; ev < count; ev++) {
		const char *state = wb_json_text(json_array_get(usable, ev), "state");
		struct wb_walk walk = wb_clos_walk(clos, src, dst, ev);

		if (strcmp(state, wb_state_name(WB_ASSUMED_BAD)) != 0 &&
		    wb_walk_is_in_service(fabric, &walk))
			return true;
	}
	return false;
}

static bool keeps_path(const struct wb_fabric *old, const struct wb_fabric *new, uint32_t src,
		       uint32_t dst, const json_t *usable, struct wb_error *err)
{
	return has_path(new, src, dst, usable) || !has_path(old, src, dst, usable) ||
	       wb_fail(err,
		       "that would cut h%u off from h%u, since their other paths are dead; "
		       "`waybill doctor` says where, and --force goes on regardless",
		       src, dst);
}

/* Of a run of hosts that have one leaf and tenant and lack the same links, two stand for all. */
static wb_numbers distinct_hosts(const struct wb_fabric *old, const struct wb_fabric *new)
{
	struct wb_reach_classes before = {0}, after = {0};
	const struct wb_clos *clos = &new->clos;
	uint32_t last[4] = {UINT32_MAX}, run = 0;
	wb_numbers hosts = {0};

	for (uint32_t leaf = 0; leaf < wb_clos_count(clos, WB_LEAF); leaf++) {
		for (uint32_t port = 0; port < clos->hosts_per_leaf; port++) {
			uint32_t host = wb_clos_host_at(clos, (struct wb_seat){leaf, port});
			const uint32_t kind[] = {leaf, new->tenant_of ? new->tenant_of[host] : 0,
						 wb_reach_class(&before, old, host, WB_SAME_LEAF),
						 wb_reach_class(&after, new, host, WB_SAME_LEAF)};

			run = memcmp(kind, last, sizeof(kind)) == 0 ? run + 1 : 1;
			if (run <= 2)
				*WB_APPEND(hosts) = host;
			memcpy(last, kind, sizeof(kind));
		}
	}
	wb_intern_free(&before.known);
	wb_intern_free(&after.known);
	return hosts;
}

bool wb_guard_paths(struct wb_fabric *old, struct wb_fabric *new, const json_t *diagnosis,
		    struct wb_error *err)
{
	bool kept = true;
	wb_numbers hosts;
	uint32_t pair[2];

	drain_dead_links(old, diagnosis);
	drain_dead_links(new, diagnosis);
	if (!wb_find_parted(new, WB_PARTED_THOUGH_CABLED, pair))
		return true;
	/* Hosts that are cut off already are no reason to refuse. */
	hosts = distinct_hosts(old, new);
	for (size_t a = 0; kept && a < hosts.count; a++)
		for (size_t b = a + 1; kept && b < hosts.count; b++)
			kept = !wb_fabric_same_tenant(new, hosts.at[a], hosts.at[b]) ||
			       keeps_path(old, new, hosts.at[a], hosts.at[b], NULL, err);
	free(hosts.at);
	return kept;
}

/* A placer's loops do not reach a far host's own links, but the paths that it is using do. */
static bool keeps_paths_in_use(const struct wb_instance *instance, const struct wb_fabric *old,
			       const struct wb_fabric *new, struct wb_error *err)
{
	struct wb_snapshot snapshot = {instance};
	struct wb_error ignored;
	bool kept = true;
	json_t *watch;
	size_t i;

	wb_snapshot_add_health(&snapshot);
	json_array_foreach(snapshot.sessions, i, watch) {
		uint32_t src, dst;

		if (kept && wb_fabric_find_host(old, wb_json_text(watch, "node"), &src, &ignored) &&
		    wb_fabric_find_host(old, wb_json_text(watch, "destination"), &dst, &ignored))
			kept = keeps_path(old, new, src, dst, json_object_get(watch, "paths"), err);
	}
	wb_snapshot_free(&snapshot);
	return kept;
}

static bool keeps_live_paths(struct wb_instance *instance, struct wb_fabric *old,
			     struct wb_fabric *new, struct wb_error *err)
{
	struct wb_error ignored;
	json_t *loops = wb_run_probe_test(&(wb_instances){instance, 1},
					  json_pack("{si}", "rounds", PROBE_ROUNDS), &ignored);
	json_t *surveys = json_pack("[{so*}]", "loops", loops);
	json_t *diagnosis = wb_surveys_diagnose(surveys, &old->clos, &ignored);
	bool kept = wb_guard_paths(old, new, diagnosis, err) &&
		    (strcmp(instance->name, WB_LAB) == 0 ||
		     keeps_paths_in_use(instance, old, new, err));

	json_decref(diagnosis);
	json_decref(surveys);
	return kept;
}

static bool keeps_busy_hosts(const char *dir, const struct wb_fabric *old,
			     const struct wb_fabric *new, struct wb_error *err)
{
	for (uint32_t host = 0; host < wb_clos_count(&old->clos, WB_HOST); host++)
		if ((host >= wb_clos_count(&new->clos, WB_HOST) ||
		     !wb_host_is_present(new, host)) &&
		    wb_lab_is_busy(dir, wb_id_text(wb_host(host)).s))
			return wb_fail(err,
				       "this file has no h%u, so the programs that run there would "
				       "be killed; use " IF_MEANT,
				       host);
	return true;
}

static bool guard(const char *name, const struct wb_record *old, const struct wb_record *new,
		  bool is_rollback, struct wb_error *err)
{
	struct wb_instance instance = wb_instance_own(name);
	struct wb_config before, after = {0};
	bool passes = true;

	if (parse(old->current, old->drains, &before) && parse(new->current, new->drains, &after))
		passes = (is_rollback ||
			  (wb_guard_fabric(&before.fabric, &after.fabric, err) &&
			   keeps_busy_hosts(instance.dir, &before.fabric, &after.fabric, err))) &&
			 (!instance.dataplane || !wb_adds_drains(&before.fabric, &after.fabric) ||
			  keeps_live_paths(&instance, &before.fabric, &after.fabric, err));
	wb_config_free(&before);
	wb_config_free(&after);
	free(instance.dir);
	return passes;
}

bool wb_guard_instance(const char *name, const struct wb_record *old, const struct wb_record *new,
		       struct wb_error *err)
{
	return guard(name, old, new, false, err);
}

bool wb_guard_rollback(const char *name, const struct wb_record *old, const struct wb_record *new,
		       struct wb_error *err)
{
	return guard(name, old, new, true, err);
}
