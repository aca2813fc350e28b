#include "deployment.h"

#include <waybill/file.h>
#include <waybill/netns.h>
#include <waybill/run_dir.h>

#include "control/fabric/cables.h"
#include "control/fabric/describe.h"
#include "control/table/compile.h"

static bool choose_hosts(const struct wb_fabric *fabric, const char *hosts, bool *chosen,
			 struct wb_error *err)
{
	const struct wb_clos *clos = &fabric->clos;
	char *list = wb_format("%s", hosts), *rest = NULL;
	uint32_t first = 0, last = wb_clos_count(clos, WB_HOST) - 1, count = 0;
	bool known = true;

	if (!hosts[0])
		memset(chosen, true, last + 1);
	for (char *range = strtok_r(list, ", ", &rest); known && range;
	     range = strtok_r(NULL, ", ", &rest)) {
		known = wb_clos_find_hosts(clos, range, &first, &last, err);
		if (known)
			memset(chosen + first, true, last - first + 1);
	}
	free(list);
	for (uint32_t host = 0; host < wb_clos_count(clos, WB_HOST); host++) {
		chosen[host] &= wb_host_is_present(fabric, host);
		count += chosen[host];
	}
	return known &&
	       ((count >= 1 && count <= WB_LAB_MAX_HOSTS) ||
		wb_fail(err, "a lab has 1 to %d hosts, not %u; choose some with --hosts h0-h7",
			WB_LAB_MAX_HOSTS, count));
}

/* Marks the chosen hosts that have the tc placer. */
static bool choose_placers(const struct wb_fabric *fabric, const char *placer, const bool *chosen,
			   bool *in_kernel, struct wb_error *err)
{
	const char *list = strchr(placer, ':');
	uint32_t hosts = wb_clos_count(&fabric->clos, WB_HOST), count = 0;

	if (strncmp(placer, "tc", 2) != 0)
		return true;
	if (!list)
		memcpy(in_kernel, chosen, hosts);
	else if (!choose_hosts(fabric, list + 1, in_kernel, err))
		return false;
	for (uint32_t host = 0; host < hosts; host++)
		count += in_kernel[host] && chosen[host];
	return count <= WB_LAB_MAX_TC_HOSTS || wb_fail(err,
						       "a lab has %d tc placers at most, not %u; "
						       "choose some with --placer tc:h0-h7",
						       WB_LAB_MAX_TC_HOSTS, count);
}

/* A tc placer's uplinks are taps in its host, named as its ports are, whose far ends the leaves
 * read. */
static void add_host(struct wb_deployment *deployment, const struct wb_fabric *fabric,
		     uint32_t host, bool in_kernel)
{
	struct wb_description *node = WB_APPEND(deployment->nodes);

	*node = wb_fabric_describe(fabric, wb_host(host));
	WB_EACH(port, node->ports) {
		port->tc = in_kernel;
		if (port->role == WB_ROLE_NIC)
			snprintf(port->device, WB_DEVICE_SIZE, WB_TAP_PREFIX "h%u", host);
		else if (in_kernel && !wb_port_is_unplugged(port))
			snprintf(port->device, WB_DEVICE_SIZE, WB_TAP_PREFIX "h%u/p%td", host,
				 port - node->ports.at - 1);
	}
}

static void add_switch(struct wb_deployment *deployment, const struct wb_fabric *fabric,
		       struct wb_id id, const bool *chosen, const bool *in_kernel)
{
	struct wb_description *node = WB_APPEND(deployment->nodes);

	*node = wb_fabric_describe(fabric, id);
	for (uint32_t port = 0; id.tier == WB_LEAF && port < fabric->clos.hosts_per_leaf; port++) {
		uint32_t host = wb_clos_below(&fabric->clos, id, port).index;

		if (!chosen[host])
			snprintf(node->ports.at[port].device, WB_DEVICE_SIZE, WB_NO_DEVICE);
		else if (in_kernel[host] && !wb_port_is_unplugged(&node->ports.at[port]))
			snprintf(node->ports.at[port].device, WB_DEVICE_SIZE,
				 WB_TAP_PREFIX "h%u/p%u", host, id.plane);
	}
}

