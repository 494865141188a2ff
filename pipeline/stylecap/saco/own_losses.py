"""The place for a loss of your own. docs/extending.md has examples.

A function here that takes a `Pass` and returns its mean over the rows becomes a loss once
`saco.losses` gives its name a weight. So does a torch module that is built from the network, and
its parameters are then trained and checkpointed.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stylecap.saco.model import Saco
from stylecap.saco.outputs import Pass

__all__ = ["F", "Pass", "Saco", "Tensor", "nn", "torch"]  # imported for your losses
