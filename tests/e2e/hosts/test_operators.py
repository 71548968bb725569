"""The descriptions of PyTorch's operators, on programs that mark what each line must get."""

import pytest
from scenarios import PROGRAMS, assert_as_expected


@pytest.mark.parametrize("name", ["operators_effects.py", "operators_indexed.py"])
def test_descriptions(trace, torch_python, name):
    run = trace(torch_python, PROGRAMS / name, env={"GLOO_SOCKET_IFNAME": "lo"})
    assert_as_expected(run, PROGRAMS / name)
    assert run.result["unchecked"] == []
