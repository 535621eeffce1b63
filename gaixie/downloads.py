"""Published files, fetched into a cache and checked. Nothing is ever downloaded unasked."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gaixie.errors import UserError
from gaixie.files import StrPath
from gaixie.progress import progress
from gaixie.storage import writer_lock

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 30
_REMEDY = "try again, or name a mirror with --mirror or GAIXIE_MIRROR"


@dataclass(frozen=True)
class Resource:
    """Files that are published together at `url` + name."""

    description: str
    licence: str
    url: str
    files: Mapping[str, str | None]  # each name's checksum, such as "md5:fa03...", where one is published


def catalogue(resources: Mapping[str, Resource]) -> str:
    """The choices, each with its licence."""
    return "\n".join(f"{name:<15}{r.description}\n{'':<15}licence: {r.licence}" for name, r in resources.items())


def choose(name: str, resources: Mapping[str, Resource]) -> Resource:
    """The resource of that name."""
    if name.lower() not in resources:
        raise UserError(f"there is no download named {name!r}; choose from {', '.join(resources)}")
    return resources[name.lower()]


def fetch(resource: Resource, directory: StrPath | None = None, mirror: str | None = None) -> list[Path]:
    """The resource's files in `directory` or the cache, downloaded unless there. A mirror serves them by name."""
    import pooch

    pooch.get_logger().setLevel(logging.ERROR)
    folder = Path(directory or os.environ.get("GAIXIE_CACHE") or pooch.os_cache("gaixie")).expanduser()
    base = (mirror or os.environ.get("GAIXIE_MIRROR") or resource.url).rstrip("/")
    log.info("%s\nlicence: %s", resource.description, resource.licence)
    for name, checksum in resource.files.items():
        with writer_lock(folder / name):
            if not (folder / name).exists():
                try:
                    pooch.retrieve(f"{base}/{name}", checksum, name, folder, downloader=_download)
                except UserError:
                    raise
                except ValueError:
                    raise UserError(f"{base}/{name} does not match its published checksum; {_REMEDY}") from None
            elif checksum and not pooch.hashes.hash_matches(folder / name, checksum):
                # It may be the user's own file, so it is not replaced.
                raise UserError("differs from the published file; move it away, and run again", folder / name)
    return [folder / name for name in resource.files]


def _download(url: str, target: str, _: object) -> None:
    import requests

    log.info("downloading %s", url)
    try:
        with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response, Path(target).open("wb") as file:
            if not response.ok:
                raise UserError(f"{url} answered {response.status_code} {response.reason}; {_REMEDY}")
            if response.headers.get("Content-Type", "").startswith("text/html"):
                raise UserError(f"{url} answered with a web page instead of the file; {_REMEDY}")
            with progress("downloading", int(response.headers.get("Content-Length", 0))) as report:
                for chunk in response.iter_content(1 << 20):
                    file.write(chunk)
                    report(file.tell())
    except requests.RequestException as error:
        raise UserError(f"could not download {url} ({type(error).__name__}); {_REMEDY}") from error
