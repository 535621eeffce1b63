"""Loss curves for TensorBoard, written where the `curves` extra is installed."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path


def write_curves(folder: Path, points: Iterable[tuple[str, int, float]]) -> None:
    """Write (name, step, value) points as one event file."""
    if not find_spec("tensorboardX"):
        return
    from tensorboardX.proto.event_pb2 import Event
    from tensorboardX.record_writer import RecordWriter
    from tensorboardX.summary import scalar

    # SummaryWriter would put this machine's name in the file's, and take a thread and a second to close.
    folder.mkdir()
    writer = RecordWriter(str(folder / "events.out.tfevents.0.gaixie"))
    writer.write(Event(file_version="brain.Event:2").SerializeToString())
    for name, step, value in points:
        writer.write(Event(step=step, summary=scalar(name, value)).SerializeToString())
    writer.close()
