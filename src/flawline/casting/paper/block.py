"""The intermediate classifier block: linear bounds on pairs of features vote on each match."""

from enum import IntEnum
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field, FiniteFloat, ValidationError, field_validator

from flawline.arrays import Array
from flawline.casting.paper.matches import MATCH_FEATURES
from flawline.core.errors import InputError
from flawline.core.finding import Frozen
from flawline.sources.text import read_text

SHIPPED_BLOCK = Path(__file__).parent.parent / "models" / "block.json"


class Outcome(IntEnum):
    REGULAR = -1
    UNDECIDED = 0
    FLAW = 1


Line = tuple[FiniteFloat, FiniteFloat, FiniteFloat]  # (w₁, w₂, w₀): a match is beyond it where w·v + w₀ > 0


class Voter(Frozen):
    """In training, only flaws lay beyond one line and only regular structure beyond the other."""

    features: tuple[str, str]
    flaw: Line
    regular: Line

    @field_validator("features")
    @classmethod
    def _known(cls, names: tuple[str, str]) -> tuple[str, str]:
        if unknown := set(names) - set(MATCH_FEATURES):
            raise ValueError(f"unknown feature {min(unknown)}")
        return names

    def vote(self, features: Array) -> Array:
        values = features[:, [MATCH_FEATURES.index(name) for name in self.features]]
        flaw, regular = (values @ line[:2] + line[2] > 0 for line in (self.flaw, self.regular))
        return np.asarray(flaw.astype(int) - regular)


class Block(Frozen):
    format: Literal[1] = 1
    trained_on: str
    two_views: list[Voter] = Field(min_length=1)
    three_views: list[Voter] = Field(min_length=1)


def classify(voters: list[Voter], features: Array) -> Array:
    """An Outcome for each row: that of the majority, and UNDECIDED without one."""
    votes = np.array([voter.vote(features) for voter in voters])
    flaw, regular = ((votes == outcome).mean(axis=0) > 0.5 for outcome in (Outcome.FLAW, Outcome.REGULAR))
    return np.asarray(flaw.astype(int) - regular)


def load_block(path: Path) -> Block:
    try:
        return Block.model_validate_json(read_text(path))
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()
        raise InputError(f"{path} is not a classifier block of format 1: {cause}.") from error
