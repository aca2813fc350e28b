#include "hosts.h"

#define STRANGERS (1u << 16)
#define NOBODY UINT32_MAX

void wb_hosts_open(struct wb_hosts *hosts, struct wb_job *job)
{
	*hosts = (struct wb_hosts){job, .strangers = wb_alloc(STRANGERS, sizeof(struct wb_prefix))};
}

void wb_hosts_close(struct wb_hosts *hosts)
{
	WB_EACH(host, hosts->list)
		json_decref(host->peers);
	free(hosts->list.at);
	free(hosts->strangers);
	wb_intern_free(&hosts->by_address);
	wb_intern_free(&hosts->by_name);
	wb_intern_free(&hosts->pairs);
}

static size_t address_bytes(const struct wb_prefix *address)
{
	return wb_family_bits(address->family) / 8;
}

static uint32_t add_host(struct wb_hosts *hosts, const json_t *answer)
{
	const char *name = wb_json_text(answer, "node");
	uint32_t index = wb_intern(&hosts->by_name, name, strlen(name), hosts->list.count);

	if (index == hosts->list.count) {
		struct wb_replay_host *host = WB_APPEND(hosts->list);

		snprintf(host->name, sizeof(host->name), "%s", name);
		host->number = (uint32_t)wb_json_number(answer, "host");
		host->peers = json_array();
	}
	return index;
}

static uint32_t ask_owner(struct wb_hosts *hosts, struct wb_prefix address, struct wb_prefix peer)
{
	struct wb_prefix *stranger = &hosts->strangers[wb_hash_ip(address.ip) % STRANGERS];
	uint32_t index = NOBODY;
	json_t *answer;

	if (wb_intern_find(&hosts->by_address, &address.ip, address_bytes(&address), &index) ||
	    wb_prefix_compare(stranger, &address) == 0)
		return index;
	answer = wb_job_ask(hosts->job, json_pack("{ss ss}", "owner", wb_prefix_text(&address).s,
						  "peer", wb_prefix_text(&peer).s));
	if (json_object_get(answer, "node"))
		index = wb_intern(&hosts->by_address, &address.ip, address_bytes(&address),
				  add_host(hosts, answer));
	else
		*stranger = address;
	json_decref(answer);
	return index;
}

void wb_hosts_introduce(struct wb_hosts *hosts, struct wb_prefix src, struct wb_prefix dst)
{
	uint32_t from = ask_owner(hosts, src, dst), to = ask_owner(hosts, dst, src), known;
	const uint32_t pair[] = {WB_MIN(from, to), WB_MAX(from, to)};

	if (pair[1] == NOBODY || from == to ||
	    wb_intern_find(&hosts->pairs, pair, sizeof(pair), &known))
		return;
	wb_intern(&hosts->pairs, pair, sizeof(pair), 0);
	for (int i = 0; i < 2; i++)
		json_array_append_new(hosts->list.at[pair[i]].peers,
				      json_integer(hosts->list.at[pair[!i]].number));
}

struct wb_replay_host *wb_hosts_owner(const struct wb_hosts *hosts, struct wb_prefix address)
{
	uint32_t index;

	return wb_intern_find(&hosts->by_address, &address.ip, address_bytes(&address), &index)
		       ? &hosts->list.at[index]
		       : NULL;
}

json_t *wb_hosts_peers(const struct wb_hosts *hosts, const char *name)
{
	uint32_t index;

	return wb_intern_find(&hosts->by_name, name, strlen(name), &index)
		       ? hosts->list.at[index].peers
		       : NULL;
}
