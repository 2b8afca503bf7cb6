"""The generic profile against stand-ins that behave as the schedulers' manuals say."""

import os
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest
import yaml
from paper import ROOT

from cawnb.workflow.queue_status import job_status, report_success
from cawnb.workflow.run_folder import RunFolder


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def write(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return write


@pytest.mark.parametrize(
    ("asker", "reply", "status"),
    [
        ("qstat", "job_number: 7\nerror reason    1:  can not chdir", "stuck"),
        ("qstat", "job_number: 7\nscheduling info: queue is full", "running"),
        ("qstat", "Job Id: 7.pbs\n    job_state = H\n    Hold_Types = s\n", "stuck"),
        ("qstat", "Job Id: 7.pbs\n    job_state = H\n    Hold_Types = u\n", "running"),
        ("qstat", "Job Id: 7.pbs\n    job_state = R\n    Variable_List = A=DONE", "running"),
        ("qstat", "Job Id: 7.pbs\n    job_state = C\n    exit_status = 0", "success"),
        ("qstat", "Job Id: 7.pbs\n    job_state = C\n    exit_status = -11", "failed"),
        ("qstat", "cannot connect to server", "running"),
        ("bjobs", "ZOMBI", "stuck"),
        ("bjobs", "UNKWN", "stuck"),
        ("bjobs", "PEND", "running"),
        ("bjobs", "DONE", "success"),
        ("bjobs", "EXIT", "failed"),
    ],
)
def test_scheduler_is_believed_and_a_stuck_job_is_cancelled(
    tmp_path, stand_in, asker, reply, status
):
    stand_in(asker, f"echo '{reply}'")
    stand_in({"qstat": "qdel", "bjobs": "bkill"}[asker], f'echo "$1" > "{tmp_path}/cancelled"')
    assert job_status("7") == status.replace("stuck", "failed")
    assert (tmp_path / "cancelled").exists() == (status == "stuck")


@pytest.mark.parametrize(("exit_status", "status"), [(0, "success"), (271, "failed")])
def test_pbs_pro_is_asked_for_a_finished_jobs_history(stand_in, exit_status, status):
    finished = f"echo '    job_state = F\n    Exit_status = {exit_status}'"
    refusal = "echo 'qstat: 7.pbs Job has finished, use -x or -H to obtain historical information'"
    stand_in("qstat", f'if [ "$2" = -x ]; then {finished}; else {refusal}; fi')
    assert job_status("7.pbs") == status


@pytest.mark.parametrize(
    ("asker", "submitted", "reply", "variable", "job_id"),
    [
        ("qstat", "12.head", "qstat: Unknown Job Id 12.head", "PBS_JOBID", "12.head.example"),
        ("qstat", "12.head", "Job Id: 12.head job_state = F", "PBS_JOBID", "12.head"),
        ("qstat", "12", "Following jobs do not exist: 12", "JOB_ID", "12"),
        ("bjobs", "Job <12> is submitted to <short>.", "Job <12> is not found", "LSB_JOBID", "12"),
    ],
)
def test_job_that_is_gone_has_succeeded_only_if_it_said_so(
    tmp_path, monkeypatch, stand_in, asker, submitted, reply, variable, job_id
):
    stand_in(asker, f'echo "$@" > "$0.asked"\necho "{reply}"')
    monkeypatch.setenv("CAWNB_RUN_0", "")
    run = RunFolder.new(tmp_path / "results/.work", 0)
    run.path.mkdir(parents=True)
    monkeypatch.setenv(variable, "112")
    report_success(run)
    assert job_status(submitted) == "failed"
    assert (tmp_path / f"{asker}.asked").read_text().split()[-1] in ("12", "12.head")
    monkeypatch.setenv(variable, job_id)
    report_success(run)
    assert job_status(submitted) == "success"


@pytest.mark.parametrize("profile", ["generic", "slurm"])
def test_profile_without_its_plugin_says_to_install_the_extra(profile):
    hidden = "snakemake_executor_plugin_cluster_generic", "snakemake_executor_plugin_slurm"
    code = (
        f"import sys, snakemake.cli; sys.modules |= dict.fromkeys({hidden}); snakemake.cli.main()"
    )
    words = [sys.executable, "-c", code, "--profile", ROOT / "profiles" / profile, "--dry-run"]
    run = subprocess.run(words, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 1
    assert "./run --with cluster" in run.stderr.splitlines()[-1]


def submitted(stand_in, scheduler, threads):
    profile = (ROOT / "workflow/profiles/generic/config.yaml").read_text()
    line = re.search(rf"(?s)\n# {scheduler}.*?submit-cmd: ([^\n]*)", profile)[1]
    for field, value in {
        "threads": threads,
        "resources.mem_mb": 1000,
        "resources.runtime": 11,
    }.items():
        line = line.replace(f"{{{field}}}", str(value))
    stand_in("qsub", 'echo "$@"')
    return subprocess.check_output(["sh", "-c", line], text=True)


@pytest.mark.parametrize("scheduler", ["PBS", "SGE"])
def test_job_gets_the_environment_and_a_posix_shell(stand_in, scheduler):
    assert "-V -S /bin/sh" in submitted(stand_in, scheduler, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on virtual memory")
def test_sge_cap_is_for_each_slot_and_leaves_room_for_the_libraries(stand_in):
    one, four = (submitted(stand_in, "SGE", threads) for threads in (1, 4))
    cap, each = (int(re.search(r"h_vmem=(\d+)M", line)[1]) for line in (one, four))
    assert cap == 4 * each
    variables = dict(pair.split("=") for pair in re.search(r"-v (\S+)", one)[1].split(","))
    uses_its_memory = "import snakemake, sklearn.svm, pyarrow.csv; bytearray(900 * 2**20)"
    script = f'ulimit -v {cap * 1024}; exec "$0" -c "{uses_its_memory}"'
    subprocess.run(["sh", "-c", script, sys.executable], env=os.environ | variables, check=True)


def test_lsf_gives_the_number_that_its_cancel_command_needs(stand_in):
    lines = (ROOT / "workflow/profiles/generic/config.yaml").read_text().partition("# LSF")[2]
    keys = yaml.safe_load("\n".join(line[2:] for line in lines.splitlines()[1:3]))
    resources = SimpleNamespace(mem_mb=1000, runtime=11)
    submit = keys["cluster-generic-submit-cmd"].format(threads=1, resources=resources) + ' "a job"'
    stand_in("bsub", 'for last; do :; done; echo "Job <71> is submitted to queue <$last>."')
    assert subprocess.check_output(submit, shell=True, text=True) == "71\n"
    assert keys["cluster-generic-cancel-cmd"] == "bkill"
    stand_in("bsub", "exit 255")
    assert subprocess.run(submit, shell=True).returncode
