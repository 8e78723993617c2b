from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter
from cyclopts.validators import Number

from flawline.casting.recipe import CastingRecipe
from flawline.cli.terminal import say, working
from flawline.core.errors import InputError, needs_extra
from flawline.core.wording import counted

Count = Annotated[int, Parameter(validator=Number(gte=0))]

train = App(help="Train the models that the inspections use.")


@train.command(name="block")
def train_block(
    *folders: Path,
    out: Path,
    features: Annotated[int, Parameter(validator=Number(gte=2, lte=7))] = 5,
    simulated: Count = 0,
    seed: Count = 0,
    recipe: Path | None = None,
    jobs: int | None = None,
) -> None:
    """Fit the classifier block of `--method paper` to labelled sequences.

    Args:
        folders: Sequences, each with a truth.csv (view, x0, y0, x1, y1, flaw) among its views or beside their folder.
        out: JSON file to write, for `flawline casting --method paper --block`.
        features: How many features to select.
        simulated: How many simulated wheels to add.
        seed: Picks the simulated wheels.
        recipe: The recipe that the block will be used with.
        jobs: Cores to use; by default all.
    """
    from flawline.casting.teach.block import fit_block, label_matches, summarise
    from flawline.casting.teach.sequences import labelled_sequences, simulated_sequences
    from flawline.outputs.folder import check_new_file

    if not folders and not simulated:
        raise InputError("Give folders of labelled sequences, or --simulated N.")
    chosen = CastingRecipe.load(recipe, method="paper")
    check_new_file(out)
    with working(jobs) as threads:
        real = [label_matches(*each, chosen, threads) for each in labelled_sequences(folders)]
        made = [label_matches(*each, CastingRecipe(), threads) for each in simulated_sequences(simulated, seed)]
    trained_on = f"{counted(len(real), 'labelled sequence')} and {counted(simulated, 'simulated wheel')} (seed {seed})"
    block = fit_block(real + made, features, trained_on)
    out.write_text(block.model_dump_json(indent=1) + "\n", encoding="utf-8")
    for sentence in (f"Wrote {out}, trained on {trained_on}.", *summarise(block, real + made)):
        say(sentence)


@train.command(name="net")
def train_net(
    inspection: Literal["casting", "connector", "connector-finder"],
    /,
    *,
    out: Path,
    steps: Annotated[int | None, Parameter(validator=Number(gte=1))] = None,
    seed: Count = 0,
) -> None:
    """Train an inspection's net from scratch, on simulated pictures.

    Args:
        inspection: Whose net. The connector has two: one marks the wires, and its finder finds the sockets.
        out: ONNX file to write.
        steps: Batches of 16 scenes.
        seed: Picks the scenes and the first weights.
    """
    from flawline.outputs.folder import check_new_file

    try:
        from flawline.casting.teach import candidate_net
        from flawline.connector.teach import finder_net, scenes, wire_net
    except ModuleNotFoundError as error:
        raise needs_extra("Training a net", "train") from error

    check_new_file(out)
    with working(None) as threads:
        if inspection == "casting":
            candidate_net.train(out, steps or candidate_net.STEPS, seed, threads)
        else:
            net = wire_net if inspection == "connector" else finder_net
            count = min(scenes.SCENES, 16 * (steps or net.STEPS))
            drawn = threads.map("Rendering sockets", partial(scenes.draw_scene, seed), range(count))
            net.train(drawn, out, steps or net.STEPS, seed, threads)
    say(f"Wrote {out}.")


@train.command(name="features")
def train_features(*, out: Path) -> None:
    """Download the pretrained net that describes pictures for the comparison with taught parts, and cut it to size.

    Args:
        out: ONNX file to write.
    """
    from flawline.outputs.folder import check_new_file

    try:
        from flawline.vision.backbone import write_backbone
    except ModuleNotFoundError as error:
        raise needs_extra("Writing the feature net", "train") from error

    check_new_file(out)
    write_backbone(out)
    say(f"Wrote {out}.")


@train.command(name="quantised")
def train_quantised(
    kind: Literal["casting", "connector", "connector-finder", "features"],
    net: Path,
    /,
    *,
    out: Path,
    seed: Count = 0,
) -> None:
    """Turn a net into one that computes in 8-bit integers, as the shipped ones do. It is fitted to simulated pictures.

    Args:
        kind: Which net it is.
        net: The ONNX file from `flawline train net` or `flawline train features`.
        out: ONNX file to write.
        seed: Picks the pictures.
    """
    import numpy as np

    from flawline.outputs.folder import check_new_file

    try:
        from flawline.casting.teach import candidate_net
        from flawline.connector.teach import finder_net, scenes, wire_net
        from flawline.vision.quantising.calibration import PICTURES, quantise
    except ModuleNotFoundError as error:
        raise needs_extra("Quantising a net", "train") from error

    check_new_file(out)
    if not net.is_file():
        raise InputError(f"{net} does not exist.")
    if kind == "casting":
        pictures = candidate_net.sample_inputs(PICTURES, seed)
    else:
        with working(None) as threads:
            drawn = threads.map("Rendering sockets", partial(scenes.draw_scene, seed), range(PICTURES // 5))
        if kind != "features":
            pictures = (wire_net if kind == "connector" else finder_net).sample_inputs(drawn, PICTURES, seed)
        else:
            rng = np.random.default_rng(seed)
            pictures = [scenes.unwrapped_picture(rng, each) for each in drawn]
            pictures += candidate_net.sample_pictures(2 * len(drawn), seed)
    quantise(net, pictures, out)
    say(f"Wrote {out}.")
