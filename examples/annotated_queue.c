/*
 * A library with queues of its own, described with <stridescope/annotate.h>. A queue runs its tasks in order, but only
 * when somebody needs them done. A real library would run them on a thread or a device.
 */
#include <stdio.h>
#include <stridescope/annotate.h>

enum { LENGTH = 8, MOST_TASKS = 16 };

static const struct stridescope_host host = {"queues", "1.0", "queue_"};

struct event {
    struct queue *queue;
    int tasks; /* how many the queue had been given */
};

struct queue {
    struct task {
        float *to;
        const float *from;
        struct event after;
    } tasks[MOST_TASKS];
    int count, done;
};

static struct stridescope_view describe(const float *vector)
{
    static const int64_t size = LENGTH, stride = sizeof(float);
    return (struct stridescope_view){
        .storage = {.data = vector, .bytes = LENGTH * sizeof(float)},
        .layout = {.itemsize = sizeof(float), .rank = 1, .sizes = &size, .strides = &stride},
        .kind = STRIDESCOPE_FLOAT,
    };
}

static void run(struct event until)
{
    while (until.queue && until.queue->done < until.tasks) {
        const struct task *task = &until.queue->tasks[until.queue->done++];
        run(task->after);
        for (int i = 0; task->to && i < LENGTH; i++)
            task->to[i] = 2 * task->from[i];
    }
}

static __attribute__((noinline)) void queue_double(struct queue *queue, float *to, const float *from)
{
    struct stridescope_operand operands[] = {
        {"to", STRIDESCOPE_WRITE, describe(to)},
        {"from", STRIDESCOPE_READ | STRIDESCOPE_MAY_BE_OUTPUT, describe(from)},
    };
    stridescope_stream_operation(queue, &host, "queue_double", 0, operands, 2);
    queue->tasks[queue->count++] = (struct task){to, from};
}

static void queue_record(struct queue *queue, struct event *event)
{
    stridescope_event_record(event, queue);
    *event = (struct event){queue, queue->count};
}

static __attribute__((noinline)) void queue_wait(struct queue *queue, const struct event *event)
{
    stridescope_stream_wait(queue, event);
    queue->tasks[queue->count++] = (struct task){.after = *event};
}

static void queue_finish(struct queue *queue)
{
    run((struct event){queue, queue->count});
    stridescope_stream_finished(queue);
}

/* An operation without a stream is the caller's own. */
static __attribute__((noinline)) void queue_print(const float *vector)
{
    struct stridescope_operand operand = {"vector", STRIDESCOPE_READ, describe(vector)};
    stridescope_operation(&host, "queue_print", 0, &operand, 1);
    printf("%g\n", vector[0]);
}

int main(void)
{
    static struct queue loader, worker;
    static float input[LENGTH] = {1}, first[LENGTH], second[LENGTH], output[LENGTH];
    struct event loaded;
    stridescope_stream_name(&loader, "the loader");
    stridescope_stream_name(&worker, "the worker");

    queue_double(&loader, first, input);
    queue_record(&loader, &loaded);
    queue_double(&loader, second, first);

    queue_wait(&worker, &loaded);
    queue_double(&worker, output, first);
    queue_double(&worker, output, second); /* the event was recorded too early for this */
    queue_finish(&worker);
    queue_print(output); /* 0, and not 8 */

    queue_finish(&loader);
    stridescope_event_released(&loaded);
    return 0;
}
