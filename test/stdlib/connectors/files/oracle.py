"""Prints what pyarrow reads from each file, as JSON: a list of cells for each column, or null if tdq lacks its type.

Cells are as tdq holds them, with every number as a string.
"""

import decimal
import json
import struct
import sys

import pyarrow as pa
import pyarrow.parquet as pq

MICROS = {"s": (10**6, 1), "ms": (1000, 1), "us": (1, 1), "ns": (1, 1000)}
MAX_DAYS = 100_000_000
DAY = 86_400 * 10**6
decimal.getcontext().prec = 100


class Lacking(Exception):
    pass


def within(value, limit):
    if abs(value) > limit:
        raise Lacking()
    return str(value)


def cell(scalar):
    kind, types = scalar.type, pa.types
    if not scalar.is_valid:
        return None
    if types.is_dictionary(kind) or types.is_run_end_encoded(kind):
        return cell(scalar.value)
    if isinstance(kind, pa.BaseExtensionType):
        return str(scalar.as_py()) if kind.extension_name == "arrow.uuid" else cell(scalar.value)
    if types.is_struct(kind):
        return [cell(scalar[i]) for i in range(kind.num_fields)]
    if types.is_nested(kind):
        return [cell(item) for item in scalar.values]
    if types.is_timestamp(kind) and kind.unit == "ns":
        return str(scalar.value)
    if types.is_timestamp(kind) or types.is_duration(kind) or types.is_time(kind):
        times, by = MICROS[kind.unit]
        micros = scalar.value * times // by
        if types.is_time(kind):
            return within(micros, DAY)
        return within(micros, MAX_DAYS * DAY) if types.is_timestamp(kind) else ["0", "0", within(micros, 2**63)]
    if types.is_date(kind):
        return within(scalar.value if types.is_date32(kind) else scalar.value // 86_400_000, MAX_DAYS)
    value = scalar.as_py()
    if types.is_interval(kind):
        return [str(value.months), str(value.days), str(value.nanoseconds // 1000)]
    if types.is_decimal(kind):
        return within(int(value.scaleb(kind.scale)), 10**kind.precision - 1)
    if types.is_floating(kind):
        return "NaN" if value != value else struct.pack(">d", value).hex()
    if types.is_integer(kind):
        return str(value)
    return value.hex() if isinstance(value, bytes) else value


def cells(column):
    try:
        if pa.types.is_union(column.type):
            raise Lacking()
        return [cell(scalar) for scalar in column]
    except Lacking:
        return None


def unwrapped(nanos, micros):
    """pyarrow's nanoseconds wrap around at 64 bits, where INT96 doesn't. Its microseconds tell how often."""
    if isinstance(nanos, list):
        return [unwrapped(*pair) for pair in zip(nanos, micros, strict=True)]
    return nanos if nanos == micros else str(1000 * int(micros) + (int(nanos) - 1000 * int(micros)) % 2**64)


def parquet_cells(path, int96_unit):
    return [cells(column) for column in pq.ParquetFile(path, coerce_int96_timestamp_unit=int96_unit).read().columns]


def read(path):
    with open(path, "rb") as file:
        magic = file.read(4)
    if magic != b"PAR1":
        table = (pa.ipc.open_file if magic == b"ARRO" else pa.ipc.open_stream)(path).read_all()
        return [cells(column) for column in table.columns]
    footer, micros = pq.read_metadata(path), parquet_cells(path, "us")
    has_int96 = any(footer.schema.column(i).physical_type == "INT96" for i in range(footer.num_columns))
    is_sparks = b"org.apache.spark.sql.parquet.row.metadata" in (footer.metadata or {})
    return unwrapped(parquet_cells(path, "ns"), micros) if has_int96 and not is_sparks else micros


json.dump([read(path) for path in sys.argv[1:]], sys.stdout)
