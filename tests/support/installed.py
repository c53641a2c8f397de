"""nnweld as its users have it: installed, and away from where it was built."""

from pathlib import Path

from .program import PROGRAM
from .tools import execute, require_building, require_tool


def install(prefix: Path) -> Path:
    """Installs the built tree elsewhere, and then moves it to the prefix."""
    require_building()
    stage = prefix.with_name("stage")
    command = [require_tool("cmake"), "--install", PROGRAM.parent, "--prefix", "/opt/elsewhere"]
    execute("env", f"DESTDIR={stage}", *command)
    return (stage / "opt" / "elsewhere").rename(prefix)


def write_project(folder: Path, text: str, languages: str = "C") -> None:
    folder.mkdir(exist_ok=True)
    start = f"cmake_minimum_required(VERSION 3.20)\nproject(app LANGUAGES {languages})\n"
    (folder / "CMakeLists.txt").write_text(start + text)


def configure(source: Path, build: Path, prefix: Path, *flags: str | Path, status: int = 0) -> str:
    """What CMake prints, on one line. The generator is Ninja unless the flags name another."""
    require_tool("ninja")
    result = execute(
        *("env", "CMAKE_GENERATOR=Ninja", "cmake", "-Werror=dev", "-S", source, "-B", build),
        *(f"-DCMAKE_PREFIX_PATH={prefix}", *flags),
        status=status,
    )
    return " ".join((result.stdout + result.stderr).split())


def build(folder: Path, status: int = 0) -> str:
    """What the build prints. Ninja's errors are among that, so a failure shows it too."""
    return execute("sh", "-c", 'cmake --build "$0" >&2', folder, status=status).stderr
