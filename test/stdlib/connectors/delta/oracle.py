"""Makes Delta tables in the working directory, and saves what deltalake reads of each version as NAME.VERSION.arrow.

deltalake writes no deletion vectors, mapped columns or checkpoints in parts, so those follow the protocol here.
"""

import datetime
import decimal
import json
import random
import shutil
import struct
import uuid
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake

random.seed(1)
Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
EPOCH = datetime.datetime(2024, 2, 28, 23, 59, 59, 999_999)
TEXTS = ["a b", "a/b=%20", "é😀", "x" * 70 + "😀", "NULL", "+:?#"]
COLUMNS = {
    "tiny": (pa.int8(), lambda i: i % 5 - 2),
    "long": (pa.int64(), lambda i: 2**62 + i),
    "single": (pa.float32(), lambda i: i / 10),
    "double": (pa.float64(), lambda i: float("nan") if i == 9 else i / 3),
    "money": (pa.decimal128(30, 4), lambda i: decimal.Decimal(10**22 + i) / 10**4),
    "text": (pa.string(), lambda i: TEXTS[i % len(TEXTS)]),
    "flag": (pa.bool_(), lambda i: i > 10),
    "day": (pa.date32(), lambda i: datetime.date(1969, 12, 28) + datetime.timedelta(i)),
    "at": (pa.timestamp("us", "UTC"), lambda i: EPOCH + datetime.timedelta(microseconds=333 * i)),
    "local": (pa.timestamp("us"), lambda i: EPOCH + datetime.timedelta(hours=i)),
    "blob": (pa.binary(), lambda i: bytes([i, 255])),
    "items": (pa.list_(pa.int32()), lambda i: [i, None][: i % 3]),
    "pairs": (pa.map_(pa.string(), pa.int64()), lambda i: [("k", i)]),
    "nested": (pa.struct([("a", pa.int64()), ("b", pa.list_(pa.string()))]), lambda i: {"a": i, "b": ["x"]}),
}


def rows(start, end, names=COLUMNS):
    ids = range(start, end)
    cells = {name: [None if i % 7 == 6 else COLUMNS[name][1](i) for i in ids] for name in names}
    return pa.table({**{name: pa.array(cells[name], COLUMNS[name][0]) for name in names}, "id": list(ids)})


def log(table, version, ending="json"):
    return Path(table, "_delta_log", f"{version:020}.{ending}")


def commit(table, version, actions):
    log(table, version).parent.mkdir(parents=True, exist_ok=True)
    log(table, version).write_text("".join(json.dumps(action) + "\n" for action in actions))


def start(table, fields, features, configuration, partition_columns=()):
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": features, "writerFeatures": features}
    metadata = {
        "id": table,
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps({"type": "struct", "fields": fields}),
        "partitionColumns": list(partition_columns),
        "configuration": configuration,
    }
    return [{"protocol": protocol}, {"metaData": metadata}]


def added(table, name, data, **more):
    Path(table).mkdir(exist_ok=True)
    pq.write_table(data, Path(table, name), row_group_size=50_000)
    size, stats = Path(table, name).stat().st_size, json.dumps({"numRecords": len(data)})
    return {
        "path": name,
        "size": size,
        "modificationTime": 0,
        "dataChange": True,
        "partitionValues": {},
        "stats": stats,
        **more,
    }


def expect(table, version, data):
    with pa.ipc.new_file(f"{table}.{version}.arrow", data.schema) as writer:
        writer.write_table(data)


def save(table, first=0):
    for version in range(first, DeltaTable(table).version() + 1):
        query = QueryBuilder().register("t", DeltaTable(table, version=version))
        expect(table, version, pa.table(query.execute("select * from t").read_all()))


def history():
    """Appends, deletes, updates, a merge, a new column and a restore, around a checkpoint."""
    for first in range(0, 12, 4):
        write_deltalake("history", rows(first, first + 4, list(COLUMNS)[:-1]), mode="append")
    DeltaTable("history").delete("id = 5")
    DeltaTable("history").create_checkpoint()
    DeltaTable("history").update({"tiny": "7"}, predicate="id < 2")
    write_deltalake("history", rows(12, 16), mode="append", schema_mode="merge")
    merger = DeltaTable("history").merge(rows(14, 18), "s.id = t.id", source_alias="s", target_alias="t")
    merger.when_matched_update_all().when_not_matched_insert_all().execute()
    DeltaTable("history").optimize.compact()
    DeltaTable("history").restore(4)
    save("history")


def partitioned():
    for key in ["tiny", "long", "single", "money", "text", "flag", "day", "at", "local"]:
        write_deltalake(f"by_{key}", rows(0, 14), partition_by=[key])
        DeltaTable(f"by_{key}").create_checkpoint()
        save(f"by_{key}")


def checkpoints():
    """Without the commits before them: one in three parts, and one whose statistics are records."""
    as_records = {"delta.checkpoint.writeStatsAsJson": "false", "delta.checkpoint.writeStatsAsStruct": "true"}
    for table, configuration in {"in_parts": None, "as_records": as_records}.items():
        for first in range(0, 12, 4):
            write_deltalake(table, rows(first, first + 4), mode="append", configuration=configuration)
        DeltaTable(table).create_checkpoint()
        write_deltalake(table, rows(12, 16), mode="append")
        for path in [log(table, 0), log(table, 1), Path(table, "_delta_log", "_last_checkpoint")]:
            path.unlink()
    whole = pq.read_table(log("in_parts", 2, "checkpoint.parquet"))
    log("in_parts", 2, "checkpoint.parquet").unlink()
    for part in range(3):
        name = log("in_parts", 2, f"checkpoint.{part + 1:010}.{3:010}.parquet")
        pq.write_table(whole.take(list(range(part, len(whole), 3))), name)
    save("in_parts", 2)
    save("as_records", 2)


