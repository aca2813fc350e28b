"""No verb harms a user's files: inputs are never overwritten, and a write changes only content."""
import json
import os
import shutil
import subprocess

import pytest
import yaml

from rig import A6, B6, BUILD, TWO_PLANE, ask, refusal, roce, waybill, write_pcap

FABRIC = """# our fabric
fabric: lab
block: fcbb:bb00::/32
clos: {planes: 2, spines: 2, leaves: 4, hosts_per_leaf: 4} # ours too
"""
SIM = "--collective", "ring", "--ranks", 2, "--size", "4KiB"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "f.yaml").write_text(FABRIC)
    (tmp_path / "pairs").write_text("h0 h7\n")
    write_pcap(tmp_path / "in.pcap", [roce(A6, B6, 2)])
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def pins(path):
    return {(src, dst) for src, row in yaml.safe_load(path.read_text())["pins"].items()
            for dst in row}


def ring(first, count=2):
    return "--collective", "ring", "--ranks", f"h{first}-h{first + count - 1}"


# The input, the name under which the verb would write it, and the command.
OVERWRITES = [
    ("in.pcap", "nic.pcap", f"replay {TWO_PLANE} --node h0 --in nic=in.pcap --out ."),
    ("in.pcap", "delivered.pcap", f"replay {TWO_PLANE} --in in.pcap --out sub/.."),
    ("in.pcap", "links.pcapng", f"replay {TWO_PLANE} --in - --out ."),
    ("f.yaml", "p1.pcap", "replay f.yaml --node h0 --in nic=in.pcap --out ."),
    ("pairs", "out", "plan f.yaml --pairs pairs --out out"),
    ("f.yaml", "out", "sim f.yaml --collective ring --size 4KiB --report out"),
    ("pairs", "out", "sim f.yaml --pairs pairs --size 4KiB --report ./out"),
]


@pytest.mark.parametrize("alias", ["hard link", "link to input", "link to output"])
@pytest.mark.parametrize("source, output, command", OVERWRITES, ids=range(len(OVERWRITES)))
def test_no_verb_overwrites_what_it_reads(folder, source, output, command, alias):
    if alias == "link to output":
        os.rename(source, output)
        os.symlink(output, source)
    else:
        (os.link if alias == "hard link" else os.symlink)(source, output)
    before = contents(folder)
    with open("in.pcap") as capture:
        assert "would overwrite the input" in refusal(*command.split(), stdin=capture)
    assert contents(folder) == before and not os.path.exists("sub")


def test_config_does_not_append_to_its_input(folder):
    with open("f.yaml", "a") as out:
        done = subprocess.run([BUILD / "waybill", "config", "f.yaml", "h0"], stdout=out,
                              stderr=subprocess.DEVNULL)
    assert done.returncode == 2 and (folder / "f.yaml").read_text() == FABRIC


WRITERS = [("out", ["plan", "f.yaml", *ring(0), "--out", "out"], b"pins"),
           ("out", ["sim", "f.yaml", *SIM, "--report", "out"], b"</html>"),
           ("delivered.pcap", ["replay", TWO_PLANE, "--in", "in.pcap", "--out", "."], b"data")]


def attributes(path):
    status = os.stat(path)
    return (status.st_mode, status.st_uid, status.st_gid, status.st_nlink,
            {name: os.getxattr(path, name) for name in os.listxattr(path)})


