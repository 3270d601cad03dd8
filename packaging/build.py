"""Packs a dogwood binary that runs on this machine into a wheel and npm packages."""

import argparse
import base64
import csv
import hashlib
import io
import json
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VERSION: str = tomllib.loads((ROOT / "python/pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
PROGRAM = "dogwood.exe" if sys.platform == "win32" else "dogwood"
NPM_PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"]
NPM_CPUS = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}


def run(*command: str | Path, cwd: Path | None = None) -> str:
    program = shutil.which(str(command[0])) or sys.exit(f"cannot find the program {command[0]}")
    done = subprocess.run([program, *command[1:]], cwd=cwd, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def check_binary(binary: Path) -> None:
    said = run(binary, "--version").strip()
    if not said.startswith("dogwood version "):
        sys.exit(f"{binary} is not dogwood")
    release = re.fullmatch(r"dogwood version v(\d+\.\d+\.\d+)", said)
    if release and release[1] != VERSION:
        sys.exit(f"the binary is version {release[1]}, but python/pyproject.toml says {VERSION}")


def platform_tag(binary: Path) -> str:
    """Name the oldest system on which the binary is known to run."""
    machine = platform.machine().lower()
    if sys.platform == "win32":
        return f"win_{machine}"
    if sys.platform == "darwin":
        oldest = re.findall(r"minos (\d+)\.", run("otool", "-l", binary))[0]
        return f"macosx_{oldest}_0_{machine}"
    # The binary links the system's glibc and libstdc++. It has just run here, so this system's are new enough.
    library, version = platform.libc_ver()
    if library != "glibc":
        sys.exit("DuckDB's libraries need a Linux with glibc")
    return f"manylinux_{version.replace('.', '_')}_{machine}"


def build_wheel(binary: Path, out: Path, level: int) -> Path:
    """Add the binary to the Python package's wheel as a script, which an installer copies to the PATH as it is."""
    with tempfile.TemporaryDirectory() as scratch:
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", scratch, ROOT / "python")
        (pure,) = Path(scratch).glob("*.whl")
        with zipfile.ZipFile(pure) as source:
            files = {name: source.read(name) for name in source.namelist()}
    stem, tag = pure.name.removesuffix("-py3-none-any.whl"), f"py3-none-{platform_tag(binary)}"
    script, record = f"{stem}.data/scripts/{PROGRAM}", f"{stem}.dist-info/RECORD"
    files = {script: binary.read_bytes(), **files}
    files[f"{stem}.dist-info/licenses/LICENSE"] = (ROOT / "LICENSE").read_bytes()
    files[f"{stem}.dist-info/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: dogwood\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    )
    del files[record]
    files[record] = record_of(files, record)
    wheel = out / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name == script else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, level)
    return wheel


def record_of(files: dict[str, bytes], record: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={digest}", len(data)])
    rows.writerow([record, "", ""])
    return text.getvalue().encode()


def build_npm(binary: Path, out: Path, level: int, for_registry: bool) -> list[Path]:
    """Write the package that is the same everywhere, and the one that holds this platform's binary."""
    folder = ROOT / "typescript"
    if not (folder / "node_modules").exists():
        run("npm", "install", "--ignore-scripts", cwd=folder)
    with tempfile.TemporaryDirectory() as scratch:
        run("npm", "run", "build", "--", "--outDir", scratch, cwd=folder)
        files = {f"dist/{path.name}": path.read_bytes() for path in sorted(Path(scratch).iterdir())}
    files["bin/dogwood.js"] = (folder / "bin/dogwood.js").read_bytes()
    main = json.loads((folder / "package.json").read_text(encoding="utf-8")) | {"version": VERSION}
    del main["scripts"], main["devDependencies"]
    # npm fetches a dependency by its name, so none is named until the registry's names are this project's.
    if for_registry:
        main["optionalDependencies"] = {f"{main['name']}-{each}": VERSION for each in NPM_PLATFORMS}
    cpu = NPM_CPUS[platform.machine().lower()]
    own = {
        "name": f"{main['name']}-{sys.platform}-{cpu}",
        "version": VERSION,
        "description": f"The dogwood binary for {sys.platform} on {cpu}",
        "license": main["license"],
        "os": [sys.platform],
        "cpu": [cpu],
        "preferUnplugged": True,  # Yarn would otherwise keep the binary in a zip file, where it cannot run.
    } | ({"libc": ["glibc"]} if sys.platform == "linux" else {})
    return [pack(main, files, out, level), pack(own, {f"bin/{PROGRAM}": binary.read_bytes()}, out, level)]


def pack(manifest: dict[str, object], files: dict[str, bytes], out: Path, level: int) -> Path:
    files = {
        "package.json": json.dumps(manifest, indent=2).encode(),
        "LICENSE": (ROOT / "LICENSE").read_bytes(),
        **files,
    }
    path = out / f"{manifest['name']}-{VERSION}.tgz"
    with tarfile.open(path, "w:gz", compresslevel=level) as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size, entry.mode = len(data), 0o755 if name.startswith("bin/") else 0o644
            archive.addfile(entry, io.BytesIO(data))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the dogwood binary")
    parser.add_argument("--out", type=Path, default=Path("dist"), help="the folder to write to (default: dist)")
    parser.add_argument("--only", choices=["wheel", "npm"], help="build one kind of package")
    parser.add_argument("--no-compress", action="store_true", help="build faster, for a trial")
    parser.add_argument("--for-registry", action="store_true", help="let npm fetch the platform's package by name")
    options = parser.parse_args()
    binary, level = options.binary.resolve(), 0 if options.no_compress else 6
    check_binary(binary)
    options.out.mkdir(parents=True, exist_ok=True)
    if options.only != "npm":
        print(build_wheel(binary, options.out, level))
    if options.only != "wheel":
        print(*build_npm(binary, options.out, level, options.for_registry), sep="\n")


if __name__ == "__main__":
    main()
