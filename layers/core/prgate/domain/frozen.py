"""The base of every type that is stored or sent as JSON."""

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    # Validators are built on first use, so that a command pays only for the types it touches.
    model_config = ConfigDict(
        frozen=True, defer_build=True, allow_inf_nan=False, populate_by_name=True, serialize_by_alias=True
    )


class ConfigTable(Frozen):
    """A part of the config, where an unknown key is an error."""

    model_config = ConfigDict(extra="forbid")
