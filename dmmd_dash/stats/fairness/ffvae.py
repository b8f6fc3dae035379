"""FFVAE (Creager et al. 2019), a baseline: an autoencoder that moves the attributes into latents of their own."""

from dataclasses import dataclass

import numpy as np

from dmmd_dash.stats.fairness.problem import STAGE, FairnessMethod, FairnessProblem
from dmmd_dash.stats.learning.network import Adam, Network, balanced_weights, clipped, cross_entropy
from dmmd_dash.stats.rows import Array, Indices, sample

LATENTS = 16
_STEPS, _BATCH, _RATE, _MAX_GRADIENT_NORM = 3_000, 256, 1e-3, 5
_HEAD_STEPS = 500
_PREDICTIVENESS, _INDEPENDENCE = 100, 10


@dataclass(frozen=True)
class Autoencoder:
    """FFVAE's networks: a variational autoencoder, and a discriminator that keeps z independent of b."""

    encoder: Network
    """Gives the mean of z, its log variance, and logits b for each attribute."""
    decoder: Network
    critic: Network
    """Tells real pairs of z and b from shuffled ones."""

    def loss(self, task: FairnessProblem, rows: Indices, noise: Array) -> tuple[float, list[Array], Array]:
        """Return the loss on `rows`, its gradients in encoder and decoder, and the latents (z, b)."""
        x, n = task.rows[rows], len(rows)
        outputs, backward = self.encoder.forward(x)
        mean, log_variance, logits = np.split(outputs, [LATENTS, 2 * LATENTS], axis=1)
        deviation = np.exp(log_variance / 2)
        # Bounded, or the encoder would outrun the critic by making them ever larger.
        latents = np.hstack([mean + deviation * noise, np.tanh(logits)])
        reconstruction, decoder_backward = self.decoder.forward(latents)
        critic_logits, critic_backward = self.critic.forward(latents)
        logit_weights = np.array([1, -1]) * _INDEPENDENCE * task.weight / n
        total = (((reconstruction - x) ** 2).sum() + (mean**2 + deviation**2 - 1 - log_variance).sum()) / (2 * n)
        total += (critic_logits @ logit_weights).sum()
        decoder_grads, latents_grad = decoder_backward((reconstruction - x) / n)
        z_grad, logits_grad = np.split(
            latents_grad + critic_backward(np.tile(logit_weights, (n, 1)))[1], [LATENTS], axis=1
        )
        logits_grad *= 1 - latents[:, LATENTS:] ** 2
        start = 0
        for values in task.attributes:
            columns = slice(start, start := start + values.max() + 1)
            entropy, gradient = cross_entropy(
                logits[:, columns], values[rows], _PREDICTIVENESS * balanced_weights(values[rows])
            )
            total += entropy
            logits_grad[:, columns] += gradient
        outputs_grad = np.hstack(
            [z_grad + mean / n, (z_grad * noise * deviation + (deviation**2 - 1) / n) / 2, logits_grad]
        )
        return float(total), [*backward(outputs_grad)[0], *decoder_grads], latents


def _train(task: FairnessProblem) -> tuple[Network, Network]:
    rng, width, attribute_width = task.rng, task.rows.shape[1], sum(int(values.max()) + 1 for values in task.attributes)
    model = Autoencoder(
        Network.random([width, 64, 64, 2 * LATENTS + attribute_width], rng),
        Network.random([LATENTS + attribute_width, 64, 64, width], rng),
        Network.random([LATENTS + attribute_width, 32, 32, 2], rng),
    )
    optimiser, critic_optimiser = (
        Adam([*model.encoder.parameters, *model.decoder.parameters], _RATE),
        Adam(model.critic.parameters, 10 * _RATE),
    )
    steps = task.steps(_STEPS, _BATCH // 4)
    for step in range(steps):
        task.progress(STAGE, step, steps)
        rows = sample(len(task.rows), _BATCH, rng)
        _, gradients, real = model.loss(task, rows, rng.standard_normal((len(rows), LATENTS), np.float32))
        optimiser.descend(clipped(gradients, _MAX_GRADIENT_NORM))
        shuffled = np.hstack([real[:, :LATENTS], rng.permutation(real[:, LATENTS:])])
        critic_logits, backward = model.critic.forward(np.vstack([real, shuffled]))
        is_shuffled = np.repeat([0, 1], len(rows))
        critic_optimiser.descend(
            backward(cross_entropy(critic_logits, is_shuffled, balanced_weights(is_shuffled))[1])[0]
        )
    *body, weights, biases = model.encoder.parameters
    encoder = Network([*body, weights[:, :LATENTS], biases[:LATENTS]])
    return encoder, _linear_classifier(encoder(task.rows), task.target, rng)


def _linear_classifier(features: Array, target: Indices, rng: np.random.Generator) -> Network:
    """Train a linear classifier of the target, with every class counting alike."""
    head = Network.random([features.shape[1], target.max() + 1], rng)
    optimiser = Adam(head.parameters, 0.03)
    for step in range(_HEAD_STEPS):
        optimiser.rate = 0.03 * (1 - step / _HEAD_STEPS)
        rows = sample(len(features), 1024, rng)
        logits, backward = head.forward(features[rows])
        optimiser.descend(backward(cross_entropy(logits, target[rows], balanced_weights(target[rows]))[1])[0])
    return head


FFVAE = FairnessMethod("FFVAE", "a baseline that never sees the target", _train, 5, heeds_criterion=False)