def roaring(members):
    """Each container is runs, a bitset or a list, whichever its members suit."""
    blocks = {}
    for row in sorted(members):
        blocks.setdefault(row >> 16, []).append(row & 0xFFFF)
    are_runs, containers = 0, []
    for i, rows in enumerate(blocks.values()):
        if rows[-1] - rows[0] + 1 == len(rows):
            are_runs |= 1 << i
            containers.append(struct.pack("<3H", 1, rows[0], len(rows) - 1))
        elif len(rows) > 4096:
            containers.append(sum(1 << row for row in rows).to_bytes(8192, "little"))
        else:
            containers.append(struct.pack(f"<{len(rows)}H", *rows))
    head = struct.pack("<2H", 12347, len(blocks) - 1) + are_runs.to_bytes((len(blocks) + 7) // 8, "little")
    head += b"".join(struct.pack("<2H", block, len(rows) - 1) for block, rows in blocks.items())
    if len(blocks) >= 4:
        first = len(head) + 4 * len(blocks)
        head += b"".join(struct.pack("<I", first + sum(map(len, containers[:i]))) for i in range(len(blocks)))
    return struct.pack("<IQI", 1681511377, 1, 0) + head + b"".join(containers)


def z85(data):
    data += bytes(-len(data) % 4)
    words = struct.unpack(f">{len(data) // 4}I", data)
    return "".join(Z85[word // 85**place % 85] for word in words for place in range(4, -1, -1))


def field(name, kind, number=None):
    mapping = {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": f"col-{number}"}
    return {"name": name, "type": kind, "nullable": True, "metadata": mapping if number else {}}


def deletions():
    ids = range(210_000)
    data = pa.table({"id": ids, "items": [[i] for i in ids], "text": [TEXTS[i % 3] for i in ids]})
    items = {"type": "array", "elementType": "long", "containsNull": True}
    fields = [field("id", "long"), field("items", items), field("text", "string")]
    file = added("deleted", "a.parquet", data)
    commit("deleted", 0, [*start("deleted", fields, ["deletionVectors"], {}), {"add": file}])
    few = {0, 2, 49_999, 50_000, 65_535, 65_536, 209_999}
    many = few | set(random.sample(range(65_536, 131_072), 30_000)) | set(range(140_000, 196_608))
    for version, members in enumerate([few, many], 1):
        bitmap, name = roaring(members), uuid.UUID(int=version)
        vector = {
            "storageType": "i",
            "pathOrInlineDv": z85(bitmap),
            "sizeInBytes": len(bitmap),
            "cardinality": len(members),
        }
        if members is many:
            framed = struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
            Path("deleted", f"deletion_vector_{name}.bin").write_bytes(framed)
            vector.update(storageType="u", pathOrInlineDv=z85(name.bytes), offset=1)
        commit("deleted", version, [{"add": {**file, "deletionVector": vector}}, {"remove": file}])
        file = {**file, "deletionVector": vector}
        # Its queries misplace the deletions of a file with several row groups, so it only decodes the vector.
        [kept] = pa.table(DeltaTable("deleted").deletion_vectors().read_all())["selection_vector"]
        expect("deleted", version, data.filter(kept.values))


def mapped():
    """The second version swaps two names, and drops a column to add another of its name."""

    def stored(number, kind):
        return pa.field(f"col-{number}", kind, metadata={"PARQUET:field_id": str(number)})

    def schema(first, second, third):
        nested = {"type": "struct", "fields": [field(first, "long", 4), field(second, "string", 5)]}
        return [
            field("id", "long", 1),
            field("part", "string", 6),
            field("gone", "long", third),
            field("nested", nested, 3),
        ]

    inner = pa.struct([stored(4, pa.int64()), stored(5, pa.string())])
    columns = pa.schema([stored(1, pa.int64()), stored(2, pa.int64()), stored(3, inner)])
    data = pa.table([[1, 2], [3, None], [{"col-4": 4, "col-5": "five"}, None]], schema=columns)
    for mode in ["name", "id"]:
        table = f"mapped_{mode}"
        settings = {"delta.columnMapping.mode": mode, "delta.columnMapping.maxColumnId": "7"}
        file = added(table, "a.parquet", data, partitionValues={"col-6": "p"})
        commit(table, 0, [*start(table, schema("a", "b", 2), ["columnMapping"], settings, ["part"]), {"add": file}])
        commit(table, 1, start(table, schema("b", "a", 7), ["columnMapping"], settings, ["part"]))
    save("mapped_name")
    # deltalake can't read by id. The rows are the same, whatever the file calls its columns.
    for version in range(2):
        shutil.copy(f"mapped_name.{version}.arrow", f"mapped_id.{version}.arrow")
    renamed = pa.schema([column.with_name(f"other-{i}") for i, column in enumerate(columns)])
    pq.write_table(pa.table(data.columns, schema=renamed), "mapped_id/a.parquet")


for make in [history, partitioned, checkpoints, deletions, mapped]:
    make()
