"""Training one network on many labellings, each from the same initial weights (paper I).

:func:`setting` builds one row of the paper's Table 1: a model, its inputs and a :class:`Recipe`.
:func:`train_many` then trains a copy of the model on each mapping.
"""

from simbias.training.dynamics import influence
from simbias.training.models import mlp, resnet
from simbias.training.recipe import Recipe
from simbias.training.runs import Runs, train_many
from simbias.training.settings import Setting, setting

__all__ = ["Recipe", "Runs", "Setting", "influence", "mlp", "resnet", "setting", "train_many"]
