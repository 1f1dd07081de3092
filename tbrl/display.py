"""The Jupyter display of results, whose renderer is injected so that no package imports `tbrl.interfaces`."""

from collections.abc import Callable
from typing import ClassVar


class Displayable:
    """A result that Jupyter displays as HTML."""

    render_html: ClassVar[Callable[[object], str]]
    """Set by the `tbrl` package, which is above every layer."""

    def _repr_html_(self) -> str:
        return Displayable.render_html(self)