static bool describe_lab(struct wb_deployment *deployment, struct wb_fabric *fabric,
			 const struct wb_deploy_options *options, struct wb_error *err)
{
	const struct wb_clos *clos = &fabric->clos;
	bool *chosen = wb_alloc(wb_clos_count(clos, WB_HOST), sizeof(*chosen));
	bool *in_kernel = wb_alloc(wb_clos_count(clos, WB_HOST), sizeof(*in_kernel));
	bool fits =
		(wb_clos_links(clos) <= WB_LAB_MAX_LINKS ||
		 wb_fail(err,
			 "a lab has %d links at most, and this fabric has %llu; use a smaller one",
			 WB_LAB_MAX_LINKS, (unsigned long long)wb_clos_links(clos))) &&
		choose_hosts(fabric, options->hosts ?: "", chosen, err) &&
		choose_placers(fabric, options->placer ?: "", chosen, in_kernel, err);

	/* The file's devices are those of real machines. */
	fabric->wirings.count = 0;
	for (uint32_t host = 0; fits && host < wb_clos_count(clos, WB_HOST); host++)
		if (chosen[host])
			add_host(deployment, fabric, host, in_kernel[host]);
	for (uint32_t plane = 0; fits && plane < clos->planes; plane++)
		for (enum wb_tier tier = WB_LEAF; tier < WB_TIERS; tier++)
			for (uint32_t index = 0; index < wb_clos_count(clos, tier); index++)
				add_switch(deployment, fabric, (struct wb_id){tier, plane, index},
					   chosen, in_kernel);
	free(in_kernel);
	free(chosen);
	return fits;
}

static bool describe_node(struct wb_deployment *deployment, struct wb_config *config,
			  const char *name, const struct wb_deploy_options *options,
			  struct wb_error *err)
{
	const char *where = config->is_fabric ? "add a rule under 'devices'" : "add 'device'";

	if (!wb_config_select(config, name, err))
		return false;
	WB_EACH(port, config->node.ports) {
		port->tc = strcmp(options->placer ?: "", "tc") == 0;
		if (!port->device[0])
			return wb_fail(err,
				       "port %s of %s has no device; %s, with 'none' if it is not "
				       "plugged in",
				       port->name, name, where);
	}
	*WB_APPEND(deployment->nodes) = config->node;
	config->node = wb_description_new();
	return true;
}

bool wb_deployment_load(struct wb_deployment *deployment, const struct wb_source *source,
			const char *instance, const struct wb_deploy_options *options,
			struct wb_error *err)
{
	struct wb_config config;
	bool loaded = wb_source_parse(source, &config, err);

	*deployment = (struct wb_deployment){0};
	if (loaded) {
		if (config.is_fabric && !wb_drain_set_impose(&options->drains, &config.fabric, err))
			loaded = false;
		else if (strcmp(instance, WB_LAB) != 0)
			loaded = describe_node(deployment, &config, instance, options, err);
		else if (config.is_fabric)
			loaded = describe_lab(deployment, &config.fabric, options, err);
		else
			loaded = wb_fail(err, "this is a node file; give the lab a fabric file");
		if (!loaded)
			wb_fail_in(err, source->name, "%s", err->text);
		wb_config_free(&config);
	}
	return loaded;
}

void wb_deployment_free(struct wb_deployment *deployment)
{
	WB_EACH(node, deployment->nodes)
		wb_description_free(node);
	free(deployment->nodes.at);
	*deployment = (struct wb_deployment){0};
}

const struct wb_description *wb_deployment_node(const struct wb_deployment *deployment,
						const char *name)
{
	WB_EACH(node, deployment->nodes)
		if (strcmp(node->name, name) == 0)
			return node;
	return NULL;
}

char *wb_deployment_table(const struct wb_deployment *deployment, uint64_t generation, size_t *size)
{
	char *bytes = NULL;
	FILE *out = open_memstream(&bytes, size);

	for (size_t i = 0; i < deployment->nodes.count; i++) {
		struct wb_image *image = wb_compile(&deployment->nodes.at[i]);

		image->followers = deployment->nodes.count - 1 - i;
		wb_image_seal(image, generation);
		fwrite(image, image->length, 1, out);
		free(image);
	}
	fclose(out);
	return bytes;
}
