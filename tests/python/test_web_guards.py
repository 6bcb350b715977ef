"""Who may use the window that --web serves. All of this goes to a server that the test has started."""

import http.client
import json
import random
import signal
import socket
import subprocess
from pathlib import Path

import pytest
import websocket
from served import serving, wait_until


@pytest.fixture(autouse=True)
def no_display(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def served(program):
    with serving(program.command("--web", "--web-host", "hub.example")) as one:
        yield one


def get(served, target="/?script", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", served.port, timeout=30)
    connection.request("GET", target, headers={name.replace("_", "-"): value for name, value in headers.items()})
    answer = connection.getresponse()
    return answer.status, answer.read().decode()


def connect(served, token=None, **options):
    protocols = ["loaderscope", f"token.{token or served.token}"]
    return websocket.create_connection(f"ws://127.0.0.1:{served.port}/", 30, subprotocols=protocols, **options)


def close_code_of(connection):
    while (frame := connection.recv_frame()).opcode != websocket.ABNF.OPCODE_CLOSE:
        pass
    return int.from_bytes(frame.data[:2], "big")


def listening_addresses(pid):
    own = {str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir() if link.is_symlink()}
    rows = [line.split() for kind in ("tcp", "tcp6") for table in Path("/proc/net").glob(kind) for line in table.open()]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own]


def test_it_listens_on_loopback_alone_and_only_when_asked(program, served, monkeypatch):
    assert listening_addresses(served.process.pid) == [f"0100007F:{served.port:04X}"]
    assert "add --web" in program.refusal()
    assert "another port" in program.refusal("--web", served.port)
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    with subprocess.Popen(program.command()) as window:
        wait_until(lambda: "libqoffscreen" in Path(f"/proc/{window.pid}/maps").read_text())
        with pytest.raises(subprocess.TimeoutExpired):
            window.wait(1)
        addresses = listening_addresses(window.pid)
        window.terminate()
    assert addresses == []


def test_everything_needs_the_token(program, served):
    assert get(served, Loaderscope_Token=served.token)[0] == 200
    for target in ("/", "/?script", "/?download=1", f"/?token={served.token}", "/../../etc/passwd"):
        for token in ("", served.token[:-1], served.token[:-1] + "x", served.token + "0"):
            status, page = get(served, target, Loaderscope_Token=token)
            assert status == 403 and "paste its token" in page and served.token not in page
    for target in ("/?download=1", "/etc/passwd", "/?download=/etc/passwd"):
        assert get(served, target, Loaderscope_Token=served.token)[0] == 404
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        connect(served, "0" * 32)
    with serving(program.command("--web")) as other:
        assert other.token != served.token and other.port != served.port


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "Hub.Example", "Origin": "https://hub.example"}, 200),
        ({"Origin": "http://localhost:8888", "X_Forwarded_Host": "localhost:8888"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "localhost:1@other.example"}, 403),
        ({"Host": ""}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://other.example", "X_Forwarded_Host": "other.example"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_another_site_is_refused_even_with_the_token(served, headers, status):
    assert get(served, Loaderscope_Token=served.token, **headers)[0] == status
    if status == 403 and "Origin" in headers:
        with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
            connect(served, origin=headers["Origin"])


def test_bad_requests_and_messages_are_refused_and_the_window_goes_on(served):
    silent = [socket.create_connection(("127.0.0.1", served.port)) for _ in range(200)]
    for request in (
        b"\0\1\2\r\n\r\n",
        b"POST / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n",
        b"GET /" + b"a" * 33000,
    ):
        with socket.create_connection(("127.0.0.1", served.port), 5) as connection:
            connection.sendall(request)
            assert connection.recv(100).startswith(b"HTTP/1.1 400")
    huge = json.dumps({"type": "size", "width": 8000, "height": 8000, "ratio": 1})
    for message in (
        "",
        "{",
        "[" * 100_000,
        '{"type": "run"}',
        '{"type": "drawn"}',
        '{"type": "pointer", "x": 1e300}',
        huge,
    ):
        (connection := connect(served)).send(message)
        assert close_code_of(connection) == 1008
    # A frame that declares a terabyte.
    (connection := connect(served)).sock.sendall(b"\x81\xff" + (1 << 40).to_bytes(8, "big") + bytes(4))
    assert close_code_of(connection) == 1009

    connection, draw = connect(served), random.Random(0)
    for _ in range(300):
        kind = draw.choice(["size", "pointer", "pointer", "wheel", "leave", "key", "text"])
        values = {"width": draw.randint(64, 900), "height": draw.randint(64, 900), "ratio": draw.uniform(0.2, 16)}
        values |= {"x": draw.uniform(-900, 0), "y": draw.uniform(-900, 900), "buttons": draw.getrandbits(31)}
        connection.send(
            json.dumps(values | {"type": kind, "name": draw.choice(["", "Tab", "+++", "😀"]), "text": "\0"})
        )
    while json.loads(connection.recv().partition(b"\n")[0])["type"] != "frame":
        pass
    served.process.send_signal(signal.SIGHUP)
    second = connect(served)
    assert close_code_of(connection) == 4001 and silent
    served.process.send_signal(signal.SIGINT)
    assert close_code_of(second) == 4000 and served.process.wait(30) == 0


def test_a_log_does_not_get_the_token(program, tmp_path):
    log = tmp_path / "job.log"
    with log.open("w") as file, subprocess.Popen(program.command("--web"), stdout=file, stderr=file) as window:
        wait_until(lambda: "ssh -N -L" in log.read_text())
        (kept,) = tmp_path.glob("cache/loaderscope/web-token-*")
        token, mode = kept.read_text(), kept.stat().st_mode
        window.terminate()
    assert len(token) == 32 and token not in log.read_text() and str(kept) in log.read_text()
    assert mode & 0o077 == 0 and not kept.exists()


def test_a_program_inherits_neither_the_token_nor_the_port(program, tmp_path):
    script = "{ env; ls -l /proc/$$/fd; cat /proc/[0-9]*/cmdline; } > part 2>&1; mv part seen"
    with serving(program.command("debug", "--web", "--", "sh", "-c", script), cwd=tmp_path) as served:
        wait_until((tmp_path / "seen").exists)
        seen = (tmp_path / "seen").read_text(errors="replace")
        sockets = {str(link.readlink()) for link in Path(f"/proc/{served.process.pid}/fd").iterdir()}
    assert served.token not in seen and "QT_QPA" not in seen
    assert not [name for name in sockets if name.startswith("socket:") and name in seen]


def test_an_unknown_command_is_an_error_in_the_terminal(program, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    assert "no such command" in program.refusal("reprot", "run.lstrace")
