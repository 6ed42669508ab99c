#include "daemon/system/task.h"

#include <limits.h>

/* libuv has one pool for the whole process, and so these are the process's too. */
static struct lane {
    int most, running;
    STAILQ_HEAD(, task) waiting;
} lanes[TASK_LANES] = {
    [TASK_PROMPT] = {INT_MAX, 0, STAILQ_HEAD_INITIALIZER(lanes[TASK_PROMPT].waiting)},
    [TASK_HUNGRY] = {1, 0, STAILQ_HEAD_INITIALIZER(lanes[TASK_HUNGRY].waiting)},
    [TASK_SYNC] = {8, 0, STAILQ_HEAD_INITIALIZER(lanes[TASK_SYNC].waiting)},
    [TASK_CLEANUP] = {2, 0, STAILQ_HEAD_INITIALIZER(lanes[TASK_CLEANUP].waiting)},
    [TASK_ENCODING] = {TASK_ENCODERS, 0, STAILQ_HEAD_INITIALIZER(lanes[TASK_ENCODING].waiting)},
};

static void run_on_pool(uv_work_t *request)
{
    struct task *task = request->data;
    if (!task->cancelled)
        task->run(task->context);
}

static void submit_waiting(struct lane *lane);

static void finish(uv_work_t *request, int status)
{
    (void)status;
    struct task *task = request->data;
    lanes[task->lane].running--;
    submit_waiting(&lanes[task->lane]);
    task->busy = false;
    task->on_done(task->context);
}

static void submit_waiting(struct lane *lane)
{
    for (struct task *task; lane->running < lane->most && (task = STAILQ_FIRST(&lane->waiting));) {
        STAILQ_REMOVE_HEAD(&lane->waiting, link);
        lane->running++;
        uv_queue_work(task->loop, &task->request, run_on_pool, finish);
    }
}

void task_start(struct task *task, uv_loop_t *loop, enum task_lane lane, task_step *run,
                task_step *on_done, void *context)
{
    task->busy = true;
    task->lane = lane;
    task->run = run;
    task->on_done = on_done;
    task->context = context;
    task->loop = loop;
    task->request.data = task;
    STAILQ_INSERT_TAIL(&lanes[lane].waiting, task, link);
    submit_waiting(&lanes[lane]);
}

void task_cancel(struct task *task)
{
    task->cancelled = true;
}
