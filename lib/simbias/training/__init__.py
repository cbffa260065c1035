"""The papers' finite networks, and their training.

For paper I, :func:`setting` builds one row of Table 1: a model, its inputs and a :class:`Recipe`.
:func:`train_many` then trains a copy of the model on each mapping, from the same initial weights.

For paper II, :func:`classifier` builds a network on images, which :func:`fit` trains to zero error.
"""

from simbias.training.classifiers import Fit, classifier, critical_samples, fit, outputs
from simbias.training.dynamics import influence
from simbias.training.models import mlp, resnet
from simbias.training.recipe import Recipe
from simbias.training.runs import Runs, train_many
from simbias.training.settings import Setting, setting

__all__ = [
    "Fit",
    "Recipe",
    "Runs",
    "Setting",
    "classifier",
    "critical_samples",
    "fit",
    "influence",
    "mlp",
    "outputs",
    "resnet",
    "setting",
    "train_many",
]
