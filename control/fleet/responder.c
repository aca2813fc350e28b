#include "responder.h"

#include <stdatomic.h>

#include "control/health/collect.h"
#include "control/instance/isolated_thread.h"
#include "rebalance.h"

#define ANSWER_SECONDS 120 /* for which an answer that nobody collects stays in etcd */

struct wb_surveyor {
	const char *node;
	char *key;
	json_t *question, *answer;
	pthread_t thread;
	atomic_bool is_done;
};

static json_t *survey_answer(const wb_instances *instances, const json_t *question)
{
	struct wb_config config = {0};
	struct wb_error err;
	struct wb_health_report report = {0};
	wb_strings peers = {0};
	json_t *answer, *peer;
	size_t i;

	json_array_foreach(json_object_get(question, "peers"), i, peer)
		if (json_is_string(peer))
			wb_strings_add(&peers, json_string_value(peer));
	answer = wb_instance_config(instances->at, &config, &err) &&
				 (config.is_fabric || wb_fail(&err, "it runs from a node file")) &&
				 wb_health_report_collect(&report, instances, &config.fabric,
							  &err) &&
				 wb_health_report_probe_peers(&report, instances, &config.fabric,
							      &peers, &err)
			 ? wb_to_json(&wb_health_report_schema, &report)
			 : wb_error_to_json(&err);
	wb_config_free(&config);
	wb_strings_free(&peers);
	wb_schema_free(&wb_health_report_schema, &report);
	return answer;
}

static void survey(void *context)
{
	struct wb_surveyor *surveyor = context;
	struct wb_instance instance = wb_instance_get(surveyor->node);
	const wb_instances instances = {&instance, 1};

	surveyor->answer = wb_rebalance_answer(&instances, surveyor->question);
	if (!surveyor->answer)
		surveyor->answer = survey_answer(&instances, surveyor->question);
	free(instance.dir);
	surveyor->is_done = true;
}

bool wb_responder_stop(struct wb_responder *answers)
{
	struct wb_surveyor *surveyor = answers->surveyor;

	if (!surveyor || (surveyor->thread && !surveyor->is_done))
		return !surveyor;
	if (surveyor->thread)
		pthread_join(surveyor->thread, NULL);
	json_decref(surveyor->question);
	json_decref(surveyor->answer);
	free(surveyor->key);
	free(surveyor);
	answers->surveyor = NULL;
	return true;
}

static void take_up(struct wb_responder *answers, const struct wb_kv *entry)
{
	json_t *question = wb_entry_json(entry);
	const json_t *nodes = json_object_get(question, "nodes");
	struct wb_surveyor *surveyor;

	answers->revision = entry->revision;
	if (nodes && !json_object_get(nodes, answers->node)) {
		json_decref(question);
		return;
	}
	surveyor = answers->surveyor = wb_alloc(1, sizeof(*surveyor));
	surveyor->node = answers->node;
	surveyor->key =
		wb_format(WB_KEY_REPLIES "%s/%s", entry->key + strlen(WB_KEY_QUERIES), answers->id);
	surveyor->question = question;
	surveyor->thread = wb_isolated_thread("survey", survey, surveyor);
	if (!surveyor->thread)
		wb_responder_stop(answers);
}

static bool send_answer(struct wb_etcd *etcd, const struct wb_surveyor *surveyor,
			struct wb_error *err)
{
	int64_t lease = wb_lease_grant(etcd, ANSWER_SECONDS, err);
	struct wb_txn txn;

	if (!lease)
		return false;
	txn = wb_txn_begin(etcd);
	wb_txn_put_json(&txn, surveyor->key, surveyor->answer, lease);
	return wb_txn_commit(&txn, err) > 0;
}

bool wb_responder_poll(struct wb_responder *answers, struct wb_etcd *etcd,
		       const struct wb_desired_state *desired, struct wb_error *err)
{
	const struct wb_kv *next = NULL;

	if (answers->surveyor && !answers->surveyor->is_done)
		return true;
	if (answers->surveyor) {
		bool sent = send_answer(etcd, answers->surveyor, err);

		wb_responder_stop(answers);
		return sent;
	}
	/* Revisions go back when etcd is restored. */
	if (answers->revision > desired->entries.revision)
		answers->revision = 0;
	WB_EACH(entry, desired->entries.list)
		if (strncmp(entry->key, WB_KEY_QUERIES, strlen(WB_KEY_QUERIES)) == 0 &&
		    entry->revision > answers->revision &&
		    (!next || entry->revision < next->revision))
			next = entry;
	if (next)
		take_up(answers, next);
	return true;
}
