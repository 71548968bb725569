"""Merging the results of ranks and shards."""

import os
import pty
import threading
import time

import pytest
from reporting import finding, frame, process, result


def shard(rank, *findings):
    findings = [one | {"ranks": [rank], "pids": [100 + rank], "tests": [f"t{rank % 2}"]} for one in findings]
    return result(*findings, processes=[process(pid=100 + rank, rank=rank)])


def storage_node(number, line):
    layout = {"offset": 0, "itemsize": 4, "sizes": [12], "strides": [4]}
    base, child = 10 * number, 10 * number + 1
    views = [{"id": base, **layout}, {"id": child, "parent": base, "label": f"line {line}", **layout}]
    return {"id": number, "bytes": 48, "made_at": frame(line), "views": views, "links": [[base, child]]}


def test_equal_findings_fold_with_their_ranks(workspace):
    status, merged = workspace.judged(shard(2, finding(count=3)), shard(0, finding(), finding(20)), shard(1))
    folded, single = merged["findings"]
    assert status == 66
    assert [folded[key] for key in ("count", "ranks", "pids", "tests")] == [4, [0, 2], [102, 100], ["t0"]]
    assert single["ranks"] == [0] and single["fingerprint"] != folded["fingerprint"]
    assert len(merged["processes"]) == 3


def test_a_thousand_shards(workspace):
    names = [workspace.save(f"{rank}.json", shard(rank, finding())) for rank in reversed(range(1000))]
    (folded,) = workspace.judged(*names, "./7.json", "--shards=1000")[1]["findings"]
    assert (folded["count"], folded["ranks"], len(folded["pids"])) == (1000, list(range(1000)), 20)


@pytest.mark.parametrize(
    ("argument", "status", "said"),
    [
        (result(processes=[process(rank=1, complete=False)]), 69, "of rank 1 is incomplete"),
        (result(processes=[]), 69, "input1.json saw no tensor operation"),
        ("--shards=2", 69, "only 1 of 2 shards"),
        ("missing.json", 65, "cannot read missing.json"),
    ],
)
def test_one_bad_shard_fails_the_merge(workspace, argument, status, said):
    done = workspace.report(shard(0), argument, "--json", "merged.json")
    assert (done.returncode, done.stderr.count(said)) == (status, 1)
    assert workspace.report("merged.json").returncode == status


def test_a_finding_decides_the_status_and_a_missing_shard_is_still_said(workspace):
    done = workspace.report(shard(0, finding()), "--shards=2")
    assert (done.returncode, done.stderr.count("only 1 of 2 shards")) == (66, 1)


def test_a_finding_stays_accepted_only_if_every_shard_accepted_it(workspace):
    accepted = finding(baselined=True)
    assert workspace.report(shard(0, accepted), shard(1, accepted)).returncode == 0
    assert workspace.report(shard(0, accepted), shard(1, finding())).returncode == 66


def test_graphs_are_renumbered_and_findings_follow(workspace):
    shards = []
    for line in (20, 30):
        one = finding(line)
        one["storages"][0]["node"], one["views"][0]["node"] = 2, 21
        own = storage_node(2, line) | {"twins": [{"storage": 1, "start": 0}]}
        shards.append(result(one, graph={"storages": [storage_node(1, 3), own]}))
    _, merged = workspace.judged(*shards)

    graph = merged["graph"]
    storages = {node["id"]: node for node in graph["storages"]}
    assert (len(storages), graph["storages_left_out"], graph["views_left_out"]) == (3, 1, 2)
    assert len({view["id"] for node in storages.values() for view in node["views"]}) == 6
    assert [len(node["twins"]) for node in storages.values()] == [0, 1, 0]
    for one in merged["findings"]:
        node = storages[one["storages"][0]["node"]]
        base, child = node["views"]
        assert (child["id"], child["label"]) == (one["views"][0]["node"], f"line {one['location']['line']}")
        assert node["links"] == [[child["parent"], child["id"]]] and child["parent"] == base["id"]


def test_slow_work_shows_progress_on_a_terminal(workspace):
    def deliver_late():
        with open(workspace.folder / "slow", "wb") as pipe:
            time.sleep(0.5)
            pipe.write((workspace.folder / "input1.json").read_bytes())

    os.mkfifo(workspace.folder / "slow")
    threading.Thread(target=deliver_late, daemon=True).start()
    reader, terminal = pty.openpty()
    workspace.report("slow", result(), "--color=never", env={"TERM": "xterm"}, stderr=terminal)
    text = b""
    while b"\n" not in text:
        text += os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)
    assert b"reading, 50%" in text and b"\r\x1b[Kstridescope: no findings" in text
