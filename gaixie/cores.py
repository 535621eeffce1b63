"""How many cores this process may use, given its affinity and any container's quota."""

from loky import cpu_count

CORES: int = cpu_count()
