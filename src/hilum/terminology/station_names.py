"""The 43 lymph-node labels: 41 stations in five groups, and two labels for what lies outside them."""

import msgspec

from hilum.terminology.files import DATA

NOT_A_NODE = "Not a lymph node"
GROUPS: dict[str, str] = {
    station: group
    for group, stations in msgspec.json.decode((DATA / "station_names.json").read_bytes()).items()
    for station in (group, *stations)
}
"""Each label's coarse group. A group is a label too, and is its own group."""
