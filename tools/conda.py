"""Python itself from conda-forge, for any platform, through the Rattler library."""

import asyncio
from pathlib import Path

from rattler import RepoDataRecord, Subdir, VirtualPackage, install, solve


def install_python(spec: str, prefix: Path, cache: Path, platform: str | None = None) -> list[RepoDataRecord]:
    """Install `spec`, such as "python=3.11", in `prefix`. Each package also lies unpacked in `cache`."""

    async def run() -> list[RepoDataRecord]:
        subdir = Subdir(platform) if platform else Subdir.current()
        records = await solve(
            ["conda-forge"],
            [spec],
            platforms=[subdir, "noarch"],
            virtual_packages=[] if platform else VirtualPackage.detect(),
        )
        await install(
            records, prefix, cache_dir=cache, platform=subdir, execute_link_scripts=False, show_progress=False
        )
        return records

    return asyncio.run(run())