@pytest.mark.parametrize("alias", [os.rename, os.symlink, os.link])
@pytest.mark.parametrize("output, command, mark", WRITERS, ids=["plan", "sim", "replay"])
def test_writing_a_file_changes_its_content_and_nothing_else(folder, output, command, mark, alias):
    (folder / "real").write_text("old " * 10**4)
    if os.geteuid() == 0:
        os.chown("real", 1234, 5678)
    os.chmod("real", 0o2640)
    subprocess.run(["python3", "-c", "import os; os.setxattr('real', 'user.note', b'ours')"],
                   stderr=subprocess.DEVNULL)  # where the file system has attributes
    alias("real", output)
    for name in "real.new", output + ".new":
        (folder / name).write_text("a user's")
    before, kept = contents(folder), attributes(output)
    waybill(*command)
    after = contents(folder)
    after.pop(folder / "links.pcapng", None)
    assert attributes(output) == kept and os.path.islink(output) == (alias is os.symlink)
    assert after.keys() == before.keys()
    for path, content in after.items():
        if path.name in ("real", output):
            assert mark in content and b"old " not in content
        else:
            assert content == before[path]


@pytest.mark.parametrize("output, command, mark", WRITERS, ids=["plan", "sim", "replay"])
def test_a_new_file_follows_a_dangling_link_and_the_umask(folder, output, command, mark):
    os.symlink("real", output)
    waybill(*command, umask=0o027)
    assert mark in (folder / "real").read_bytes() and os.stat("real").st_mode & 0o777 == 0o640


def test_a_second_plan_keeps_the_pins_of_other_hosts_and_names_those_it_replaces(folder):
    file = folder / "f.yaml"
    file.write_text(FABRIC + "pins:\n  # by hand\n  h14: {h15: 1} # the storage pair\n")
    assert "1 pair of other hosts" in waybill("plan", file, *ring(0), "--out", file).stderr
    assert "warning" not in waybill("plan", file, *ring(4), "--out", file).stderr
    assert pins(file) == {("h0", "h1"), ("h1", "h0"), ("h4", "h5"), ("h5", "h4"), ("h14", "h15")}
    said = waybill("plan", file, *ring(5), "--out", file).stderr
    assert "pins of 2 pairs" in said and "h4 to h5" in said and ("h0", "h1") in pins(file)
    assert file.read_text().startswith(FABRIC)
    assert file.read_text().endswith("  # by hand\n  # the storage pair\n  h14: {h15: [1]}\n")


def test_a_plan_says_what_it_replaces_in_another_file(folder):
    command = "plan", "f.yaml", "--out", "p.yaml"
    assert waybill(*command, *ring(0)).stderr == waybill(*command, *ring(0)).stderr == ""
    assert "h0 to h1" in waybill(*command, *ring(4)).stderr
    for addition in "# mine\n", "mtu: 4200\n", "]":
        with open("p.yaml", "a") as out:
            out.write(addition)
        assert "p.yaml held other" in waybill(*command, *ring(4)).stderr


