"""Writes the TPC-H tables as Parquet files, and the reference answers where the scale has them.

Usage: python make_data.py SCALE FOLDER. Needs conda-forge's python-duckdb 1.2.2, which has the generator built in.
"""

import sys
from pathlib import Path

import duckdb

TABLES: tuple[str, ...] = ("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")


def make_data(scale: float, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    connection: duckdb.DuckDBPyConnection = duckdb.connect()
    connection.execute(f"CALL dbgen(sf = {scale})")
    for table in TABLES:
        connection.table(table).write_parquet(str(folder / f"{table}.parquet"))
    queries: list[tuple[int, str]] = connection.execute("SELECT query_nr, query FROM tpch_queries()").fetchall()
    for number, query in queries:
        (folder / f"q{number:02}.sql").write_text(query, encoding="utf-8")
    answers: list[tuple[int, str]] = connection.execute(
        "SELECT query_nr, answer FROM tpch_answers() WHERE scale_factor = ?", [scale]
    ).fetchall()
    for number, answer in answers:
        (folder / f"q{number:02}.answer").write_text(answer, encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    make_data(float(sys.argv[1]), Path(sys.argv[2]))
