"""kiln-mc's workloads in JAX and NumPyro. As a program, it times one and prints JSON.

python -m benchmarks.mc_peers sessions|mixture|walkers COUNT
python -m benchmarks.mc_peers POSTERIOR CHAINS TRANSITIONS FOLDER

It says "ready" after its imports, and starts when it has read a limit in seconds (0 for none). At
the limit SIGALRM ends it.
"""

# ruff: noqa: ANN401

import json
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.mc_posteriors import POSTERIORS
from benchmarks.timing import seconds_for

STEPS = 1000
BATCH = 8  # Steps whose variates are drawn together.


def sessions(count: int) -> tuple[Any, Callable[..., Any], int]:
    """A workload is its first state, its step, and the uniform variates that a step takes. A step
    returns the next state, and the bins of a histogram if there is one."""
    import jax.numpy as jnp

    chances, prizes = (
        np.cumsum([0.1, 0.04, 0.009, 0.001], dtype="float32"),
        np.array([2, 5, 20, 200], "float32"),
    )

    def step(state: Any, uniforms: Any) -> Any:
        net, peak, drawdown, misses, longest, hits = state
        draw = jnp.where(misses >= 19, uniforms[0] * chances[-1], uniforms[0])
        below = [draw < chance for chance in chances]
        prize = np.float32(0)
        for hit, own in zip(below[::-1], prizes[::-1], strict=True):
            prize = jnp.where(hit, own, prize)
        net += prize - 1
        peak = jnp.maximum(peak, net)
        misses = jnp.where(below[-1], 0, misses + 1)
        hits = [own + hit for own, hit in zip(hits, below, strict=True)]
        drawdown, longest = jnp.maximum(drawdown, peak - net), jnp.maximum(longest, misses)
        return (net, peak, drawdown, misses, longest, hits), None

    amount, counter = jnp.zeros(count, "float32"), jnp.zeros(count, "int32")
    return (amount, amount, amount, counter, counter, [counter] * 4), step, 1


def random_walk(count: int, in_plane: bool) -> tuple[Any, Callable[..., Any], int]:
    import jax.numpy as jnp
    from jax.scipy.special import erfinv

    def density(x: Any) -> Any:
        if in_plane:
            return -0.5 * x[0] ** 2 - 2 * (x[1] - 0.5 * x[0] ** 2) ** 2
        return jnp.logaddexp(-0.511 - 2 * (x[0] + 2) ** 2, -0.357 - 0.5 * (x[0] - 2) ** 2)

    def step(state: Any, uniforms: Any) -> Any:
        x, now = state
        width = (1 if in_plane else 2.5) * 2**0.5
        proposed = [own + width * erfinv(2 * uniforms[1 + i] - 1) for i, own in enumerate(x)]
        found = density(proposed)
        moves = jnp.log(uniforms[0]) < found - now
        x = [jnp.where(moves, new, old) for new, old in zip(proposed, x, strict=True)]
        bins = 256 * ((x[0] + 4) * 32).astype("int32") + ((x[-1] + 2) * 25.6).astype("int32")
        return (x, jnp.where(moves, found, now)), bins if in_plane else None

    start = [jnp.zeros(count, "float32")] * (1 + in_plane)
    return (start, density(start)), step, 2 + in_plane


