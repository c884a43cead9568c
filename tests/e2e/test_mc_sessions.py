"""Reward sessions, against their exact Markov chains."""

import os
from collections import defaultdict

import numpy as np
import pytest
from cluster_checks import check_on_clusters
from harness import Job

TIERS = [(0.1, 2), (0.04, 5), (0.009, 20), (0.001, 200)]
RAMP = {"hard": 20, "soft": 10, "slope": 0.05}


def tiers(pairs):
    return [{"probability": q, "multiplier": m} for q, m in pairs]


@pytest.fixture
def sessions(backend):
    settings = {"sessions.count": 1_000_000, "sessions.spins": 100, "sessions.tiers": tiers(TIERS)}
    return Job("kiln-mc", backend, {"task": "sessions", "seed": 1} | settings)


def assert_mean(values, expected):
    assert abs(values.mean() - expected) <= 4.5 * values.std() / len(values) ** 0.5 + 1e-12


@pytest.mark.parametrize(
    ("mode", "rule", "net", "calm"),
    [
        ("pure", None, -22, 0.099252),
        ("pity", {"hard": 20}, -19.299569, 0.112111),
        ("pity", RAMP, -12.889573, 0.160936),
        ("streak", {"bonus": 1.0, "cap": 3}, -8.441748, 0.151073),
    ],
)
def test_exact_values(sessions, mode, rule, net, calm):
    result = sessions.run({"sessions.mode": mode, f"sessions.{mode}": rule})
    assert_mean(result["sessions/net"], net)
    assert_mean(result["sessions/max_drawdown"] <= 30, calm)
    assert (result["sessions/tier_counts"].sum(1) == result["sessions/hits"]).all()
    for row, name in enumerate(result["summary/name"]):
        values = result[f"sessions/{name.decode()}"]
        assert result["summary/mean"][row] == pytest.approx(values.mean(), rel=1e-10)
        assert result["summary/sd"][row] == pytest.approx(values.std(ddof=1), rel=1e-9)
        assert result["summary/q05"][row] == np.quantile(values, 0.05)
    assert result["summary/return_to_player"] == pytest.approx(1 + result["summary/mean"][0] / 100)


def every_session(pairs, spins, bankroll, pity):
    """The chance of each outcome, by following the rules a spin at a time."""
    total = sum(q for q, _ in pairs)
    outcomes = defaultdict(float)

    def play(chance, payouts, since_hit, forced):
        net = np.cumsum([0] + [(payout or 0) - 1 for payout in payouts])
        if len(payouts) == spins or bankroll + net[-1] < 1:
            marks = "".join("-" if payout is None else "+" for payout in payouts)
            fields = (net[-1], net.min(), (np.maximum.accumulate(net) - net).max(), forced)
            runs = [max(map(len, marks.split(other))) for other in "+-"]
            outcomes[(*fields, *runs, len(payouts))] += chance
            return
        n = since_hit + 1
        hit = 1 if n >= pity["hard"] else total + pity["slope"] * max(0, n - pity["soft"] + 1)
        for q, multiplier in pairs:
            play(chance * hit * q / total, [*payouts, multiplier], 0, forced + (n >= pity["hard"]))
        if hit < 1:
            play(chance * (1 - hit), [*payouts, None], n, forced)

    play(1.0, [], 0, 0)
    return outcomes


def test_all_fields_jointly_with_a_bankroll(sessions):
    pairs, pity = [(0.2, 0.5), (0.15, 3)], {"hard": 4, "soft": 2, "slope": 0.1}
    result = sessions.run(
        {
            "sessions.tiers": tiers(pairs),
            "sessions.spins": 7,
            "sessions.bankroll": 4,
            "sessions.mode": "pity",
            "sessions.pity": pity,
            "sessions.count": 200_000,
        }
    )
    names = [
        "net",
        "min_net",
        "max_drawdown",
        "forced_hits",
        "longest_miss",
        "longest_hit",
        "spins",
    ]
    table = np.column_stack([result[f"sessions/{name}"] for name in names])
    found = {
        tuple(row): n for row, n in zip(*np.unique(table, axis=0, return_counts=True), strict=True)
    }
    exact = every_session(pairs, 7, 4, pity)
    assert found.keys() <= exact.keys()
    for outcome, chance in exact.items():
        assert (
            abs(found.get(outcome, 0) - chance * len(table)) < 5 * (chance * len(table)) ** 0.5 + 2
        )
    assert_mean(result["sessions/ruined"], sum(p for row, p in exact.items() if row[0] < -3))


def test_a_tier_of_one_in_a_billion(sessions):
    rare = {"sessions.tiers": tiers([(1e-9, 1)]), "sessions.spins": 10**8, "sessions.count": 4000}
    assert 400 - 90 < sessions.run(rare)["sessions/hits"].sum() < 400 + 90


def test_counts_pass_two_to_the_24_and_32(sessions):
    spins = 2**24 + 3
    sure = sessions.run(
        {"sessions.tiers": tiers([(1, 2)]), "sessions.spins": spins, "sessions.count": 2}
    )
    for field in ("hits", "net", "longest_hit"):
        assert (sure[f"sessions/{field}"] == spins).all()
    many = {"sessions.tiers": tiers([(1e-4, 1)]), "sessions.spins": 10**5, "sessions.count": 10**5}
    assert sessions.run(many)["summary/return_to_player"] == pytest.approx(1e-4, rel=0.005)


def test_ten_billion_sessions_in_constant_memory_on_cuda(cuda):
    settings = {"count": 10**10, "spins": 1, "tiers": tiers([(0.5, 3)]), "store": False}
    result = Job("kiln-mc", cuda, {"sessions": settings}).run()
    assert result["distribution/net/counts"].sum() == 10**10
    assert abs(result["summary/mean"][0] - 0.5) < 4.5 * 1.5e-5
    assert os.path.getsize("job.h5") < 20e6


def test_summaries_need_no_storage_and_seeds_share_nothing(sessions):
    small = sessions.but({"sessions.count": 50_000})
    stored, bare = small.run(), small.run({"sessions.store": False})
    assert "sessions/net" not in bare
    for name in ("mean", "sd", "q50", "q99"):
        assert (stored[f"summary/{name}"] == bare[f"summary/{name}"]).all()
    other = small.run({"seed": 2})["sessions/net"]
    for shift in (-1, 0, 1):
        assert abs(np.corrcoef(stored["sessions/net"], np.roll(other, shift))[0, 1]) < 0.02


def test_cuda_plays_the_same_sessions_as_the_cpu(cuda):
    settings = {"count": 40_000, "spins": 300, "tiers": tiers(TIERS), "mode": "pity", "pity": RAMP}
    cpu, gpu = (Job("kiln-mc", backend, {"sessions": settings}).run() for backend in ("cpu", cuda))
    for name in cpu:
        if name.startswith(("sessions/", "distribution/")):
            assert (cpu[name] == gpu[name]).all()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"sessions.tiers": tiers([(0.7, 1), (0.4, 2)])}, "add up to 1.1"),
        ({"sessions.pity": {"hard": 3}}, 'needs mode = "pity"'),
        ({"sessions.mode": "pity"}, "sessions.pity.hard is missing"),
        ({"sessions.spins": 0}, "sessions.spins = 0"),
    ],
)
def test_refusals(sessions, changes, words):
    assert words in sessions.refusal(changes)


def test_on_clusters(sessions):
    spins = 1_000_000 if sessions.backend == "cuda" else 10_000
    check_on_clusters(
        sessions.but({"sessions.count": 40_000, "sessions.block": 9000, "sessions.spins": spins})
    )
