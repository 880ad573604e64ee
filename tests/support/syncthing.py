"""Two real Syncthing instances that know only each other, on loopback."""

import os
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

import httpx

CONFIG = """<configuration version="36">
  <folder id="vault" path="{folder}" type="sendreceive" fsWatcherEnabled="false" rescanIntervalS="3600">
    <device id="{own}"/><device id="{other}"/>
    <minDiskFree unit="%">0</minDiskFree><maxConflicts>-1</maxConflicts><pullerPauseS>1</pullerPauseS>
  </folder>
  <device id="{own}"/>
  <device id="{other}"><address>tcp://127.0.0.1:{other_port}</address></device>
  <gui enabled="true" tls="false"><address>127.0.0.1:{gui}</address><apikey>test</apikey></gui>
  <options>
    <listenAddress>tcp://127.0.0.1:{port}</listenAddress>
    <globalAnnounceEnabled>false</globalAnnounceEnabled><localAnnounceEnabled>false</localAnnounceEnabled>
    <relaysEnabled>false</relaysEnabled><natEnabled>false</natEnabled><stunKeepaliveStartS>0</stunKeepaliveStartS>
    <urAccepted>-1</urAccepted><crashReportingEnabled>false</crashReportingEnabled>
    <autoUpgradeIntervalH>0</autoUpgradeIntervalH><startBrowser>false</startBrowser>
    <announceLANAddresses>false</announceLANAddresses><setLowPriority>false</setLowPriority>
    <reconnectionIntervalS>5</reconnectionIntervalS><minHomeDiskFree unit="%">0</minHomeDiskFree>
  </options>
</configuration>"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "Syncthing did not get there"
        time.sleep(0.1)


def synced_files(folder):
    local = (".stignore", ".stfolder", ".nianlun/lock", ".nianlun/staging")
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    try:
        return {name: path.read_bytes() for name, path in files.items() if not name.startswith(local)}
    except FileNotFoundError:
        return None


class Pair:
    """The two are online only during `sync`."""

    def __init__(self, home, folders):
        self.homes, self.folders = [home / "a", home / "b"], folders
        self.ids = [self._generate(place) for place in self.homes]

    @staticmethod
    def _generate(home):
        generate = ["syncthing", "generate", "--home", home, "--no-default-folder", "--skip-port-probing"]
        subprocess.run(generate, check=True, capture_output=True)
        show = ["syncthing", "serve", "--home", home, "--device-id"]
        return subprocess.run(show, check=True, capture_output=True).stdout.decode().strip()

    @contextmanager
    def _running(self, index, ports):
        gui = free_port()
        own, other = self.ids[index], self.ids[1 - index]
        values = {"port": ports[index], "other_port": ports[1 - index], "folder": self.folders[index]}
        (self.homes[index] / "config.xml").write_text(CONFIG.format(own=own, other=other, gui=gui, **values), "utf-8")
        command = ["syncthing", "serve", "--home", self.homes[index], "--no-browser", "--no-restart", "--no-upgrade"]
        # STMONITORED runs it with no monitor process, so that there is one process to stop.
        env = {**os.environ, "STMONITORED": "yes"}
        with (
            subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process,
            httpx.Client(
                base_url=f"http://127.0.0.1:{gui}/rest", headers={"X-API-Key": "test"}, trust_env=False
            ) as api,
        ):
            try:
                wait_until(lambda: self._idle(api))
                api.post("/db/scan", params={"folder": "vault"}).raise_for_status()
                yield api
            finally:
                process.terminate()

    @staticmethod
    def _idle(api):
        try:
            response = api.get("/db/status", params={"folder": "vault"})
        except httpx.TransportError:
            return False
        return response.is_success and response.json()["state"] == "idle" and not response.json()["needTotalItems"]

    def sync(self):
        ports = [free_port(), free_port()]
        with ExitStack() as stack:
            apis = [stack.enter_context(self._running(index, ports)) for index in (0, 1)]

            def alike():
                files = synced_files(self.folders[0])
                return files and files == synced_files(self.folders[1]) and all(map(self._idle, apis))

            wait_until(alike)
