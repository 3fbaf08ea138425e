"""`ordwatch publish`: whole rounds of channels, and a broker or a device that goes away."""

import os
import subprocess
import sys
import termios
from contextlib import contextmanager

import pytest

from tests.support.brokers import Mosquitto, free_port, wait_for
from tests.support.command import ORDWATCH, ordwatch


@contextmanager
def publishing(folder, broker, file, *options):
    command = [*ORDWATCH, "publish", str(file), "--broker", broker.url, "--topic", "t", *options]
    with (folder / "publish.log").open("wb") as log:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, bufsize=0)
    process.log = (folder / "publish.log").read_text
    with process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("piped", "options", "channels"),
    [(False, [], 3), (False, ["--channels", 7], 7), (True, ["--channels", 7], 7)],
)
def test_messages_hold_whole_rounds(broker, tmp_path, piped, options, channels):
    (path := tmp_path / "iq.bin").write_bytes(data := bytes(range(210)) * 2000)
    where = ("--broker", broker.url, "--topic", "t", "--format", "i16le", *options)
    with broker.client("t") as listener:
        result = ordwatch("publish", "-" if piped else path, *where, stdin=data)
        assert result.stderr == "sent 210,000 samples to t as i16le\n"
        wait_for(lambda: b"".join(listener.payloads("t")) == data)
    assert {len(payload) % (2 * channels) for payload in listener.payloads("t")} == {0}


def test_it_outlasts_a_restart_of_the_broker(broker, tmp_path):
    with publishing(tmp_path, broker, "-", "--format", "u8", "--header", "index64") as process:
        with broker.client("t") as listener:
            process.stdin.write(bytes(1000))
            wait_for(lambda: listener.received, process.log)
        broker.stop()
        with broker.start().client("t") as listener:
            process.stdin.write(b"after")
            process.stdin.close()
            assert process.wait(60) == 0, process.log()
            wait_for(lambda: (1000).to_bytes(8, "little") + b"after" in listener.payloads("t"))
    assert process.log().endswith("sent 1,005 samples to t as u8\n")


@pytest.mark.parametrize(("qos", "size"), [(0, 10), (1, 300_000)])
def test_a_broker_that_hangs_up_over_every_message_is_an_error(tmp_path, qos, size):
    (tmp_path / "acl").write_text("topic read #\n")
    port = free_port()
    extra = f"listener {port} 127.0.0.1\nallow_anonymous true\nacl_file {tmp_path}/acl"
    where = ("--broker", f"mqtt://127.0.0.1:{port}", "--topic", "t", "--qos", qos)
    with Mosquitto(tmp_path, extra):
        result = ordwatch("publish", "-", "--format", "u8", *where, stdin=bytes(size))
    assert result.returncode == 2 and "hung up when we published on t" in result.stderr


@pytest.mark.parametrize(
    ("options", "written", "expected"),
    [
        (["--format", "u16le"], bytes(range(256)) + b"!", bytes(range(256))),
        (["--column", "b"], b"\na,b\r\n1,20.5\r\n2,21.5\r\n3,2", b"20.521.5"),
    ],
    ids=["words", "table"],
)
def test_a_serial_port_is_raw_and_is_reopened(broker, tmp_path, options, written, expected):
    def plug_in():
        master, slave = os.openpty()
        (link := tmp_path / "new").symlink_to(os.ttyname(slave))
        link.replace(port)
        return master, slave

    port = tmp_path / "ttyUSB0"
    master, slave = plug_in()
    with broker.client("t") as listener, publishing(tmp_path, broker, port, *options) as process:
        for times in (1, 2):
            wait_for(lambda: not termios.tcgetattr(slave)[3], process.log)  # noqa: B023
            os.write(master, written)

            def arrived(times=times):
                data = b"".join(listener.payloads("t"))
                return (data if "u16le" in options else b"".join(data.split())) == expected * times

            wait_for(arrived, lambda: f"{listener.received} {process.log()}")
            ends, (master, slave) = (master, slave), plug_in()
            for end in ends:
                os.close(end)
    os.close(master)
    os.close(slave)


def test_a_missing_argument_is_a_usage_message():
    result = ordwatch("publish")
    assert result.returncode == 2 and "Missing argument" in result.stderr
    assert "Traceback" not in result.stderr


def test_the_error_is_the_last_line_however_slow_the_log():
    script = """if True:
        import logging, sys, time
        from ordwatchd.cli.main import UserError, main
        from ordwatchd.commands import publish
        def fail(*_):
            logging.warning("retrying")
            raise UserError("the error")
        emit = logging.StreamHandler.emit
        logging.StreamHandler.emit = lambda *both: (time.sleep(0.2), emit(*both))
        publish.publish = fail
        main()
    """
    command = [
        sys.executable,
        "-c",
        script,
        "publish",
        "-",
        "--broker=mqtt://localhost",
        "--topic=t",
    ]
    assert subprocess.run(command, capture_output=True).stderr.endswith(b"retrying\nthe error\n")
