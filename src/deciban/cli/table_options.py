"""The options of every command that reads a table."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, cast

from deciban.cli.parameters import Option
from deciban.tables.options import Reading

if TYPE_CHECKING:
    from deciban.tables.table import Table


def _option(metavar: str | None, help: str, *names: str) -> Option:
    return Option(*names, metavar=metavar, help=help, panel="Reading the file")


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """What a data file leaves ambiguous."""

    missing: Annotated[
        list[str] | None, _option("WORD", "A word or code for a missing value. Repeatable.")
    ] = None
    not_missing: Annotated[
        list[str] | None, _option("WORD", "A real value that looks missing, such as NA or 999.")
    ] = None
    decimal: Annotated[
        str | None, _option(".|,", "The decimal mark, where 1,234 could be read either way.")
    ] = None
    date_order: Annotated[
        str | None, _option("dmy|mdy|ymd", "The order of a date such as 01/02/03.")
    ] = None
    sheet: Annotated[str | None, _option("NAME", "The sheet of a workbook to read.")] = None
    encoding: Annotated[str | None, _option("NAME", "The text's encoding, such as cp1251.")] = None
    skip_rows: Annotated[int | None, _option("N", "The number of rows above the header.")] = None
    header_rows: Annotated[int | None, _option("N", "The number of rows in the header.")] = None
    no_header: Annotated[
        bool, _option(None, "The first row is data; columns are column_1, ...", "--no-header")
    ] = False
    skip_footer: Annotated[
        int | None, _option("N", "The number of rows at the end that are not data.")
    ] = None
    exact_labels: Annotated[
        bool, _option(None, "Keep labels apart that differ only in case.", "--exact-labels")
    ] = False

    def keywords(self) -> Reading:
        """The options that were given, as the library's keywords."""
        options = {name: getattr(self, name) for name in Reading.__annotations__}
        return cast(Reading, {n: v for n, v in options.items() if v is not None and v is not False})

    def read(self, path: str, named: Collection[str | None] = ()) -> "Table":
        """The whole table in a file; "-" is standard input."""
        from deciban.tables.reading import read_table

        return read_table(path, named=named, **self.keywords())
