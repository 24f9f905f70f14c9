"""What replay keeps between runs, as Parquet. docs/calibrate.md describes each table."""
