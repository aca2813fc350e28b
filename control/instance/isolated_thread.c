#include "isolated_thread.h"

#include <unistd.h>

#include <waybill/log.h>
#include <waybill/memory.h>

struct task {
	const char *what;
	void (*run)(void *context);
	void *context;
};

static void *begin(void *argument)
{
	struct task task = *(struct task *)argument;

	free(argument);
	if (close_range(STDERR_FILENO + 1, ~0u, CLOSE_RANGE_UNSHARE) == 0)
		task.run(task.context);
	else
		wb_log("no %s: that needs Linux 5.9", task.what);
	return NULL;
}

pthread_t wb_isolated_thread(const char *what, void (*run)(void *context), void *context)
{
	struct task *task = wb_alloc(1, sizeof(*task));
	pthread_t thread;

	*task = (struct task){what, run, context};
	if (pthread_create(&thread, NULL, begin, task) == 0)
		return thread;
	wb_log("no %s: cannot start a thread", what);
	free(task);
	return 0;
}
