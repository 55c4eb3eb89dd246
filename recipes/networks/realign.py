"""Stage 3, align, second pass: a TDNN that learnt the first alignments makes better ones."""

from pathlib import Path

from recipes.networks.alignments import write_alignments
from recipes.networks.features import load_features
from recipes.networks.train import load_network
from recipes.stages import Output
from stapes.training.align.forced import state_log_posteriors


def realign(folder: Path, features: Output, trained: Output) -> None:
    """Align every recording with the network's posteriors."""
    network = load_network(trained)
    write_alignments(
        folder,
        load_features(features).speech,
        lambda own: state_log_posteriors(network, own.variants[0], own.entry.kind == "words"),
    )
