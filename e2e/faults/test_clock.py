"""The clock is set back, with libfaketime, under processes that are running."""

import http.client
from pathlib import Path

import pytest
from world import PATIENCE, TOKEN, Server, wait_until


@pytest.fixture
def set_clock(world):
    libraries = list(Path("/usr/lib").glob("**/faketime/libfaketimeMT.so.1"))
    assert libraries, "install libfaketime"
    offset = world.root / "clock"

    def set_to(days):
        (world.root / "next").write_text(f"{days:+}d")
        (world.root / "next").replace(offset)

    set_to(0)
    world.env.update(LD_PRELOAD=str(libraries[0]), FAKETIME_TIMESTAMP_FILE=str(offset), FAKETIME_NO_CACHE="1")
    world.env.update(FAKETIME_DONT_FAKE_MONOTONIC="1", FAKETIME_FORCE_MONOTONIC_FIX="0", NO_FAKE_STAT="1")
    return set_to


def test_work_goes_on_in_the_order_of_the_log(world, set_clock):
    server = Server(world)
    server.note("first").ok()
    first = server.ended(server.post("/runs", nodeId="A").ok())
    set_clock(-400)
    server.note("second").ok()
    world.gate("reject", "A", "-m", "Again", "--no-follow-up").ok()
    second = server.ended(server.post("/steps/A/retry").ok())
    assert second["startedAt"] < first["startedAt"]
    world.gate("approve", "A").ok()
    (decided,) = world.events("--type", "gate.approval", "--tail", "1")
    assert decided["payload"]["runId"] == second["id"]

    assert [note["body"] for note in server.get("/notes").ok()] == ["second", "first"]
    set_clock(0)
    server.note("third").ok()
    recent = world.events("--type", "note", "--since", "1d")
    assert [event["payload"]["body"] for event in recent] == ["first", "third"]
    assert [event["payload"]["body"] for event in world.events("--type", "note", "--until", "1d")] == ["second"]
    world.assert_sound()


def test_a_steps_page_leads_to_the_run_that_started_last(world, set_clock):
    world.agent("exit 1")
    server = Server(world)
    first = server.post("/runs", nodeId="A", attempts=[{}, {}]).ok()
    for run in [first, *first["rivals"]]:
        server.ended(run)
    set_clock(-400)
    retry = server.ended(server.post("/steps/A/retry", runId=first["id"]).ok())
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=PATIENCE)
    connection.request("GET", "/projects/1/steps/A/run", headers={"Authorization": f"Bearer {TOKEN}"})
    location = connection.getresponse().getheader("Location")
    connection.close()
    assert location == f"/projects/1/runs/{retry['id']}"


@pytest.mark.parametrize("limit", ["runLimits", "projectLimits"])
def test_a_time_limit_still_ends_a_run(world, set_clock, limit):
    world.gate("policy", "set", f"{limit}.seconds", "2").ok()
    world.agent("echo half > work.txt; sleep 600")
    server = Server(world)
    run = server.post("/runs", nodeId="A").ok()
    wait_until("the agent has begun", lambda: list(world.data.glob("worktrees/*/work.txt")) or not world.strays())
    set_clock(-1)
    assert server.ended(run)["error"]["code"] == "LIMIT_REACHED"
