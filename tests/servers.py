"""Finds, fetches and starts the servers that the engines' tests and benchmarks run on.

None needs root, and each listens only on a private socket or on loopback. Run as a script, this
fetches those that are missing into `.engines`, or into $WILSONSQL_TEST_ENGINES.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

HOME = Path(os.environ.get("WILSONSQL_TEST_ENGINES") or Path(__file__).parents[1] / ".engines")

_CONDA = {"mysql": ["mysql-server=8", "mysql-client=8"], "trino": ["trino-server"]}
_DEBIAN = [
    *("mariadb-server", "mariadb-server-core", "mariadb-client", "mariadb-client-core"),
    *("liburing2", "libpmem1", "libndctl6", "libdaxctl1", "libnuma1", "libaio1"),
    "libmariadb3",  # whose plugin lets the clients log in to MySQL
    "galera-4",
]


class Missing(Exception):
    """The engine is not on this machine."""


def fetch(name):
    home = HOME / name
    if (home / "fetched").exists():
        return
    shutil.rmtree(home, ignore_errors=True)
    quietly = {"check": True, "capture_output": True}
    try:
        if name in _CONDA:
            create = ["micromamba", "create", "-y", "-p", home, "--override-channels"]
            subprocess.run([*create, "-c", "conda-forge", *_CONDA[name]], **quietly)
        else:
            home.mkdir(parents=True)
            subprocess.run(["apt-get", "download", *_DEBIAN], cwd=home, **quietly)
            for package in home.glob("*.deb"):
                subprocess.run(["dpkg", "-x", package, home], **quietly)
    except (OSError, subprocess.CalledProcessError) as error:
        detail = (getattr(error, "stderr", None) or b"").decode()[-500:]
        print(f"Could not fetch {name}: {error} {detail}", file=sys.stderr)
    else:
        (home / "fetched").touch()


def _home(name):
    if not (HOME / name / "fetched").exists():
        tool = "micromamba" if name in _CONDA else "Debian's apt-get"
        raise Missing(
            f"{name} is not in {HOME}; `python3 run.py test --all` fetches it with {tool}"
        )
    return HOME / name


@contextmanager
def _running(command, log, ready, env=None):
    with log.open("w") as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=output, env=env, start_new_session=True
        )
    try:
        deadline = time.monotonic() + 240
        while not ready():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.1)
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@dataclass(frozen=True)
class MySQL:
    name: str
    socket: Path
    bin: Path
    env: dict

    def url(self, database, login="root"):
        return f"{self.name}://{login}@localhost/{database}?unix_socket={self.socket}"

    def client(self, *arguments, input=None, dump=False):
        program = {"mysql": ("mysql", "mysqldump"), "mariadb": ("mariadb", "mariadb-dump")}
        command = [self.bin / program[self.name][dump], "--no-defaults", "-uroot"]
        command += ["-S", self.socket, *arguments]
        done = subprocess.run(
            command, input=input, capture_output=True, encoding="utf-8", env=self.env
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout


@contextmanager
def mysql(name, *settings):
    """MySQL or MariaDB."""
    home = _home(name)
    with tempfile.TemporaryDirectory(prefix="wilsonsql-") as directory:
        path, log = Path(directory, "socket"), Path(directory, "log")
        common = ["--no-defaults", f"--datadir={directory}/data", f"--tmpdir={directory}"]
        common += ["--user=root"] * (os.geteuid() == 0)
        env = dict(os.environ)
        if name == "mysql":
            binaries = home / "bin"
            prepare = [binaries / "mysqld", *common, "--initialize-insecure"]
            start = [binaries / "mysqld", *common, "--mysqlx=OFF", "--sync-binlog=0"]
        else:
            binaries = home / "usr/bin"
            env["LD_LIBRARY_PATH"] = ":".join(map(str, home.glob("**/lib/*-linux-gnu")))
            common.append(f"--basedir={home}/usr")
            prepare = [binaries / "mariadb-install-db", *common, "--skip-test-db"]
            prepare += ["--auth-root-authentication-method=normal", "--skip-name-resolve"]
            start = [home / "usr/sbin/mariadbd", *common, "--character-set-server=utf8mb4"]
        subprocess.run(prepare, check=True, capture_output=True, env=env)
        start += [f"--socket={path}", "--skip-networking", "--innodb-flush-log-at-trx-commit=0"]

        def ready():
            return "ready for connections" in log.read_text()

        with _running([*start, *settings], log, ready, env):
            yield MySQL(name, path, binaries, env)


@contextmanager
def clickhouse_config(folder):
    """A file for chdb, with a keeper in memory. Each shard of `one` and `two` is chdb itself."""
    with socket.socket() as held:  # ClickHouse reads a shard that has its own port in process
        held.bind(("127.0.0.1", 0))
        port = held.getsockname()[1]
        shard = f"<shard><replica><host>127.0.0.1</host><port>{port}</port></replica></shard>"
        (folder / "config.xml").write_text(
            f"<clickhouse><tcp_port>{port}</tcp_port>"
            f"<remote_servers><one>{shard}</one><two>{shard * 2}</two></remote_servers>"
            "<zookeeper><implementation>testkeeper</implementation></zookeeper>"
            "<macros><shard>1</shard><replica>1</replica></macros></clickhouse>"
        )
        yield folder / "config.xml"


def _trino_scans(port):
    """Trino finds a catalog's nodes on a timer, up to 5 s after it says that it has started."""
    from trino import dbapi, exceptions

    with dbapi.connect("127.0.0.1", port, "test", catalog="memory", schema="default") as connection:
        try:
            for sql in ("CREATE TABLE IF NOT EXISTS probe AS SELECT 1 AS n", "SELECT n FROM probe"):
                connection.cursor().execute(sql).fetchall()
        except exceptions.TrinoQueryError as error:
            if error.error_name not in ("NO_NODES_AVAILABLE", "SERVER_STARTING_UP"):
                raise
            return False
    return True


