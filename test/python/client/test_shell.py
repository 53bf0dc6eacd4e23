import os
import shutil
import time

import pytest
from harness import SOURCE, has_ended

import bellhop


@pytest.fixture(params=["bash", "sh"])
def shell(request, agent, folder):
    """For sh, the session finds a `bash` that is a link to /bin/sh."""
    if request.param == "sh":
        (folder / "bash").symlink_to("/bin/sh")
    with agent.shell(env={"PATH": f"{folder}:/usr/bin:/bin", "GIVEN": "1"}) as shell:
        shell.is_bash = shell.run("echo ${BASH_VERSION-}").stdout != "\n"
        assert shell.is_bash or request.param == "sh"
        yield shell


def output(shell, command):
    result = shell.run(command)
    assert (result.stderr, result.exit_code) == ("", 0)
    return result.stdout


def test_the_directory_the_variables_and_the_umask_are_kept(shell, work):
    output(shell, 'mkdir "a\' b"; cd a*; umask 027; unset HOME; export shared=$GIVEN')
    output(shell, "plain='it'\\''s $(x) *\nOPTIND'; export multi=\"$plain\"; IFS=x; PATH=/nowhere")
    assert output(shell, 'echo "$PWD|$plain|${HOME-unset}|$IFS|$#"; umask') == (
        f"{work}/a' b|it's $(x) *\nOPTIND|unset|x|0\n0027\n"
    )
    assert output(shell, "/bin/sh -c 'echo \"$shared/$plain\"'; cd -") == f"1/\n{work}\n"


def test_bash_keeps_functions_aliases_and_arrays_too(shell):
    if not shell.is_bash:
        pytest.skip("only bash keeps them")
    output(shell, "f() { echo f$1; }; alias g='f g'; declare -A m=([a]=1); shopt -s globstar")
    assert output(shell, "g; echo ${m[a]}; shopt -p globstar") == "fg\n1\nshopt -s globstar\n"
    output(shell, "declare -A later; declare -i number")
    assert output(shell, "later[a]=1; later[b]=2; number=1+2; echo ${later[a]} $number") == "1 3\n"
    assert output(shell, "echo $RANDOM$RANDOM$RANDOM") != output(
        shell, "echo $RANDOM$RANDOM$RANDOM"
    )


@pytest.mark.parametrize(
    "stuck", ["sleep 1000", "while :; do :; done", "trap '' INT TERM; sleep 99"]
)
def test_a_command_that_times_out_leaves_the_session_as_it_was(shell, work, stuck):
    server = int(output(shell, "kept=yes; sleep 1000 >/dev/null 2>&1 & pid=$!; echo $pid"))
    with pytest.raises(bellhop.TimeoutExpired) as caught:
        shell.run(f"cd /; kept=no; {stuck}", timeout=0.1)
    assert caught.value.cmd.endswith(stuck)
    assert output(shell, "echo $kept $PWD; kill $pid") == f"yes {work}\n"
    assert has_ended(server)


@pytest.mark.parametrize(
    "command, status",
    [
        ("cat; read line", 1),
        ("set -Caeux", 0),
        ("trap 'echo bye' EXIT", 0),
        ("exec >/dev/null 2>&1 9>&-", 0),
        ("cat <<END", 0),
        ("true # a comment \\", 0),
        ('rm -r "$__bellhop_dir"', 0),
        ("true " + "x" * 200_000, 0),
        ('read() { :; }; cd() { :; }; echo() { command echo "$@"; }; umask() { :; }', 0),
        ("unset PWD", 0),
        ("PWD=elsewhere", 0),
        ("bash: a-b() { :; }; export POSIXLY_CORRECT=1", 0),
        ("bash: shopt -s extglob\nf() { ls +(a); }\nshopt -u extglob", 0),
        ("bash: set -T; trap 'echo debug' DEBUG", 0),
        ("bash: shopt -s nocasematch", 0),
    ],
    ids=lambda each: str(each)[:20],
)
def test_no_command_spoils_the_state(shell, work, command, status):
    command = command.removeprefix("bash: ") if shell.is_bash else command.split("bash: ")[0]
    assert shell.run("uid=1; export EPOCHS=2\n" + command).exit_code == status
    assert output(shell, "echo $uid $EPOCHS; pwd") == f"1 2\n{work}\n"


@pytest.mark.parametrize(
    "command",
    ["exit 7", "set -e; false", "f() { local kept=inner; exit 1; }; f", "kill $$", "exec false"],
)
def test_a_command_that_ends_its_shell_leaves_the_session_as_it_was(shell, command):
    output(shell, "kept=yes")
    assert shell.run(f"kept=no; {command}").exit_code != 0
    assert shell.run("echo 'unclosed").exit_code == 2
    assert output(shell, "echo $kept") == "yes\n"


def test_a_session_whose_state_is_gone_says_so_and_starts_afresh(shell):
    shutil.rmtree(output(shell, "printf %s $__bellhop_dir"))
    result = shell.run("echo ran")
    assert (result.stdout, result.exit_code, "are gone" in result.stderr) == ("", 125, True)
    assert output(shell, "pwd") == "/\n"


def test_a_command_has_its_own_input_and_exact_output(shell):
    result = shell.run("read word; printf %s $word; printf e >&2; false", input="given\n")
    assert (result.stdout, result.stderr, result.exit_code) == ("given", "e", 1)
    assert shell.run("-x").exit_code == 127


def test_no_command_runs_in_the_wrong_directory(shell, work):
    output(shell, "mkdir gone; cd gone; kept=yes")
    (work / "gone").rmdir()
    result = shell.run("echo ran")
    assert (result.stdout, result.exit_code) == ("", 125)
    assert f"cannot enter {work}/gone" in result.stderr
    assert output(shell, "echo $PWD $kept") == "/ yes\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="it acts as another user")
def test_state_that_another_user_has_planted_is_not_run(shell):
    directory = output(shell, "printf %s $__bellhop_dir")
    shutil.chown(directory, "nobody")
    assert shell.run("true").exit_code == 125


def test_a_session_outlives_a_reset_and_leaves_nothing(vmm):
    with bellhop.connect(vmm.address) as agent, agent.shell() as shell:
        directory = output(shell, "kept=yes; printf %s $__bellhop_dir")
        vmm.snapshot()
        time.sleep(0.02)  # No snapshot is quicker than that.
        assert output(shell, "echo $kept") == "yes\n"
    assert not os.path.exists(directory)
    with pytest.raises(bellhop.Error, match="closed"):
        shell.run("true")


def test_the_cpp_client_has_the_same_prelude():
    prelude = (SOURCE / "client/python/bellhop/shell_session.sh").read_text()
    assert f'R"sh({prelude})sh"' in (SOURCE / "client/library/exec/shell_prelude.hpp").read_text()
