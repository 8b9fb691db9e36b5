"""The openly licensed fonts that the bundled model learns from, and those kept from it for measuring.

Installing the training fonts needs Debian or Ubuntu, root, and npm for the web fonts.
"""

import subprocess
from pathlib import Path

SYSTEM = Path("/usr/share/fonts")
WEB = Path(__file__).parents[1] / "build" / "fonts"

# Debian's package, and its files under /usr/share/fonts.
PRINTED = {
    "fonts-paratype": "*/paratype/*.ttf",
    "fonts-dejavu-core": "*/dejavu/DejaVu*[sofd].ttf",
    "fonts-liberation": "*/liberation/*.ttf",
    "fonts-open-sans": "*/open-sans/*.ttf",
    "fonts-roboto-unhinted": "*/roboto/**/*.ttf",
    "fonts-sil-andika": "*/andika/*.ttf",
    "fonts-comfortaa": "*/comfortaa/*.ttf",
    "fonts-jura": "*/jura/*.otf",
    "fonts-cmu": "*/cmu/*.ttf",
}
PEN_LIKE = {
    "fonts-klee": "*/klee/*.ttf",
    "fonts-kiloji": "*/kiloji/kiloji*.ttf",
    "fonts-yozvox-yozfont-standard-kana": "*/yozvox-yozfont/YOz?S_.ttf",
}
HELD_OUT = {
    "fonts-noto-core": ["*/noto/NotoSans-*.ttf", "*/noto/NotoSerif-*.ttf"],
    "fonts-freefont-ttf": ["*/freefont/*.ttf"],
    "fonts-linuxlibertine": ["*/linux-libertine/Lin*_R.otf", "*/linux-libertine/Lin*_R[BI].otf"],
    "fonts-firacode": ["*/firacode/FiraCode-Regular.ttf", "*/firacode/FiraCode-Bold.ttf"],
    "fonts-cantarell": ["*/cantarell/Cantarell-Regular.otf", "*/cantarell/Cantarell-Bold.otf"],
}
# npm's @fontsource packages, all under the SIL Open Font License.
WEB_PRINTED = [
    *(
        "alegreya",
        "anonymous-pro",
        "cormorant-infant",
        "cuprum",
        "exo-2",
        "ibm-plex-mono",
        "lora",
        "merriweather",
    ),
    *("old-standard-tt", "oswald", "philosopher", "play", "playfair-display", "rubik", "yanone-kaffeesatz"),
]
WEB_PEN_LIKE = [
    *("amatic-sc", "bad-script", "balsamiq-sans", "caveat", "comforter", "comic-relief", "great-vibes"),
    *("hachi-maru-pop", "lobster", "marck-script", "neucha", "pacifico", "pangolin", "playpen-sans"),
    *("shantell-sans", "yomogi", "zen-kurenaido"),
]


def _system(patterns: list[str]) -> list[Path]:
    return sorted(path for pattern in patterns for path in SYSTEM.glob(pattern))


def _web(names: list[str]) -> list[Path]:
    folders = [WEB / "node_modules" / "@fontsource" / name / "files" for name in names]
    patterns = [f"*-{subset}-[47]00-*.woff" for subset in ("cyrillic", "latin")]
    return sorted(path for folder in folders for pattern in patterns for path in folder.glob(pattern))


def printed_fonts() -> list[Path]:
    return _system([*PRINTED.values()]) + _web(WEB_PRINTED)


def pen_like_fonts() -> list[Path]:
    return _system([*PEN_LIKE.values()]) + _web(WEB_PEN_LIKE)


def held_out_fonts() -> list[Path]:
    """Upright and italic text fonts that no shipped model has seen."""
    return _system([pattern for patterns in HELD_OUT.values() for pattern in patterns])


def install() -> None:
    """Install whichever training fonts are missing."""
    if missing := [name for name, pattern in (PRINTED | PEN_LIKE).items() if not _system([pattern])]:
        subprocess.run(["apt-get", "install", "-y", "--no-install-recommends", *missing], check=True)
    if missing := [f"@fontsource/{name}@5" for name in WEB_PRINTED + WEB_PEN_LIKE if not _web([name])]:
        WEB.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "install", "--prefix", str(WEB), *missing], check=True)
