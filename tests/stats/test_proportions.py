import numpy as np
import pytest

from dmmd_dash.stats.proportions import design_effects, fisher_p_value


def test_design_effects_match_a_naive_count():
    rng = np.random.default_rng(0)
    clusters = np.repeat(np.arange(30), rng.integers(1, 9, 30))
    codes, samples = np.where(rng.random(len(clusters)) < 0.7, clusters % 3, 3), clusters % 2
    found = design_effects(codes, clusters, samples, (2, 4))
    for sample, code in np.ndindex(2, 4):
        residuals = (codes == code) - np.mean(codes == code)
        ratio = sum(residuals[clusters == own].sum() ** 2 for own in range(30)) / np.sum(residuals**2)
        companions = np.array([np.sum(clusters == own) - 1 for own in clusters])
        scale = companions[samples == sample].mean() / companions.mean()
        assert found[sample, code] == pytest.approx(1 + max(ratio - 1, 0) * scale)


def test_a_code_that_one_sample_lacks_is_not_taken_for_clustered():
    clusters = np.repeat(np.arange(100), 14)
    samples = (clusters >= 50).astype(int)
    codes = ((np.arange(1400) % 14 == 0) & (samples == 0)).astype(int)
    assert design_effects(codes, clusters, samples, (2, 2)).max() == 1


@pytest.mark.parametrize(("sizes", "share"), [((40, 40), 0.3), ((100, 8), 0.3), ((60, 30), 0.03)])
def test_clustered_rows_raise_no_more_false_alarms_once_their_counts_are_shrunk(sizes, share):
    rng, p_values = np.random.default_rng(0), []
    for _ in range(2000):
        clusters = np.repeat(np.arange(sum(sizes)), rng.geometric(0.1, sum(sizes)))
        codes = (rng.random(len(clusters)) < rng.beta(share, 1 - share, sum(sizes))[clusters]).astype(int)
        samples = (clusters >= sizes[0]).astype(int)
        effects = design_effects(codes, clusters, samples, (2, 2))[:, 1]
        counts = np.column_stack([np.bincount(samples, codes), np.bincount(samples)]) / effects[:, None]
        p_values.append(fisher_p_value(*map(round, counts.ravel())))
    assert np.mean(np.array(p_values) <= 0.05) <= 0.05
