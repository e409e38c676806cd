"""What `make install` and `make dist` lay out, here with the programs under test."""

import re
import subprocess

from servers import BIN, CHECKOUT


def output(*command):
    return subprocess.check_output(command, text=True)


def test_the_installed_programs_run_and_complete(tmp_path):
    prefix = tmp_path / "a prefix"
    subprocess.run([CHECKOUT / "scripts/install.sh", BIN, prefix], check=True)
    for program, typed, completed in (("beacond", "rest", "restore"), ("beacon", "que", "query")):
        assert re.fullmatch(rf"{program} [\d.]+\n", output(prefix / "bin" / program, "--version"))
        script = (
            'source "$0"; COMP_WORDS=("$1" "$2"); COMP_CWORD=1; COMP_LINE="$1 $2";'
            'COMP_POINT=${#COMP_LINE}; "_$1" "$1" "$2" "$1"; echo "${COMPREPLY[@]}"'
        )
        completions = prefix / "share/bash-completion/completions" / program
        assert output("bash", "-c", script, completions, program, typed).strip() == completed
        assert (prefix / f"share/zsh/site-functions/_{program}").read_text().startswith("#compdef")
    for unit, command in ("beacond", "beacond serve"), ("beacon-listen", "beacon listen"):
        text = (prefix / f"lib/systemd/system/{unit}.service").read_text()
        assert f"ExecStart={command}\n" in text


def test_every_link_in_the_manual_leads_to_a_file_and_its_heading():
    pages = [CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md")]
    link = r"\]\((?!http)([^)#]*)#?([^)]*)\)"
    links = [(page, *found) for page in pages for found in re.findall(link, page.read_text())]
    assert links
    for page, name, anchor in links:
        target = page.parent / (name or page.name)
        assert target.exists(), (page.name, name)
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert anchor in anchors, (page.name, name, anchor)
