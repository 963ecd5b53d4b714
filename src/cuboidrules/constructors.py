"""Writes the constructors that scikit-learn asks for, which only store their parameters."""

from annotationlib import get_annotations
from dataclasses import field, make_dataclass
from typing import Any, dataclass_transform


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(field,))
def with_constructor[Estimator](cls: type[Estimator]) -> type[Estimator]:
    """Take a class's annotated attributes, and those of decorated bases, as keyword parameters.

    It does not become a dataclass: Dask and pandas take those apart, and lose what was fitted.
    """
    kind: Any = cls
    kind._declared = [(name, hint, vars(cls)[name]) for name, hint in get_annotations(cls).items()]
    declared = [each for base in cls.__mro__ for each in vars(base).get("_declared", ())]
    kind.__init__ = vars(make_dataclass(cls.__name__, declared, kw_only=True))["__init__"]
    return cls