def test_plans_at_once_all_keep_their_pins_and_the_comments(folder):
    runs = [subprocess.Popen([BUILD / "waybill", "plan", "f.yaml", *ring(first), "--out", "f.yaml"],
                             stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            for first in range(0, 16, 2)]
    assert [run.wait(60) for run in runs] == [0] * 8
    assert pins(folder / "f.yaml") == {(f"h{n}", f"h{n ^ 1}") for n in range(16)}
    assert (folder / "f.yaml").read_text().startswith(FABRIC)


@pytest.mark.parametrize("edit, status", [("# meanwhile\n", 0), ("mtu: 4200\n", 2)])
def test_an_edit_made_while_a_plan_runs_is_kept(folder, edit, status):
    os.mkfifo("job")
    command = [BUILD / "waybill", "plan", "f.yaml", "--pairs", "job", "--out", "f.yaml"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        # The plan opens its pairs once it has read the fabric.
        with open("job", "w") as job:
            (folder / "f.yaml").write_text(FABRIC + edit)
            job.write("h0 h7\n")
    assert run.returncode == status and (folder / "f.yaml").read_text().startswith(FABRIC + edit)


@pytest.mark.parametrize("text, tag", [
    ("devices: [{device: !env NIC}]", "!env"),
    ("devices:\n  - node: !h3\n", "!h3"),
    ("hosts: !include {file: hosts.yaml}", "!include"),
    ("drained: !!set [p1]", "!!set"),
    ("!secret mtu: 4200", "!secret"),
    ("devices: [{device: !!binary ZXRoMA==}]", "!!binary"),
])
def test_a_yaml_tag_is_refused_by_name(folder, text, tag):
    (folder / "f.yaml").write_text(FABRIC + text)
    message = refusal("check", "f.yaml")
    assert f"tag '{tag}'" in message and message.startswith(f"f.yaml:{5 + text.count('  - ')}:")


def test_the_core_schemas_tags_mean_what_they_say(folder):
    shutil.copy("f.yaml", "plain.yaml")
    (folder / "f.yaml").write_text(FABRIC.replace("lab", "!!str null") + "mtu: !!int 9000\n"
                                   "drained: !!seq []\n")
    assert ask("check", "f.yaml") == {**ask("check", "plain.yaml"), "fabric": "null"}


@pytest.mark.parametrize("text", ["h0 h7\rh3 h4\r", "\ufeffh0 h7\r\nh3 h4\r\n",
                                  "h0,h7\nh3, h4\n,\n", "h0;h7\r\nh3;h4"])
def test_pairs_are_read_as_editors_and_spreadsheets_save_them(folder, text):
    (folder / "pairs").write_bytes(text.encode())
    flows = ask("plan", "f.yaml", "--pairs", "pairs")["flows"]
    assert [(flow["src"], flow["dst"]) for flow in flows] == [("h0", "h7"), ("h3", "h4")]


@pytest.mark.parametrize("content, cause", [
    ("h0 h7\r\nh3\u00a0h4".encode(), "pairs:2:1: this line has a no-break space"),
    ("h0 h7".encode("utf-16"), "UTF-16")])
def test_pairs_that_cannot_be_read_get_the_cause(folder, content, cause):
    (folder / "pairs").write_bytes(content)
    assert cause in refusal("plan", "f.yaml", "--pairs", "pairs")


@pytest.mark.parametrize("start, end", [("", "\r"), ("\ufeff", "\r\n")])
def test_plans_keep_a_files_line_ends_and_byte_order_mark(folder, start, end):
    text = (start + FABRIC.replace("\n", end)).encode()
    (folder / "f.yaml").write_bytes(text)
    for first in 0, 2:
        waybill("plan", "f.yaml", *ring(first), "--out", "f.yaml")
    written = (folder / "f.yaml").read_bytes()
    assert written.startswith(text) and written.count(end.encode()) == 4 + 1 + 4


@pytest.mark.parametrize("indent", [None, 2])
def test_a_fabric_in_json_stays_json(folder, indent):
    fabric = {**yaml.safe_load(FABRIC), "fabric": "caf\u00e9 {"}
    text = json.dumps({**fabric, "pins": {"h8": {"h9": [1]}}} if not indent else fabric,
                      indent=indent, ensure_ascii=False)
    (folder / "f.yaml").write_bytes(text.encode())
    for first in 0, 2:
        waybill("plan", "f.yaml", *ring(first), "--out", "f.yaml")
    written = json.loads((folder / "f.yaml").read_bytes())
    assert len(written.pop("pins")) == (4 if indent else 5) and written == fabric


def test_comments_in_flow_style_stay_and_those_that_cannot_stop_the_plan(folder):
    file = folder / "f.yaml"
    file.write_text("# a\n{fabric: lab, # b\n pins: {h8: {h9: 1} # c }\n}, # d\n"
                    " block: 'fcbb:bb00::/32', clos: {planes: 2, spines: 2, leaves: 4,\n"
                    " hosts_per_leaf: 4}} # e\n")
    assert "warning" not in waybill("plan", file, *ring(0), "--out", file).stderr
    assert file.read_text().count("#") == 5 and len(pins(file)) == 3
    file.write_bytes(FABRIC.encode("utf-16"))
    assert "comments would be lost" in refusal("plan", file, *ring(0), "--out", file)
    assert file.read_bytes() == FABRIC.encode("utf-16")
