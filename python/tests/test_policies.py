import os
from pathlib import Path

import nbformat
import pytest
from nbconvert.preprocessors import ExecutePreprocessor

import elsim
from adaptive_interval import AdaptiveInterval
from second_holder import SecondHolder
from vanilla_again import VanillaAgain
from wait_or_reshape import WaitOrReshape

EXAMPLES = Path(__file__).parents[1] / "examples"


def figures(result, name):
    return result.runs[result.runs["policy"] == name].drop(columns="policy").reset_index(drop=True)


def stops(plain, policy, **options):
    return elsim.run(plain, policies=[policy], no_files=True, **options).document["policies"][0][
        "reconfigurations"
    ]


@pytest.mark.parametrize(("name", "runs"), [("failover_64gpu.yaml", 1), ("first_study.yaml", 6)])
def test_vanilla_written_again_has_the_same_figures(name, runs):
    result = elsim.run(elsim.example(name), policies=["vanilla", VanillaAgain], runs=runs)
    assert figures(result, "vanilla")["failures"].sum() >= 6
    assert figures(result, "VanillaAgain").equals(figures(result, "vanilla"))


@pytest.mark.parametrize("policy", [VanillaAgain, AdaptiveInterval, WaitOrReshape, SecondHolder])
def test_workers_and_exact_change_nothing(plain, policy):
    plain["failures"] = {"node_mtbf": "40min", "repair": "2min"}
    plain["recovery"] = {"regroup": "40s"}
    one, *others = (
        elsim.run(plain, policies=[policy], runs=6, **options).runs
        for options in ({"jobs": 1}, {"jobs": 3}, {"exact": True})
    )
    assert one["failures"].sum() > 10
    for other in others:
        assert list(other["steps"]) == list(one["steps"])


def test_the_interval_follows_the_failure_rate(plain):
    # After one failure in 3,600 s, Young's interval is sqrt(2 x 2 s x 3,600 s) = 120 s, which is 8 steps.
    plain["until"] = {"time": "3h"}
    plain["events"] = [{"at": at, "fail": [1], "repair": "0s"} for at in ("3601s", f"{3601 + 23 * 15 + 1}s")]
    first, second = stops(plain, AdaptiveInterval(first_steps=100))
    assert first["steps_lost"] == 240 - 200
    assert second["steps_lost"] == 23 - 16


@pytest.mark.parametrize(("repair", "waited", "nodes"), [("90s", 90, 4), ("30min", 200, 2)])
def test_the_wait_lasts_as_long_as_reshaping_would_cost(plain, repair, waited, nodes):
    plain["recovery"]["regroup"] = "100s"
    plain["events"] = [{"at": "10min", "fail": [1], "repair": repair}]
    stop = stops(plain, WaitOrReshape)[0]
    assert stop["time_s"]["waiting"] == pytest.approx(waited, abs=0.01)
    assert len(stop["nodes"]) == nodes


def test_only_a_node_that_has_failed_gets_a_second_holder(plain):
    # Each pair is a node and its first holder. Node 2 has failed before, and node 1 has not.
    def source_after_losing(pair):
        plain["events"] = [
            {"at": "5min", "fail": [2], "repair": "1min"},
            {"at": "30min", "fail": pair, "repair": "1min"},
        ]
        return stops(plain, SecondHolder)[1]["source"]

    assert source_after_losing([1, 2]) == "replica"
    assert source_after_losing([0, 1]) != "replica"


def test_the_examples_are_short():
    assert max(len(file.read_text().splitlines()) for file in EXAMPLES.glob("*.py")) < 60


class Scripted(elsim.Policy):
    def __init__(self, answer):
        self.answer = answer

    def react(self, events, job):
        return self.answer(job) if job.state == "stopped" else []


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda job: 1 / 0, r"(?s)Traceback.*test_policies\.py.*ZeroDivisionError"),
        (lambda job: [elsim.Recover(job.layout)], "needs 4 nodes, and only 3 are available"),
        (lambda job: [elsim.Recover(None)], "needs a layout"),
        (lambda job: [elsim.SetTimer(-1)], "0 s or more"),
        (lambda job: [elsim.Prepare([99])], "numbered from 0 to 3"),
        (lambda job: ["wait"], "'wait' is no action"),
        (lambda job: elsim.Suspend(), "list of actions"),
        (lambda job: None, "list of actions"),
    ],
)
def test_a_policys_mistake_names_the_event(plain, answer, words):
    plain["events"] = [{"at": "10min", "fail": [1]}]
    with pytest.raises(elsim.SimulationError, match=words) as error:
        elsim.run(plain, policies=[Scripted(answer)])
    assert "at 600 s, in answer to [FaultDetected(nodes=[1], fault='fail')]" in str(error.value)


def test_a_recovery_takes_only_the_spares_that_it_names(plain):
    plain["cluster"]["spares"] = 3
    plain["events"] = [{"at": "10min", "fail": [1]}]
    policy = Scripted(lambda job: [elsim.Recover(job.layout, only=[6, 5])])
    assert stops(plain, policy)[0]["added"] == [5]
    with pytest.raises(elsim.SimulationError, match="needs 4 nodes, and only 3 are available"):
        stops(plain, Scripted(lambda job: [elsim.Recover(job.layout, only=[])]))


def test_a_crash_in_a_policy_spares_the_interpreter(plain):
    plain["events"] = [{"at": "10min", "fail": [1]}]
    with pytest.raises(elsim.SimulationError, match="worker died"):
        elsim.run(plain, policies=[Scripted(lambda job: os._exit(3))])


def test_a_copy_on_a_gpu_that_does_not_exist_is_refused(plain):
    class Astray(elsim.Policy):
        def place_copies(self, placement, variant):
            return [elsim.Copy(0, [elsim.Gpu(9, 0)])]

    with pytest.raises(elsim.SimulationError, match=r"place_copies.*no such GPU"):
        elsim.run(plain, policies=[Astray])


def test_what_a_policy_prints_reaches_the_caller(plain, capsys):
    class Talkative(elsim.Policy):
        def react(self, events, job):
            print(events, job.layout.pp)
            return []

    elsim.run(plain, policies=[Talkative])
    assert capsys.readouterr().out == "[Started()] 4\n"


def test_a_scenario_cannot_name_code(plain):
    with pytest.raises(elsim.InputError, match="cannot name code"):
        elsim.run(plain, policies=[{"name": "x", "python": "os.system"}])


def test_the_notebook_runs_and_draws(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(elsim.__file__).parents[1]))
    notebook = nbformat.read(EXAMPLES / "redundancy.ipynb", 4)
    ExecutePreprocessor(timeout=300).preprocess(notebook, {"metadata": {"path": str(EXAMPLES)}})
    shown = "".join(str(output) for cell in notebook.cells for output in cell.get("outputs", []))
    assert "WaitOrReshape" in shown and "cost_matrix" in shown
