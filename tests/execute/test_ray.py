"""These start a real Ray, which listens on 127.0.0.1 alone and has no dashboard or usage statistics."""

import ipaddress
import os
import socket
import subprocess
import sys
import time

import psutil
import pyarrow
import pyarrow.parquet
from running import contents, finish, hilum, many_reports, start, wait_until, write_lines

CLUSTER = """
import subprocess, sys
from hilum.execute.cluster import connected

with connected("local", 1) as ray:
    address = ray.get_runtime_context().gcs_address
    assert address.startswith("127.0.0.1:")
    sys.exit(subprocess.call([sys.executable, "-m", "hilum", *sys.argv[1:], "--ray", address]))
"""


def test_ray_gives_the_local_output_though_an_actor_and_a_worker_are_killed(tmp_path):
    rows = many_reports(1800, kills_parent=700, kills_once=1400)
    rows[5]["text"], rows[1700]["id"] = "", "r1"
    table = pyarrow.Table.from_pylist([{**row, "year": 2020 + n // 600} for n, row in enumerate(rows)])
    pyarrow.parquet.write_to_dataset(table, tmp_path / "in", partition_cols=["year"])
    command = ("analyze", tmp_path / "in", "--tasks", "labels,findings", "-o")
    faults = tmp_path / "faults"
    process = start(*command, tmp_path / "ray" / "out.parquet", "--ray", "local", "--workers", "2", faults=faults)
    addresses, children = set(), set()

    def watch():
        try:
            for child in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
                children.add(" ".join(child.cmdline()))
                addresses.update(end.ip for link in child.net_connections() for end in (link.laddr, link.raddr) if end)
        except psutil.Error:
            pass
        time.sleep(0.5)
        return process.poll() is not None or (faults / "killed").exists()

    try:
        wait_until(watch)
    finally:
        result = finish(process)
    assert result.status == 1, result.err
    assert hilum(*command, tmp_path / "local" / "out.parquet", "--workers", "1").status == 1
    assert contents(tmp_path / "ray") == contents(tmp_path / "local")
    assert (faults / "killed-parent").exists()
    assert (faults / "killed").exists()
    # Once for each of two actors, and once after each of two kills.
    assert len((faults / "loads").read_text().split()) <= 4
    assert addresses
    assert all(ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback for address in addresses)
    assert not any("dashboard/dashboard.py" in child for child in children)
    assert result.out == ""
    assert "1,800 reports" in result.err


def test_a_running_cluster_is_joined_by_its_address(tmp_path):
    source = write_lines(tmp_path / "in.jsonl", many_reports(3))
    command = [sys.executable, "-c", CLUSTER, "analyze", source, "--tasks", "labels"]
    done = subprocess.run(command, env={**os.environ, "HOME": str(tmp_path)}, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, hilum("analyze", source, "--tasks", "labels").out), done.stderr


def test_a_wrong_address_is_refused_at_once(tmp_path):
    command = ("analyze", write_lines(tmp_path / "in.jsonl", many_reports(1)), "--tasks", "labels", "--ray")
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{not_listening.getsockname()[1]}"
        assert "No Ray answers" in hilum(*command, address).err
        assert "--ray auto" in hilum(*command, f"ray://{address}").err