def philox_uniforms(number: Any, rows: int, count: int) -> list[Any]:
    """Philox4x32-10 by elementwise operations, which XLA fuses with the steps that use it."""
    import jax.numpy as jnp

    def halves(word: Any, factor: int) -> tuple[Any, Any]:
        product = word.astype("uint64") * np.uint64(factor)
        return (product >> 32).astype("uint32"), product.astype("uint32")

    words = []
    for call in range(rows // 4):
        zeros = jnp.zeros(count, "uint32")
        x = [jnp.arange(count, dtype="uint32"), zeros + number, zeros + call, zeros]
        for turn in range(10):
            keys = [np.uint32(turn * step % 2**32) for step in (0x9E3779B9, 0xBB67AE85)]
            first, second = halves(x[0], 0xD2511F53), halves(x[2], 0xCD9E8D57)
            x = [second[0] ^ x[1] ^ keys[0], second[1], first[0] ^ x[3] ^ keys[1], first[1]]
        words += x
    return [((word >> 9).astype("float32") + 0.5) * 2**-23 for word in words]


def time_workload(name: str, count: int) -> float:
    """The best of a few generators, without the time to compile."""
    import jax
    import jax.numpy as jnp

    start, step, variates = (
        sessions(count) if name == "sessions" else random_walk(count, name == "walkers")
    )
    on_gpu = jax.default_backend() == "gpu"
    copies = 32 if on_gpu else 1  # Of the histogram, so that fewer additions meet.
    start = start, jnp.zeros(copies << 16, "int32")

    def timed(generator: str) -> float:
        def block(carried: Any, number: Any) -> Any:
            state, counts = carried
            if generator == "philox":
                uniforms = philox_uniforms(number, BATCH * variates, count)
            else:
                key = jax.random.fold_in(jax.random.key(0, impl=generator), number)
                uniforms = jax.random.uniform(key, (BATCH * variates, count), "float32", 1e-7)
            if on_gpu:
                found = []
                for first in range(0, BATCH * variates, variates):
                    state, bins = step(state, uniforms[first : first + variates])
                    found.append(bins)
                bins = None if bins is None else jnp.stack(found)
            else:
                by_step = jnp.asarray(uniforms).reshape(BATCH, variates, count)
                state, bins = jax.lax.scan(step, state, by_step)
            if bins is not None:
                counts = counts.at[bins + (jnp.arange(count, dtype="int32") % copies << 16)].add(1)
            return (state, counts), None

        numbers = jnp.arange(STEPS // BATCH, dtype="uint32")
        run = jax.jit(lambda state: jax.lax.scan(block, state, numbers)).lower(start).compile()
        return min(seconds_for(lambda: jax.block_until_ready(run(start))) for _ in range(2))

    return min(map(timed, ["philox"] if on_gpu else ["philox", "threefry2x32", "rbg"]))


def numpyro_model(name: str, data: dict[str, Any]) -> None:
    import jax
    import jax.numpy as jnp
    import numpyro.distributions as law
    from numpyro import factor, sample

    def flat(site: str, support: Any = law.constraints.real, shape: Any = ()) -> Any:
        return sample(site, law.ImproperUniform(support, (), shape))

    positive = law.constraints.positive
    if name == "eight_schools":
        mu, tau = sample("mu", law.Normal(0, 5)), sample("tau", law.HalfCauchy(5))
        z = sample("z", law.Normal().expand([8]))
        sample("y", law.Normal(mu + tau * z, data["sigma"]), obs=data["y"])
    elif name == "kidiq":
        beta, sigma = flat("beta", shape=(2,)), sample("sigma", law.HalfCauchy(2.5))
        sample("y", law.Normal(beta[0] + beta[1] * data["mom_iq"], sigma), obs=data["kid_score"])
    elif name == "garch":
        mu, alpha0 = flat("mu"), flat("alpha0", positive)
        alpha1, w = sample("alpha1", law.Uniform()), sample("w", law.Uniform())
        factor("jacobian", jnp.log1p(-alpha1))
        # The recursion is linear, so it is a parallel scan.
        shocks = jnp.append(data["sigma1"] ** 2, alpha0 + alpha1 * (data["y"][:-1] - mu) ** 2)
        _, variance = jax.lax.associative_scan(
            lambda a, b: (a[0] * b[0], b[0] * a[1] + b[1]),
            (jnp.full_like(shocks, (1 - alpha1) * w), shocks),
        )
        sample("y", law.Normal(mu, jnp.sqrt(variance)), obs=data["y"])
    elif name == "gauss_mix":
        mu = flat("mu", law.constraints.ordered_vector, (2,))
        sigma, theta = (
            sample("sigma", law.HalfNormal(2).expand([2])),
            sample("theta", law.Beta(5, 5)),
        )
        parts = [law.Normal(mu[k], sigma[k]).log_prob(data["y"]) for k in range(2)]
        factor("prior", law.Normal(0, 2).log_prob(mu))
        factor("y", jnp.logaddexp(jnp.log(theta) + parts[0], jnp.log1p(-theta) + parts[1]))
    elif name == "kilpisjarvi":
        alpha = sample("alpha", law.Normal(data["pmualpha"], data["psalpha"]))
        beta = sample("beta", law.Normal(data["pmubeta"], data["psbeta"]))
        sample("y", law.Normal(alpha + beta * data["x"], flat("sigma", positive)), obs=data["y"])
    else:
        b, level = (
            sample("b", law.Normal().expand([24])),
            sample("Intercept", law.StudentT(3, 8, 10)),
        )
        sigma = sample("sigma", law.FoldedDistribution(law.StudentT(3, 0, 10)))
        sample("y", law.Normal(level + data["Z"] @ b, sigma), obs=data["Y"])


def time_nuts(
    model: Callable[[], None], chains: int, transitions: int, dense: bool
) -> dict[str, float]:
    """In float64, like Kiln, from the start of tracing to the last draw."""
    import jax
    from numpyro.diagnostics import effective_sample_size
    from numpyro.infer import MCMC, NUTS

    start = time.perf_counter()
    lengths = {"num_warmup": transitions, "num_samples": transitions, "num_chains": chains}
    run = MCMC(
        NUTS(model, dense_mass=dense), **lengths, chain_method="vectorized", progress_bar=False
    )
    run.run(jax.random.key(0))
    draws = jax.device_get(run.get_samples(group_by_chain=True))
    seconds = time.perf_counter() - start
    signal.setitimer(signal.ITIMER_REAL, 0)
    least = min(effective_sample_size(values).min() for values in draws.values())
    return {"seconds": seconds, "least_ess": float(least)}


def await_start() -> None:
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.block_until_ready(jax.numpy.ones(2) + 1)
    print("ready", flush=True)
    signal.setitimer(signal.ITIMER_REAL, float(input()))


def main(name: str, count: str, transitions: str = "", folder: str = "") -> dict[str, float]:
    if name not in POSTERIORS:
        await_start()
        return {"seconds": time_workload(name, int(count))}
    import numpyro.infer  # noqa: F401

    data = {
        key: np.asarray(value, float) for key, value in POSTERIORS[name].data(Path(folder)).items()
    }
    dense = name not in ("eight_schools", "gauss_mix")
    await_start()
    return time_nuts(lambda: numpyro_model(name, data), int(count), int(transitions), dense)


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
