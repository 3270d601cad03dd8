"""The packages install outside the checkout, and work with no Go on the PATH.

DOGWOOD_DIST names a folder of packages to test. Without it, they are built from the binary that DOGWOOD_BIN names.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import venv
from pathlib import Path

import pytest
import yaml

BUILD = Path(__file__).with_name("build.py")
WHEELHOUSE = os.environ.get("DOGWOOD_WHEELHOUSE")
SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"


def absent(what):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


def program(name):
    return shutil.which(name) or absent(name)


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    if given := os.environ.get("DOGWOOD_DIST"):
        yield Path(given).resolve()
        return
    binary = os.environ.get("DOGWOOD_BIN") or absent("DOGWOOD_BIN or DOGWOOD_DIST")
    program("npm")
    out = tmp_path_factory.mktemp("dist")
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": WHEELHOUSE} if WHEELHOUSE else {}
    subprocess.run([sys.executable, BUILD, binary, "--out", out, "--no-compress"], env=os.environ | offline, check=True)
    yield out
    shutil.rmtree(out)


@pytest.fixture(scope="session")
def wheel(dist):
    (only,) = dist.glob("*.whl")
    return only


class Machine:
    """An empty folder, a scratch home, and a PATH with neither Go nor dogwood on it."""

    def __init__(self, top):
        self.folder = top / "project"
        self.folder.mkdir()
        path = [each for each in os.get_exec_path() if not any(shutil.which(p, path=each) for p in ("go", "dogwood"))]
        homes = dict.fromkeys(["HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"], str(top / "home"))
        self.env = os.environ | homes | {"PATH": os.pathsep.join(path)}

    def run(self, *command, status=0, cwd=".", **env):
        done = subprocess.run(command, cwd=self.folder / cwd, env=self.env | env, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def init_and_check(self, *dogwood):
        self.run(*dogwood, "init", "my rules")
        assert "check passed" in self.run(*dogwood, "-C", "my rules", "check", "--strict")
        self.break_a_policy("my rules")
        assert "check failed" in self.run(*dogwood, "-C", "my rules", "check", status=1)

    def break_a_policy(self, workspace):
        policy = self.folder / workspace / "policies/invoices.cedar"
        policy.write_text(policy.read_text().replace("> 500", "> 5000"))


@pytest.fixture
def machine(tmp_path):
    yield Machine(tmp_path)
    shutil.rmtree(tmp_path, ignore_errors=True)  # Each install holds a copy of the binary.


@pytest.fixture(scope="session")
def dependencies(wheel, tmp_path_factory):
    """A folder with the wheels that ours needs, so that no install in a test asks a registry for anything."""
    if WHEELHOUSE:
        return WHEELHOUSE
    folder = tmp_path_factory.mktemp("wheelhouse")
    subprocess.run([sys.executable, "-m", "pip", "download", "--quiet", "--dest", folder, wheel], check=True)
    return folder


def test_pip_gives_the_binary_itself_and_a_package_that_needs_no_framework(machine, wheel, dependencies):
    venv.create(machine.folder / "venv")
    scripts = machine.folder / "venv" / SCRIPTS
    python = shutil.which("python", path=scripts)
    install = ["install", "--no-compile", "--no-index", "--find-links", dependencies, wheel]
    machine.run(sys.executable, "-m", "pip", "--python", python, *install)
    dogwood = Path(shutil.which("dogwood", path=scripts))
    assert dogwood.stat().st_size > 10_000_000, "the command is a launcher"
    machine.init_and_check(dogwood)
    # The environment is not activated, so the package has to find its own binary.
    code = "import dogwood.testing as t\nwith t.Gateway('my rules') as g: print(g.client('assistant').contracts())"
    assert "find_invoice" in machine.run(python, "-c", code, DOGWOOD_BIN="")
    assert "[langgraph]" in machine.run(python, "-c", "from dogwood import wrap", status=1)


def test_uvx_runs_the_command(machine, wheel, dependencies):
    options = ["--python", sys.executable, "--no-index", "--find-links", dependencies]
    machine.init_and_check(program("uvx"), *options, "--from", wheel, "dogwood")


def test_npm_gives_the_command_and_the_client(machine, dist):
    npm, node = program("npm"), program("node")
    main, binary = sorted(dist.glob("*.tgz"))
    with tarfile.open(main) as archive:
        manifest = json.load(archive.extractfile("package/package.json"))
    assert not {"dependencies", "optionalDependencies"} & manifest.keys(), "npm would ask a registry for these"
    (machine.folder / "package.json").write_text("{}")
    install = [npm, "install", "--offline", "--no-audit", "--no-fund"]
    machine.run(*install, main, binary)
    dogwood = shutil.which("dogwood", path=machine.folder / "node_modules/.bin")
    machine.init_and_check(dogwood)
    assert "class Client" in machine.run(node, "-e", "import('dogwood-cli').then(m => console.log(m.Client))")
    platform_package = binary.name.rpartition("-")[0]
    shutil.rmtree(machine.folder / "node_modules" / platform_package)
    assert f"Install the {platform_package} package" in machine.run(dogwood, "check", status=2)


@pytest.mark.skipif(sys.platform != "linux", reason="the workflow runs on Linux")
def test_the_workflow_that_init_writes_installs_and_checks(machine, wheel):
    python = Path(sys.executable).parent
    first = machine.folder.with_name("first")
    machine.run(sys.executable, "-m", "zipfile", "--extract", wheel, first)
    (dogwood,) = first.glob("*/scripts/dogwood")
    dogwood.chmod(0o755)
    git = [program("git"), "-c", "user.name=test", "-c", "user.email=test@example.com"]
    machine.run(*git, "init", "--initial-branch", "main")
    machine.run(dogwood, "init", "rules")
    machine.run(*git, "add", ".")
    machine.run(*git, "commit", "--message", "Add rules")
    machine.run(*git, "update-ref", "refs/remotes/origin/main", "HEAD")
    job = yaml.safe_load((machine.folder / ".github/workflows/dogwood-rules.yml").read_text())["jobs"]["check"]
    steps = {step["name"]: step for step in job["steps"] if "run" in step}
    assert list(steps) == ["Install", "Check", "Summarise"]
    assert steps["Install"]["env"]["WHEEL"].startswith("${{ vars.DOGWOOD_WHEEL ")
    added, summary = first / "path", first / "summary"
    added.touch()

    def step(name, **more):
        path = os.pathsep.join([*added.read_text().splitlines(), str(python), machine.env["PATH"]])
        runner = {"RUNNER_TEMP": str(first), "GITHUB_PATH": str(added), "GITHUB_STEP_SUMMARY": str(summary)}
        folder = (job["defaults"]["run"] | steps[name])["working-directory"]
        return machine.run(program("bash"), "-ec", steps[name]["run"], cwd=folder, PATH=path, **runner, **more)

    assert "::error::Set the repository variable" in step("Install", WHEEL="", status=1)
    (machine.folder / wheel.name).symlink_to(wheel)
    step("Install", WHEEL=wheel.name)
    step("Check", BASE="")
    step("Check", BASE="main")
    machine.break_a_policy("rules")
    assert "::error " in step("Check", BASE="main", status=1)
    step("Summarise", BASE="main")
    assert "credit-cap" in summary.read_text()
