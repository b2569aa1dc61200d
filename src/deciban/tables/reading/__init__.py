"""From a file, a stream or a data frame to a `Table`."""

from deciban.tables.reading.opening import read_batches, read_table

__all__ = ["read_batches", "read_table"]
