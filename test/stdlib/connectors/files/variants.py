"""Writes one table in the encodings and layouts that pyarrow offers, into the working directory."""

import decimal
import uuid

import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet as pq

ROWS = 5000


def column(make, kind, null_every=7):
    return pa.array([None if i % null_every == 3 else make(i) for i in range(ROWS)], kind)


flat = pa.table(
    {
        "small": column(lambda i: (i * 7919) % 2**32 - 2**31, pa.int32()),
        "big": column(lambda i: (i * 0x9E3779B97F4A7C15) % 2**64 - 2**63, pa.int64()),
        "text": column(lambda i: f"é{i // 3}" * (i % 50), pa.string()),
        "fixed": column(lambda i: uuid.UUID(int=i**9).bytes, pa.binary(16)),
        "real": column(lambda i: i / 7, pa.float64()),
        "nanos": column(lambda i: (i - 2500) * 1_234_567_890_123_457, pa.timestamp("ns")),
        "millis": column(lambda i: (i - 1500) * 86_399_999_999, pa.timestamp("ms")),
        "clock": column(lambda i: i * 17_279, pa.time32("ms")),
        "fine_clock": column(lambda i: i * 17_279_999_999, pa.time64("ns")),
        "wide": column(lambda i: decimal.Decimal((i - 2500) ** 7).scaleb(-3), pa.decimal128(28, 3)),
        "flag": column(lambda i: i % 3 == 0, pa.bool_()),
        "lists": column(
            lambda i: [None if j == 2 else [j] * (j % 3) for j in range(i % 9)], pa.list_(pa.list_(pa.int16()))
        ),
    }
)
deltas = {
    "small": "DELTA_BINARY_PACKED",
    "big": "DELTA_BINARY_PACKED",
    "text": "DELTA_BYTE_ARRAY",
    "fixed": "DELTA_BYTE_ARRAY",
}
splits = {name: "BYTE_STREAM_SPLIT" for name in ["small", "big", "real", "wide"]} | {"text": "DELTA_LENGTH_BYTE_ARRAY"}
small_pages = {"data_page_size": 300, "write_batch_size": 37, "row_group_size": 3000}
pq.write_table(flat, "fallback.parquet", dictionary_pagesize_limit=2000, write_page_checksum=True, **small_pages)
pq.write_table(
    flat, "deltas.parquet", use_dictionary=False, column_encoding=deltas, data_page_version="2.0", compression="brotli"
)
pq.write_table(flat, "splits.parquet", use_dictionary=False, column_encoding=splits, compression="lz4", **small_pages)
pq.write_table(flat, "int96.parquet", use_deprecated_int96_timestamps=True, use_compliant_nested_type=False)
indexed = flat.append_column("nan", column(lambda i: float("nan") if i // 200 == 7 else i, pa.float64()))
indexed = indexed.append_column("gaps", column(lambda i: None if i // 500 % 2 else i, pa.int64()))
pq.write_table(indexed, "indexed.parquet", write_page_index=True, dictionary_pagesize_limit=2000, **small_pages)

layouts = pa.table(
    {
        "union": pa.UnionArray.from_sparse(
            pa.array([0] * ROWS, pa.int8()), [flat["text"].chunk(0).cast(pa.string_view())]
        ),
        "view": flat["text"].cast(pa.string_view()),
        "runs": pa.compute.run_end_encode(column(lambda i: str(i // 100), pa.string(), 500)),
        "list_view": column(lambda i: list(range(i % 4)), pa.list_view(pa.int8())),
        "large": column(lambda i: [str(i)] * (i % 3), pa.large_list(pa.large_string())),
        "map": column(lambda i: {"k": i}, pa.map_(pa.string(), pa.uint64())),
        "id": pa.ExtensionArray.from_storage(pa.uuid(), flat["fixed"].chunk(0)),
    }
)
for name, table in {"flat": flat, "layouts": layouts}.items():
    for codec in ["lz4", "zstd"]:
        with pa.ipc.new_file(
            f"{name}-{codec}.arrow", table.schema, options=pa.ipc.IpcWriteOptions(compression=codec)
        ) as file:
            file.write_table(table, 3000)

schema = pa.schema({"word": pa.dictionary(pa.int8(), pa.string())})
with pa.ipc.new_stream(
    "dictionaries.arrows", schema, options=pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)
) as stream:
    for words in [["a", "b"], ["a", "b", None, "c"], ["z"], ["z", "y"]]:
        stream.write_batch(
            pa.record_batch([pa.DictionaryArray.from_arrays(pa.array(range(len(words)), pa.int8()), words)], schema)
        )
