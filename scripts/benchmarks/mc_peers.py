"""kiln-mc's workloads in JAX and NumPyro. As a program, it times one and prints JSON.

python -m benchmarks.mc_peers sessions|mixture|walkers COUNT
python -m benchmarks.mc_peers POSTERIOR CHAINS FOLDER
"""

# ruff: noqa: ANN401

import json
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
TRANSITIONS = 300


def sessions(count: int) -> tuple[Any, Callable[..., Any], int]:
    """A workload is its first state, its step, and the uniform variates that a step takes. A step
    returns the next state, and the bins of a histogram if there is one."""
    import jax.numpy as jnp

    chances, prizes = np.cumsum([0.1, 0.04, 0.009, 0.001]), [2, 5, 20, 200]

    def step(state: Any, uniforms: Any) -> Any:
        net, peak, drawdown, misses, longest, hits = state
        draw = jnp.where(misses >= 19, uniforms[0] * chances[-1], uniforms[0])
        below = [draw < chance for chance in chances]
        net += jnp.select(below, prizes, 0) - 1
        peak = jnp.maximum(peak, net)
        misses = jnp.where(below[-1], 0, misses + 1)
        hits = [own + hit for own, hit in zip(hits, below, strict=True)]
        drawdown, longest = jnp.maximum(drawdown, peak - net), jnp.maximum(longest, misses)
        return (net, peak, drawdown, misses, longest, hits), None

    amount, counter = jnp.zeros(count), jnp.zeros(count, jnp.int32)
    return (amount, amount, amount, counter, counter, [counter] * 4), step, 1


def random_walk(count: int, in_plane: bool) -> tuple[Any, Callable[..., Any], int]:
    import jax.numpy as jnp
    from jax.scipy.special import ndtri

    def density(x: Any) -> Any:
        if in_plane:
            return -0.5 * x[0] ** 2 - 2 * (x[1] - 0.5 * x[0] ** 2) ** 2
        return jnp.logaddexp(-0.511 - 2 * (x[0] + 2) ** 2, -0.357 - 0.5 * (x[0] - 2) ** 2)

    def step(state: Any, uniforms: Any) -> Any:
        x, now = state
        proposed = x + (1 if in_plane else 2.5) * ndtri(uniforms[1:])
        found = density(proposed)
        moves = jnp.log(uniforms[0]) < found - now
        x = jnp.where(moves, proposed, x)
        bins = 256 * ((x[0] + 4) * 32).astype(int) + ((x[-1] + 2) * 25.6).astype(int)
        return (x, jnp.where(moves, found, now)), bins if in_plane else None

    start = jnp.zeros((1 + in_plane, count))
    return (start, density(start)), step, 2 + in_plane


def time_workload(name: str, count: int) -> float:
    """The best of JAX's two generators, without the time to compile."""
    import jax

    start, step, variates = (
        sessions(count) if name == "sessions" else random_walk(count, name == "walkers")
    )

    start = start, jax.numpy.zeros(256 * 256, int)

    def block(carried: Any, key: Any) -> Any:
        state, counts = carried
        uniforms = jax.random.uniform(key, (BATCH, variates, count), minval=1e-7)
        state, bins = jax.lax.scan(step, state, uniforms, unroll=jax.default_backend() == "gpu")
        return (state, counts if bins is None else counts.at[bins.ravel()].add(1)), None

    def timed(generator: str) -> float:
        keys = jax.random.split(jax.random.key(0, impl=generator), STEPS // BATCH)
        run = jax.jit(lambda state: jax.lax.scan(block, state, keys)).lower(start).compile()
        return min(seconds_for(lambda: jax.block_until_ready(run(start))) for _ in range(2))

    return min(map(timed, ["threefry2x32", "rbg"]))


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


def time_nuts(model: Callable[[], None], chains: int, dense: bool) -> dict[str, float]:
    """In float64, like Kiln, from the start of tracing to the last draw."""
    import jax
    from numpyro.diagnostics import effective_sample_size
    from numpyro.infer import MCMC, NUTS

    start = time.perf_counter()
    lengths = {"num_warmup": TRANSITIONS, "num_samples": TRANSITIONS, "num_chains": chains}
    run = MCMC(
        NUTS(model, dense_mass=dense), **lengths, chain_method="vectorized", progress_bar=False
    )
    run.run(jax.random.key(0))
    draws = jax.device_get(run.get_samples(group_by_chain=True))
    seconds = time.perf_counter() - start
    least = min(effective_sample_size(values).min() for values in draws.values())
    return {"seconds": seconds, "least_ess": float(least)}


def main(name: str, count: str, folder: str = "") -> dict[str, float]:
    import jax

    if name not in POSTERIORS:
        return {"seconds": time_workload(name, int(count))}
    jax.config.update("jax_enable_x64", True)
    data = {
        key: np.asarray(value, float) for key, value in POSTERIORS[name].data(Path(folder)).items()
    }
    dense = name not in ("eight_schools", "gauss_mix")
    return time_nuts(lambda: numpyro_model(name, data), int(count), dense)


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
