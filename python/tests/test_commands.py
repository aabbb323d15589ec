import json
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import elsim

PROGRAM = Path(__file__).parents[2] / "build/elsim"
STUDY = elsim.example("first_study.yaml")


@pytest.mark.parametrize(
    ("function", "files", "options", "flags"),
    [
        (elsim.run, [STUDY], {"runs": 3, "set": {"cluster.spares": 1}}, "--runs 3 --set cluster.spares=1"),
        (
            elsim.sweep,
            [STUDY],
            {"vary": {"failures.node_mtbf": ["6h", "2d"]}},
            "--vary failures.node_mtbf=6h,2d",
        ),
        (
            elsim.advise,
            [STUDY],
            {"spares": [0], "set": ["until={time: 6h}"]},
            "--spares 0 --set until={time:~6h}",
        ),
        (elsim.step, [STUDY], {"policy": "double"}, "--policy double"),
        (elsim.memory, [], {"params": 7e9, "dp": np.int64(8)}, "--params 7e9 --dp 8"),
        (elsim.plan, [STUDY], {"top": 2, "fix": {"tp": 4}}, "--top 2 --fix tp=4"),
        (elsim.reconfig, [STUDY], {"matrix": range(3, 5)}, "--matrix 3,4"),
        (elsim.trace, [elsim.example("incidents.csv")], {"nodes": 16, "from_": "1d"}, "--nodes 16 --from 1d"),
        (elsim.import_, [elsim.example("train.sh")], {"gpus_per_node": 8}, "--gpus-per-node 8"),
        (elsim.calibrate, [STUDY], {"set": {"training.step_time": "7s"}}, "--set training.step_time=7s"),
        (elsim.backtest, [STUDY, elsim.example("history.txt")], {}, ""),
        (elsim.validate, [], {}, ""),
        (elsim.list, [], {}, ""),
    ],
)
def test_a_function_gives_what_its_command_prints(function, files, options, flags, tmp_path):
    words = [word.replace("~", " ") for word in flags.split()]
    command = [PROGRAM, function.__name__.rstrip("_"), *files, "--json", *words]
    printed = subprocess.run(command, capture_output=True, check=True, cwd=tmp_path).stdout
    result = function(*files, **options)
    assert result.document == json.loads(printed)
    assert "<table" in result._repr_html_()


def test_shards_merge_into_the_whole_sweep(plain, tmp_path):
    options = {"vary": {"training.global_batch": [2, 4]}}
    for part in range(2):
        elsim.sweep(plain, shard=f"{part}/2", out=tmp_path / str(part), **options)
    assert elsim.merge(tmp_path / "0", tmp_path / "1").runs.equals(elsim.sweep(plain, **options).runs)


def test_many_calls_stay_the_same_and_leave_no_files(plain, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    open_files = len(os.listdir("/proc/self/fd"))
    for _ in range(20):
        assert elsim.run(plain, no_files=True).document["policies"][0]["steps"] == 3600 / 15
    assert elsim.run(plain).runs["steps"][0] == 3600 / 15
    assert not os.listdir()
    assert len(os.listdir("/proc/self/fd")) == open_files


def test_paths_in_a_dict_start_from_the_working_folder(plain, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("log.csv").write_text("node,start_s,end_s\nn0,100,200\n")
    plain["failures"] = {"trace": Path("log.csv")}
    assert list(elsim.run(plain, policies=["vanilla"]).runs["failures"]) == [1]


def test_a_notebook_shows_the_table_and_the_plots_and_names_stay_text(plain):
    result = elsim.run(plain, policies=[{"name": "<b>NA"}, {"name": "NA"}])
    page = result._repr_html_()
    assert "&lt;b&gt;NA" in page and "<b>" not in page
    assert page.count("<img") == len(result.plots) > 0
    assert list(result.runs["policy"]) == ["<b>NA", "NA"]


def test_bad_input_raises_the_programs_message(plain):
    with pytest.raises(elsim.InputError, match=r"cluster\.nodez: unknown key; did you mean 'nodes'"):
        elsim.run(plain, set={"cluster.nodez": 1})
    with pytest.raises(elsim.InputError, match="--rnus"):
        elsim.run(plain, rnus=2)
    with pytest.raises(elsim.InputError, match=r"missing\.yaml"):
        elsim.step("missing.yaml")
    with pytest.raises(elsim.InputError, match="cannot hold"):
        elsim.run({"model": object()})


class Endless(elsim.Policy):
    def react(self, events, job):
        time.sleep(1000)


def test_ctrl_c_stops_the_work_and_its_processes(plain):
    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        elsim.run(plain, policies=[Endless])
    with pytest.raises(ChildProcessError):
        os.wait()
    assert elsim.step(plain).document["step_s"] == 15
