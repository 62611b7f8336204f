"""Time zones: a fact's days are those of its store's zone."""

import os
from collections.abc import Mapping
from datetime import UTC, tzinfo
from typing import Any


def zone_of(settings: Mapping[str, Any]) -> tzinfo | None:
    """For `astimezone`. None stands for this machine's own, which spares the hook the import of zoneinfo."""
    name = settings.get("timezone", "UTC")
    if name in ("UTC", "Etc/UTC"):
        return UTC
    if name == local_name():
        return None
    from zoneinfo import ZoneInfo

    return ZoneInfo(name)


def local_name() -> str:
    """What this machine calls its zone, which may be no name that others know."""
    setting = os.environ.get("TZ", "/etc/localtime").removeprefix(":")
    return (os.path.realpath(setting) if setting.startswith("/") else setting).rpartition("zoneinfo/")[2]


def is_zone(name: object) -> bool:
    from zoneinfo import ZoneInfo

    try:
        return name == "UTC" or (name != "localtime" and bool(ZoneInfo(str(name))))
    except (KeyError, ValueError, OSError):
        return False
