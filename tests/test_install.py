"""Installed from a package or from a clone, away from the checkout, the program runs the demo."""

import os
import re
import shutil
import subprocess

import pytest
import yaml
from harness import BUILD, OK, PROGRAM, ROOT, SMALL, Results, changed
from libraries import needs_library

MANUAL = ROOT / "packaging/sandlot.1"


def call(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def assert_runs_the_demo(cpu, prefix, *options):
    for name in ["man/man1/sandlot.1", "bash-completion/completions/sandlot", "doc/sandlot/LICENSE"]:
        assert (prefix / "share" / name).is_file()
    for name in ["sandlot.h", "libsandlot.so.0", "libsandlot_mpi.so.0", "sandlot.pc", "sandlot-config.cmake"]:
        assert any(prefix.rglob(name)), name
    assert (prefix / "share/sandlot/slurm/requeue.sbatch").is_file()
    demo = prefix / "share/sandlot/jobs/demo.yaml"
    done = cpu.call("run", demo, "--worlds=0", "--threads=1", *options, program=prefix / "bin/sandlot")
    assert done.returncode == 0, done.stderr
    results = Results(cpu.folder / "demo.h5")
    assert results["worlds/status"][0] == OK
    assert results["contacts/blade/bed/force"][0, :, 0].mean() < 0


def package(folder, generator, pattern):
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", folder / "packages")
    (path,) = (folder / "packages").glob(pattern)
    return path


def test_the_debian_package(cpu):
    call("dpkg-shlibdeps", "--version")
    if "CONDA_PREFIX" in os.environ:
        pytest.skip("a .deb is made from the system's libraries, and not from conda's")
    deb = package(cpu.folder, "DEB", "sandlot_*.deb")
    depends = call("dpkg-deb", "--field", deb, "Depends")
    assert all(name in depends for name in ["libhdf5-openmpi", "libassimp", "libyaml", "openmpi-bin"])
    call("dpkg-deb", "--extract", deb, cpu.folder / "root")
    assert_runs_the_demo(cpu, cpu.folder / "root/usr")


def test_the_tarball(cpu):
    call(
        "tar",
        "-xf",
        package(cpu.folder, "TGZ", "sandlot-*.tar.gz"),
        "--one-top-level=my tools",
        "--strip-components=1",
        cwd=cpu.folder,
    )
    assert_runs_the_demo(cpu, cpu.folder / "my tools")


def test_a_clone_of_the_last_commit(cpu):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    clone, prefix = cpu.folder / "clone", cpu.folder / "prefix"
    call("git", "clone", "--quiet", ROOT.as_uri(), clone)
    commit = call("git", "-C", clone, "rev-parse", "--short=12", "HEAD").strip()
    quick = "-DCMAKE_C_FLAGS_RELEASE=-Og -fno-inline -DQUICK_BUILD -Wno-uninitialized"
    options = ["-DSANDLOT_CUDA=OFF", "-DBUILD_TESTING=OFF", quick]
    call("cmake", "-S", clone, "-B", clone / "build", *options)
    call("cmake", "--build", clone / "build")
    call("cmake", "--install", clone / "build", "--prefix", prefix)
    shutil.rmtree(clone)
    assert f"commit {commit}," in call(prefix / "bin/sandlot", "--version")
    assert_runs_the_demo(cpu, prefix, "--set=duration=0.05")


@needs_library
def test_the_c_example_builds_against_the_installed_library(cpu):
    prefix, examples = cpu.folder / "prefix", cpu.folder / "prefix/share/sandlot/examples"
    call("cmake", "--install", BUILD, "--prefix", prefix)
    (library,) = prefix.rglob("libsandlot.so")
    assert not re.search("mpi|hdf5", re.sub(r" =>.*", "", call("ldd", library)))
    exported = {line.split()[-1] for line in call("nm", "-D", "--defined-only", library).splitlines()}
    declared = set(re.findall(r"\b(sandlot_\w+)\(", (prefix / "include/sandlot/sandlot.h").read_text()))
    assert (
        declared - exported == {"sandlot_controller", "sandlot_run", "sandlot_end_mpi"}
        and exported < declared
    )
    call("cmake", "-S", examples, "-B", cpu.folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", cpu.folder / "build")
    done = cpu.call(
        examples / "dig.yaml", program=cpu.folder / "build/dig", environment={"OMP_NUM_THREADS": "1"}
    )
    assert len(re.findall(r"world \d is ok: 0.0[01]\d* kg", done.stdout)) == 2, done.stdout + done.stderr
    flags = call("pkg-config", "--cflags", "--libs", library.parent / "pkgconfig/sandlot.pc").split()
    call(
        "cc",
        "-std=c99",
        "-pedantic",
        examples / "dig.c",
        *flags,
        f"-Wl,-rpath,{library.parent}",
        "-o",
        cpu.folder / "dig",
    )
    saved = changed(
        SMALL, {"fills.bed": {"saved": {"file": "a.h5", "world": 0, "fill": "bed"}}}, sweep={"copies": 2}
    )
    done = cpu.call(cpu.write(saved), program=cpu.folder / "dig")
    assert (done.returncode, "link libsandlot_mpi" in done.stderr) == (2, True), done.stderr


def test_the_man_page_has_every_command_and_option():
    assert call("groff", "-man", "-ww", "-z", MANUAL) == ""
    entries = " ".join(re.findall(r"^\.TP\n(.*)", MANUAL.read_text().replace("\\-", "-"), re.MULTILINE))
    listed = re.findall(r"^  ([a-z-]+) ", call(PROGRAM, "--help"), re.MULTILINE)
    assert {"run", "--resume"} <= set(listed) <= set(re.findall(r"[a-z-]+", entries))
    assert set(re.findall(r"--[a-z-]+", entries)) <= set(listed)


@pytest.mark.parametrize(
    "typed, offered",
    [
        (["re"], ["replay", "reference"]),
        (["--v"], ["--version"]),
        (["run", "job.yaml", "--r"], ["--resume", "--reuse"]),
        (["plan", "--r"], ["--ranks", "--resume", "--reuse"]),
        (["status", "--"], ["--json", "--quiet", "--help", "--version"]),
        (["run", "--backend", "c"], ["cuda", "cpu"]),
        (["run", "--backend", "=", "a"], ["auto"]),
        (["run", "--backend", "="], ["auto", "cuda", "cpu"]),
        (["reference", ""], ["job", "results"]),
        (["run", "jo"], []),  # which leaves bash to offer files
    ],
)
def test_bash_completes(typed, offered):
    script = """
        source "$0"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _sandlot "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    assert call("bash", "-c", script, ROOT / "packaging/completion.bash", PROGRAM, *typed).split() == offered


def test_the_citation_names_this_version():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert call(PROGRAM, "--version").startswith(f"{citation['title']} {citation['version']} ")
