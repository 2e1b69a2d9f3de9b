"""What `cmake --install` and CPack give, used away from the checkout."""

import re
import shutil
import subprocess

from checkpoints import TEMPLATE, random_model
from harness import BUILD

COMPLETE = """source "$1/share/bash-completion/completions/bluff"
    COMP_WORDS=("$1/bin/bluff" "${@:2}") COMP_CWORD=$(($# - 1))
    _bluff "$1/bin/bluff"; echo "${COMPREPLY[@]}" """


def output(*words, **options):
    return subprocess.check_output(words, text=True, **options)


def test_the_installed_program_its_man_page_and_its_completion(bluff):
    prefix = bluff.folder / "my prefix"
    output("cmake", "--install", BUILD, "--prefix", prefix)
    program = prefix / "bin/bluff"
    model = random_model(bluff.folder / "model", template=TEMPLATE)
    bluff.write_sweep([model], [{"questions": "capitals", "limit": 2}])
    table = output(program, "run", "sweep.json", "-o", "r.h5", "--threads=1", cwd=bluff.folder)
    assert "capitals" in table
    assert (prefix / "share/bluff/sweeps/demo.json").exists()

    def complete(*words):
        return output("bash", "-c", COMPLETE, "bash", prefix, *words).split()

    assert complete("s") == ["submit", "status", "show"]
    assert complete("judge", "t") == ["train"]
    assert complete("submit", "sweep.json", "--dr") == ["--dry-run", "--drain-seconds"]
    assert complete("run", "") == []

    page = (prefix / "share/man/man1/bluff.1").read_text().replace("\\-", "-")
    sections = dict(re.findall(r'\.SS "bluff ([a-z ]+) \[.*\n((?:(?!\.S[SH]).*\n)*)', page))
    assert {"run", "submit", "judge train", "questions list"} <= set(sections)
    for command, section in sections.items():
        options = set(re.findall(r"--[\w-]+", output(program, *command.split(), "--help")))
        assert set(re.findall(r"--[\w-]+", section)) - {"--help"} == options - {"--help"}

    if shutil.which("dpkg-shlibdeps") and "sanitized" not in BUILD.name:
        check_packages(bluff.folder / "packages")


def check_packages(folder):
    """Part of that test, since both write the man page into the build folder."""
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    (deb,), (tarball,) = folder.glob("*.deb"), folder.glob("*.tar.gz")
    depends = output("dpkg-deb", "--field", deb, "Depends")
    for name in ("libhdf5", "libdnnl", "libopenmpi", "libcurl", "openmpi-bin", "python3-jinja2"):
        assert name in depends
    assert "./usr/bin/bluff\n" in output("dpkg-deb", "--contents", deb)
    assert "/bin/bluff\n" in output("tar", "tf", tarball)
