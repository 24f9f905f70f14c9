"""The road from a change to a record, once, for every entry point."""

from prgate.gate.configuration import overridden, parse_config, read_config
from prgate.gate.records import failed_record, record_of
from prgate.gate.road import judge, requests_for

__all__ = ["failed_record", "judge", "overridden", "parse_config", "read_config", "record_of", "requests_for"]
