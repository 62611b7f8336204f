"""Every agent's events, read in the same terms."""

import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake.agents.hooks.protocols import HookInput
from knowledge_lake.agents.hooks.shell import shown
from tests.support import write

EDIT = {"old_string": "o", "new_string": "n"}
PATCH = "*** Begin Patch\n*** Update File: a.py\n-old\n+new\n*** Add File: src/b c.py\n+x\n*** End Patch"


@pytest.fixture
def event(tmp_path):
    write(tmp_path, {"a.py": "", "src/b c.py": ""})
    return lambda agent="claude", **fields: HookInput(agent, json.dumps({"cwd": str(tmp_path), **fields}).encode())


@pytest.mark.parametrize(
    ("name", "given", "result", "kind", "files", "text"),
    [
        ("Read", {"file_path": "a.py"}, {"file": {"content": "x = 1"}}, "read", ["a.py"], "x = 1"),
        ("MultiEdit", {"file_path": "a.py", "edits": [EDIT]}, {}, "edit", ["a.py"], "o\nn"),
        ("NotebookEdit", {"notebook_path": "n.ipynb", "new_source": "n"}, {}, "edit", ["n.ipynb"], "n"),
        ("apply_patch", {"command": PATCH}, "Done", "edit", ["a.py", "src/b c.py"], PATCH),
        ("apply_patch", PATCH, "Done", "edit", ["a.py", "src/b c.py"], PATCH),
        ("Bash", {"command": "nl -ba a.py | sed -n '1,9p'"}, "x", "read", ["a.py"], "x"),
        ("Bash", {"command": "cd src && rg -n 'x|y' b\\ c.py 2>&1"}, "x", "read", ["src/b c.py"], "x"),
        ("Bash", {"command": "cat a.py; make"}, {"stdout": "x", "stderr": "y"}, "command", ["a.py"], "x\ny"),
        ("Bash", {"command": "echo 'cat a.py"}, "", "command", [], ""),
        ("read_many_files", {"include": ["a.py"]}, {"llmContent": "x"}, "read", ["a.py"], "x"),
        ("Shell", {"command": "make"}, '{"exitCode": 0, "stdout": "x"}', "command", [], "x"),
        ("Glob", {"path": "src"}, {}, None, [], ""),
    ],
)
def test_a_tool_call(event, tmp_path, name, given, result, kind, files, text):
    tool = event(hook_event_name="PostToolUse", tool_name=name, tool_input=given, tool_response=result).tool
    assert (tool.kind, tool.files, tool.text, tool.failure) == (kind, [str(tmp_path / f) for f in files], text, "")


@pytest.mark.parametrize(
    "told",
    [
        {"error": "locked"},
        {"error_message": "locked"},
        {"tool_output": '{"exitCode": 2, "stderr": "locked"}'},
        {"tool_response": {"llmContent": "Output: locked\nExit Code: 2"}},
        {"toolResult": {"textResultForLlm": "locked\n<shellId: 0 completed with exit code 2>"}},
    ],
)
def test_a_failed_command(event, told):
    assert "locked" in event(hook_event_name="", tool_name="Bash", tool_input={"command": "make"}, **told).tool.failure


def test_files_that_a_prompt_names(event, tmp_path):
    prompt = 'Mail me@a.py about @nobody, (@a.py#L3) and @"src/b c.py".'
    assert event(hook_event_name="", prompt=prompt).mentioned == [str(tmp_path / "a.py"), str(tmp_path / "src/b c.py")]


def test_copilot_names_no_event_and_gives_a_subagent_a_session_of_its_own(event):
    def moment(**fields):
        return event("copilot", sessionId="main", **fields).moment

    assert moment(source="new", initialPrompt="Hi") == "start"
    assert moment(toolName="view", toolArgs="{}") is None
    assert moment(toolName="view", error="Gone") == "tool"
    assert moment(agentName="a", response="Done", stopReason="end_turn") is None
    start = event("copilot", sessionId="main", agentName="a", agentId="sub", parentAgentId="main")
    told = start.reply("Pins")["additionalContext"]
    prompt = event("copilot", sessionId="sub", agentId="sub", parentAgentId="main", prompt=f"{told}\n\nLook")
    assert (start.moment, prompt.moment, prompt.prompt.strip()) == ("subagent", "prompt", "Look")
    assert (prompt.conversation, prompt.subagent) == (start.conversation, start.subagent) == ("main", "sub")


@given(st.text("ab '\"\\;|$(é", min_size=1, max_size=6))
def test_a_file_is_found_however_it_must_be_quoted(tmp_path, name):
    (tmp_path / name).touch()
    assert shown(f"head -5 {shlex.quote(name)}", str(tmp_path)) == ([str(tmp_path / name)], True)
