"""Threads, and forks and signals among them."""

import pytest
from processes import gaps, hazards

LOCKING_PLUGIN = """
#include <pthread.h>
static pthread_mutex_t lock;
void under_lock(void (*routine)(void)) { pthread_mutex_lock(&lock); routine(); pthread_mutex_unlock(&lock); }
"""


@pytest.mark.parametrize(
    ("scene", "count"),
    [("many_threads", 640), ("fork_among_threads", 20), ("fork_under_loader_lock", 1), ("post_from_signal_handler", 1)],
)
def test_every_hazard_is_counted(play, scenes, scene, count):
    done, result = play(scenes, scene)
    assert (done.stdout, hazards(result), gaps(result)) == ("done\n", count, ""), done.stderr


def test_the_locks_of_a_plugin_that_is_loaded_late_order_threads(stage, scenes, compile_c):
    done, result = stage.live(scenes, "share_under_lock_of_plugin", compile_c(LOCKING_PLUGIN, "-shared", "-fPIC"))
    assert (done.returncode, hazards(result)) == (0, 0)
