"""Builds result documents that no short program would produce."""


def at(line, file="train.py", own=True, function="step"):
    return {"file": file, "line": line, "function": function, "own": own}


def view(offset, sizes, strides, itemsize=4, **more):
    return {"offset": offset, "itemsize": itemsize, "sizes": sizes, "strides": strides, **more}


def storage(size, start=0, **more):
    return {"start": start, "bytes": size, "device": "cpu", **more}


def finding(line=1, views=(), storages=(), **more):
    return {
        "rule": "overlap",
        "level": "error",
        "message": f"message {line}",
        "operation": "aten::copy_",
        "count": 1,
        "fingerprint": f"f{line}",
        "location": at(line),
        "views": [{"role": "read" if i else "write", "name": f"v{i}", "storage": 0, **v} for i, v in enumerate(views)],
        "storages": list(storages),
        **more,
    }


def storage_node(number, size, views, **more):
    return {"id": number, "bytes": size, "made_by": "aten::empty", "made_at": at(number), "views": views, **more}


def result(findings=(), storages=(), complete=True, **more):
    process = {"pid": 1, "complete": complete, "hosts": [{"name": "pytorch", "version": "2", "operations": 5}]}
    graph = {"storages": list(storages)}
    return {"schema": 1, "processes": [process], "findings": list(findings), "graph": graph, **more}
