"""Turns a change into a record. Every entry point uses it."""

from prgate.pipeline.config_source import load_config, overridden, parse_config
from prgate.pipeline.driver import judge, requests_for
from prgate.pipeline.records import failed_record, record_of

__all__ = ["failed_record", "judge", "load_config", "overridden", "parse_config", "record_of", "requests_for"]
