import numpy as np
import pytest

from stapes.training.align.hmm import baum_welch, forward, from_matrix, viterbi


def test_the_worked_example():
    hmm = from_matrix([0.2, 0.3, 0.5], [[0.4, 0.3, 0.3], [0.2, 0.6, 0.2], [0.1, 0.1, 0.8]])
    likelihoods = np.array([[0.8, 0.2], [0.5, 0.5], [0.1, 0.9]]).T[[0, 0, 1, 1]]
    best, path = viterbi(hmm, likelihoods)
    assert np.exp(forward(hmm, likelihoods)[0]) == pytest.approx(0.0561269, abs=5e-8)
    assert (np.exp(best), path.tolist()) == (pytest.approx(0.00995328), [0, 0, 2, 2])


@pytest.mark.parametrize("seed", range(6))
def test_all_three_agree_with_hmmlearn(seed):
    hmmlearn = pytest.importorskip("hmmlearn.hmm", reason="it has no wheel for this Python")
    random = np.random.default_rng(seed)
    states, symbols = random.integers(2, 7, 2)
    peer = hmmlearn.CategoricalHMM(states, n_features=symbols, n_iter=1, init_params="")
    peer.startprob_ = random.dirichlet(np.ones(states))
    # Some arcs are missing, and the longer runs would underflow if they were not scaled.
    arcs = random.random((states, states)) * (random.random((states, states)) < 0.7)
    arcs += np.roll(np.eye(states), 1, axis=1)
    peer.transmat_ = arcs / arcs.sum(1, keepdims=True)
    peer.emissionprob_ = random.dirichlet(np.ones(symbols), states)
    seen = random.integers(symbols, size=(100 + 400 * seed, 1))
    hmm, likelihoods = (
        from_matrix(peer.startprob_, peer.transmat_),
        peer.emissionprob_.T[seen[:, 0]],
    )

    assert forward(hmm, likelihoods)[0] == pytest.approx(peer.score(seen))
    best, path = viterbi(hmm, likelihoods)
    assert best == pytest.approx(peer.decode(seen)[0])
    # Paths can tie, so this one is scored and not compared.
    probabilities = hmm.start[path[0]], *peer.transmat_[path[:-1], path[1:]]
    assert np.log(probabilities * likelihoods[np.arange(len(path)), path]).sum() == pytest.approx(
        best
    )

    learnt, occupancy = baum_welch(hmm, likelihoods)
    assert occupancy == pytest.approx(peer.predict_proba(seen))
    peer.fit(seen)
    assert learnt.start == pytest.approx(peer.startprob_)
    assert learnt.probabilities == pytest.approx(peer.transmat_[hmm.sources, hmm.targets])


def test_a_path_must_end_where_the_model_allows():
    hmm = from_matrix([1, 0], [[0.5, 0.5], [0, 1]])._replace(end=np.array([0.0, 1.0]))
    likelihoods = np.array([[0.9, 0.1]] * 3)
    assert viterbi(hmm, likelihoods)[1].tolist() == [0, 0, 1]
    assert np.exp(forward(hmm, likelihoods)[0]) == pytest.approx(0.9 * (0.9 * 0.025 + 0.005))
    assert forward(hmm, likelihoods[:1])[0] == -np.inf
