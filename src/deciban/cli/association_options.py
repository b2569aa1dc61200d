"""The options with which `contingency` and `correlation` read a file."""

from dataclasses import dataclass
from typing import Annotated, Any

from deciban.cli.factor_options import Every, Independent, Order, Sequential, Unit, file_option
from deciban.cli.options import given
from deciban.cli.table_options import TableOptions


@dataclass(frozen=True, kw_only=True)
class Rows(TableOptions):
    """Which columns to weigh, and whether to follow the evidence through the rows."""

    column: Annotated[
        list[str] | None, file_option(metavar="COL", help="A column to weigh. Repeatable.")
    ] = None
    unit: Unit = None
    independent: Independent = False
    sequential: Sequential = False
    order: Order = None
    every: Every = None

    def keywords_for_file(self) -> dict[str, Any]:
        """The options that were given, as the library's keywords."""
        path = given(sequential=self.sequential, order=self.order, every=self.every)
        units = given(unit=self.unit, independent=self.independent)
        return {**self.keywords(), **given(column=self.column or None), **units, **path}
