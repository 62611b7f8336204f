"""Open-Meteo's current weather, in words."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from knowledge_lake.config import in_utc
from knowledge_lake.errors import KnowledgeError

# The highest WMO code of each kind of weather.
_SKIES = {0: "clear", 1: "mainly clear", 2: "partly cloudy", 3: "overcast", 48: "fog", 57: "drizzle", 67: "rain"}
_SKIES |= {77: "snow", 82: "showers", 86: "snow showers", 99: "thunderstorm"}
_MEASURES = {"temperature_2m": "", "apparent_temperature": "feels like ", "relative_humidity_2m": "humidity "}
_MEASURES |= {"precipitation": "precipitation ", "wind_speed_10m": "wind "}


def forecast(answer: Mapping[str, Any]) -> tuple[str, str, datetime]:
    """Where a reading was taken, what it says, and when."""
    try:
        current, units = answer["current"], answer.get("current_units", {})
        time, code = current["time"], current.get("weather_code")
        if isinstance(time, int):
            at = datetime.fromtimestamp(time, UTC)
        else:
            at = in_utc(datetime.fromisoformat(time)) - timedelta(seconds=answer.get("utc_offset_seconds", 0))
        said = [] if code is None else [sky for highest, sky in _SKIES.items() if code <= highest][:1]
        for name, label in _MEASURES.items():
            if current.get(name) is not None:
                said.append(f"{label}{current[name]:g} {units.get(name, '')}".strip())
        place = f"{answer['latitude']:.2f}, {answer['longitude']:.2f}"
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError, OSError):
        raise KnowledgeError("its `current` weather lacks a place, a time or numbers") from None
    if not said:
        raise KnowledgeError("it has no reading; add current=temperature_2m,weather_code to its URL")
    return place, ", ".join(said), at
