#include "tests/unit/analyzer/story.h"

enum { LOCK = 100, HANDLE = 200 };

static void spawn(uint32_t thread)
{
    on_thread(1);
    sync_record(SYNC_SPAWN, 1, 0);
    sync_record(SYNC_SPAWN, thread, 0);
    sync_record(SYNC_BIND, thread, HANDLE);
}

static void end_thread(void)
{
    story_record(RECORD_THREAD_ENDED, 0, NULL, 0);
    on_thread(1);
}

Test(race, nothing_orders_a_write_and_a_read)
{
    struct tensor x = ZEROS(4, 6);
    spawn(2);
    FILL(x), FINDS(race, WARNING);
    on_thread(2);
    READ(x);
    THE_END();
}

Test(race, a_lock_orders_them)
{
    struct tensor x = ZEROS(4, 6);
    spawn(2);
    FILL(x);
    sync_record(SYNC_RELEASE, 0, LOCK);
    on_thread(2);
    sync_record(SYNC_ACQUIRE, 0, LOCK);
    READ(x);
    THE_END();
}

Test(race, a_join_orders_them_and_the_end_of_a_thread_does_not)
{
    struct tensor joined = ZEROS(4, 6), unjoined = ZEROS(4, 6);
    spawn(2);
    on_thread(2);
    FILL(joined);
    FILL(unjoined), FINDS(race, WARNING);
    end_thread();
    READ(unjoined);
    sync_record(SYNC_ACQUIRE, 0, HANDLE);
    READ(joined);
    THE_END();
}

Test(race, is_still_found_after_thousands_of_threads_that_were_never_joined)
{
    struct tensor x = ZEROS(4, 6);
    for (uint32_t thread = 2; thread < 3000; thread++) {
        spawn(thread);
        on_thread(thread);
        end_thread();
    }
    spawn(3000);
    FILL(x), FINDS(race, WARNING);
    on_thread(3000);
    READ(x);
    THE_END();
}
