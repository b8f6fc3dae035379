"""FFVAE (Creager et al. 2019), a baseline: an autoencoder that moves the attributes into latents of their own."""

from dataclasses import dataclass

import numpy as np

from dmmd_dash.stats.fairness.problem import STAGE, FairnessMethod, FairnessProblem
from dmmd_dash.stats.learning.network import Adam, Network, balancing, clipped, cross_entropy
from dmmd_dash.stats.rows import Array, Indices, sample

LATENTS = 16
_STEPS, _BATCH, _RATE, _LONGEST_STEP = 3_000, 256, 1e-3, 5
_HEAD_STEPS = 500
_PREDICTIVENESS, _INDEPENDENCE = 100, 10


@dataclass(frozen=True)
class Autoencoder:
    encoder: Network
    """Gives the mean of z, its log variance, and logits b for each attribute."""
    decoder: Network
    critic: Network
    """Tells real pairs of z and b from shuffled ones."""

    def loss(self, task: FairnessProblem, rows: Indices, noise: Array) -> tuple[float, list[Array], Array]:
        """With its gradient in encoder and decoder, and the latents (z, b)."""
        x, n = task.rows[rows], len(rows)
        outputs, backward = self.encoder.traced(x)
        mean, log_variance, logits = np.split(outputs, [LATENTS, 2 * LATENTS], axis=1)
        deviation = np.exp(log_variance / 2)
        # Bounded, or the encoder would outrun the critic by making them ever larger.
        latents = np.hstack([mean + deviation * noise, np.tanh(logits)])
        rebuilt, decoder_backward = self.decoder.traced(latents)
        verdicts, critic_backward = self.critic.traced(latents)
        sides = np.array([1, -1]) * _INDEPENDENCE * task.weight / n
        total = (((rebuilt - x) ** 2).sum() + (mean**2 + deviation**2 - 1 - log_variance).sum()) / (2 * n)
        total += (verdicts @ sides).sum()
        of_decoder, in_latents = decoder_backward((rebuilt - x) / n)
        in_z, in_logits = np.split(in_latents + critic_backward(np.tile(sides, (n, 1)))[1], [LATENTS], axis=1)
        in_logits *= 1 - latents[:, LATENTS:] ** 2
        start = 0
        for values in task.attributes:
            own = slice(start, start := start + values.max() + 1)
            entropy, gradient = cross_entropy(logits[:, own], values[rows], _PREDICTIVENESS * balancing(values[rows]))
            total += entropy
            in_logits[:, own] += gradient
        in_outputs = np.hstack([in_z + mean / n, (in_z * noise * deviation + (deviation**2 - 1) / n) / 2, in_logits])
        return float(total), [*backward(in_outputs)[0], *of_decoder], latents


def _train(task: FairnessProblem) -> tuple[Network, Network]:
    rng, width, extra = task.rng, task.rows.shape[1], sum(int(values.max()) + 1 for values in task.attributes)
    model = Autoencoder(
        Network.random([width, 64, 64, 2 * LATENTS + extra], rng),
        Network.random([LATENTS + extra, 64, 64, width], rng),
        Network.random([LATENTS + extra, 32, 32, 2], rng),
    )
    player, opponent = (
        Adam([*model.encoder.parameters, *model.decoder.parameters], _RATE),
        Adam(model.critic.parameters, 10 * _RATE),
    )
    steps = task.steps(_STEPS, _BATCH // 4)
    for step in range(steps):
        task.progress(STAGE, step, steps)
        rows = sample(len(task.rows), _BATCH, rng)
        _, gradients, real = model.loss(task, rows, rng.standard_normal((len(rows), LATENTS), np.float32))
        player.descend(clipped(gradients, _LONGEST_STEP))
        shuffled = np.hstack([real[:, :LATENTS], rng.permutation(real[:, LATENTS:])])
        verdicts, backward = model.critic.traced(np.vstack([real, shuffled]))
        kinds = np.repeat([0, 1], len(rows))
        opponent.descend(backward(cross_entropy(verdicts, kinds, balancing(kinds))[1])[0])
    *body, weights, biases = model.encoder.parameters
    encoder = Network([*body, weights[:, :LATENTS], biases[:LATENTS]])
    return encoder, _linear_classifier(encoder(task.rows), task.target, rng)


def _linear_classifier(features: Array, target: Indices, rng: np.random.Generator) -> Network:
    """Every class counts alike."""
    head = Network.random([features.shape[1], target.max() + 1], rng)
    optimiser = Adam(head.parameters, 0.03)
    for step in range(_HEAD_STEPS):
        optimiser.rate = 0.03 * (1 - step / _HEAD_STEPS)
        rows = sample(len(features), 1024, rng)
        logits, backward = head.traced(features[rows])
        optimiser.descend(backward(cross_entropy(logits, target[rows], balancing(target[rows]))[1])[0])
    return head


FFVAE = FairnessMethod("FFVAE", "a baseline that never sees the target", _train, 5, heeds_criterion=False)
