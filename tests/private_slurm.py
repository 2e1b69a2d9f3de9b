"""A real Slurm with two nodes, all on this machine's loopback address."""

import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager

from harness import ENVIRONMENT, free_ports, wait_until

CONFIG = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/%n
TmpFS={folder}/%n
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=a NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]} CPUs=1
NodeName=b NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]} CPUs=1
PartitionName=all Nodes=a,b Default=YES
"""


@contextmanager
def daemon(command, folder, env):
    with (folder / "daemons.log").open("a") as log:
        process = subprocess.Popen(command, env=env, cwd=folder, stdout=log, stderr=log)
    try:
        yield
    finally:
        process.terminate()
        process.wait()


@contextmanager
def private_slurm(folder):
    """Gives a function that runs one of Slurm's commands, and returns its output. Its `env`
    leads other programs to this Slurm."""
    host = socket.gethostname().split(".")[0]
    (folder / "slurm.conf").write_text(CONFIG.format(host=host, folder=folder, ports=free_ports(3)))
    (folder / "key").write_bytes(os.urandom(64))
    env = {**os.environ, **ENVIRONMENT, "SLURM_CONF": str(folder / "slurm.conf")}
    env |= {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
    env |= {"OMPI_MCA_oob_tcp_if_include": "lo"}

    def slurm(*command):
        return subprocess.check_output([str(word) for word in command], env=env, text=True).strip()

    slurm.env = env

    munge = ["munged", "--foreground", "--force", f"--socket={folder}/munge.socket"]
    munge += [f"--{name}-file={folder}/{name}" for name in ("key", "pid", "seed")]
    with ExitStack() as stack:
        stack.enter_context(daemon(munge, folder, env))
        wait_until((folder / "munge.socket").exists)
        for command in (["slurmctld"], ["slurmd", "-N", "a"], ["slurmd", "-N", "b"]):
            stack.enter_context(daemon([*command, "-D"], folder, env))
        wait_until(lambda: slurm("sinfo", "--noheader", "--format=%D %t") == "2 idle")
        stack.callback(slurm, "scancel", "--partition=all")
        yield slurm
