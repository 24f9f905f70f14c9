"""Keeps what a judgment sends to the models, so that it can be shown."""

from dataclasses import replace

from prgate.domain.change import Change
from prgate.domain.record import Record, Sent, View
from prgate.models import Gateway
from prgate.pipeline.prepare import shown


class Transcript:
    def __init__(self) -> None:
        self._sent: list[Sent] = []

    def watching(self, gateway: Gateway) -> Gateway:
        return replace(gateway, on_request=lambda stage, body: self._sent.append(Sent(stage, body)))

    def view(self, change: Change, record: Record) -> View:
        usable = all(record.stages[name].status == "ok" for name in ("config", "facts"))
        masked = shown(change, record.config) if usable else shown(replace(change, files=()), None)
        return View(record, masked, tuple(self._sent))