@contextmanager
def trino():
    """Gives the port of a one-node Trino, whose only catalog is `memory`."""
    home = _home("trino")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="wilsonsql-") as directory:
        root, installed = Path(directory), home / "opt/trino-server"
        (root / "etc/catalog").mkdir(parents=True)
        (root / "plugin").mkdir()
        (root / "plugin/memory").symlink_to(installed / "plugin/memory")
        files = {
            "catalog/memory.properties": "connector.name=memory\nmemory.max-data-per-node=512MB",
            "jvm.config": "-Xmx3G\n-XX:+UseG1GC",
            "node.properties": "node.environment=test\nnode.id=test\nnode.bind-ip=127.0.0.1\n"
            f"node.internal-address=127.0.0.1\nplugin.dir={root}/plugin",
            "config.properties": f"coordinator=true\nhttp-server.http.port={port}\n"
            f"discovery.uri=http://127.0.0.1:{port}",
        }
        for name, text in files.items():
            (root / "etc" / name).write_text(text + "\n")
        command = [sys.executable, installed / "bin/launcher.py", "run"]
        command += ["--etc-dir", root / "etc", "--data-dir", root / "data"]
        env = os.environ | {"PATH": f"{home}/lib/jvm/bin:{home}/bin:{os.environ['PATH']}"}
        log = root / "log"

        def ready():
            return "SERVER STARTED" in log.read_text() and _trino_scans(port)

        with _running(command, log, ready, env):
            yield port


@contextmanager
def spark(**settings):
    """A Spark session whose two executors are processes of their own."""
    try:
        import pyspark
        from pyspark.sql import SparkSession
    except ImportError:
        raise Missing("Spark needs pyspark") from None
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise Missing("Spark needs Java 17 or later")
    with tempfile.TemporaryDirectory(prefix="wilsonsql-") as directory:
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        os.environ["SPARK_HOME"] = str(Path(pyspark.__file__).parent)
        os.environ["PYSPARK_PYTHON"] = sys.executable
        defaults = {
            "spark.master": "local-cluster[2,1,1024]",
            # The session does not start until both executors have.
            "spark.cores.max": "2",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "240s",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.warehouse.dir": f"{directory}/warehouse",
            "spark.local.dir": directory,
            "spark.log.level": "ERROR",
        }
        session = SparkSession.builder.config(map=defaults | settings).getOrCreate()
        gateway = session.sparkContext._gateway
        try:
            yield session
        finally:
            session.stop()
            gateway.shutdown()
            gateway.proc.stdin.close()  # at which the JVM exits
            gateway.proc.wait()
            pyspark.SparkContext._gateway = pyspark.SparkContext._jvm = None


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:  # micromamba locks its cache, so its two take turns
        pool.submit(fetch, "mariadb")
        pool.submit(lambda: [fetch(name) for name in _CONDA])
