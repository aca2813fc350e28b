#include <waybill/drops.h>

static const struct {
	const char *name, *help;
} reasons[WB_DROP_END] = {[WB_DROP_NONE] = {"none", "the packet was not dropped"},
#define X(constant, name, help) [WB_DROP_##constant] = {name, help},
			  WB_DROP_LIST(X)
#undef X
};

const char *wb_drop_name(enum wb_drop reason)
{
	return reasons[reason].name;
}

const char *wb_drop_help(enum wb_drop reason)
{
	return reasons[reason].help;
}
