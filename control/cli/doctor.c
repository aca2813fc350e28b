#include "control/health/doctor.h"

#include "control/fleet/surveys.h"
#include "control/report/print.h"
#include "fleet.h"

static enum wb_status report(const struct wb_call *call, const struct wb_diagnosis *diagnosis,
			     json_t *unheard)
{
	if (call->json) {
		json_t *json = wb_to_json(&wb_diagnosis_schema, diagnosis);

		json_object_set(json, "unheard", unheard);
		wb_print_json(json);
	} else {
		wb_diagnosis_print(diagnosis);
	}
	return diagnosis->findings.count ? WB_NO : WB_DONE;
}

static enum wb_status doctor(struct wb_call *call)
{
	struct wb_diagnosis diagnosis = {0};
	enum wb_status status = wb_diagnose_machine(&diagnosis, call->err)
					? report(call, &diagnosis, NULL)
					: WB_BAD;

	wb_schema_free(&wb_diagnosis_schema, &diagnosis);
	return status;
}

static enum wb_status doctor_fleet(struct wb_call *call, struct wb_operator *op)
{
	struct wb_diagnosis diagnosis = {0};
	json_t *unheard = NULL;
	enum wb_status status = wb_fleet_diagnose(op, &diagnosis, &unheard, call->err)
					? report(call, &diagnosis, unheard)
					: WB_BAD;

	wb_schema_free(&wb_diagnosis_schema, &diagnosis);
	json_decref(unheard);
	return status;
}

const struct wb_verb wb_doctor_verb = {
	.name = "doctor",
	.usage = "",
	.summary = "Name the links, switches and nodes that are at fault or losing traffic",
	.example = "waybill doctor",
	.options = (const struct wb_option[]){WB_FLEET_OPTIONS, {0}},
	.run = doctor,
	.with_fleet = doctor_fleet,
};
