"""The composition methods by name. Queries, validation and the command line all read this."""

from synwalk.composition.additive import AdditiveMethod
from synwalk.composition.base import CompositionMethod
from synwalk.composition.document import DocumentMethod
from synwalk.composition.multiplicative import MultiplicativeMethod
from synwalk.composition.posterior import PosteriorMethod
from synwalk.composition.sif import SifMethod
from synwalk.composition.sif_tensor import SifTensorMethod
from synwalk.composition.tensor import TensorMethod
from synwalk.composition.weighted import WeightedMethod

METHODS: dict[str, type[CompositionMethod]] = {
    method.name: method
    for method in (
        AdditiveMethod,
        MultiplicativeMethod,
        WeightedMethod,
        SifMethod,
        TensorMethod,
        SifTensorMethod,
        PosteriorMethod,
        DocumentMethod,
    )
}
