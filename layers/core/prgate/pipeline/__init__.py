"""The road from a change to a record, once, for every entry point."""

from prgate.pipeline.config_source import load_config, overridden, parse_config
from prgate.pipeline.driver import judge, requests_for
from prgate.pipeline.records import failed_record, record_of

__all__ = ["failed_record", "judge", "load_config", "overridden", "parse_config", "record_of", "requests_for"]
