"""Backs up a call with the standard library alone, makes it, and undoes it.

It needs UNREGRET_URL and UNREGRET_TOKEN.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
import urllib.error
import urllib.request
from pathlib import Path
from typing import IO, Any, Optional

PART_BYTES = 16 << 20
Json = dict[str, Any]


def request(path: str, data: Optional[bytes] = None, method: Optional[str] = None) -> IO[bytes]:
    call = urllib.request.Request(f"{os.environ['UNREGRET_URL']}/v1/{path}", data, method=method)
    call.add_header("Authorization", f"Bearer {os.environ['UNREGRET_TOKEN']}")
    try:
        return urllib.request.urlopen(call)
    except urllib.error.HTTPError as refusal:
        raise RuntimeError(json.load(refusal)["detail"]) from None


def api(path: str, body: Optional[Json] = None, method: Optional[str] = None) -> Json:
    return json.load(request(path, json.dumps(body).encode() if body else None, method))


def answer(question: Json, cwd: str) -> Json:
    """A question that goes back without a value means "I cannot tell"."""
    if question["kind"] == "workspace":
        return {**question, "value": {"root": cwd, "protect": []}}
    if question["kind"] == "path":
        path = Path(question["path"])
        kind = "folder" if path.is_dir() else "file" if path.is_file() else "other" if path.exists() else None
        return {**question, "value": kind}
    return question


def listing(step: Json) -> str:
    """The step's items as they are now. Its pins tell it where the first listing looked."""
    return os.fsdecode(subprocess.check_output(step["list"], shell=True, input=os.fsencode(step.get("pins", ""))))


def protect(command: str, cwd: str) -> Optional[str]:
    """Backs up what a command line would change. Returns the backup's id, or None if it changes nothing."""
    call, facts = {"tool": "shell", "input": {"command": command}, "cwd": cwd}, []
    while (plan := api("plans", {"call": call, "facts": facts, "listings": True}))["status"] == "needs-facts":
        facts += [answer(question, cwd) for question in plan["questions"]]
    lost = [gap["message"] for gap in plan["gaps"] if gap["blocking"]]
    for step in plan["steps"]:
        step["listing"] = listing(step)
        if not step.get("precaution"):
            lost += re.findall(r"^!(?:excluded|unreadable):.*", step["listing"], re.MULTILINE)
    if lost:
        raise RuntimeError(f"This could not be undone: {lost}")
    if not plan["steps"]:
        return None

    for step in plan["steps"]:
        with tempfile.TemporaryFile() as listed:
            listed.write(os.fsencode(step["listing"]))
            listed.seek(0)
            with subprocess.Popen(step["command"], shell=True, stdin=listed, stdout=subprocess.PIPE) as capture:
                parts = iter(lambda: capture.stdout.read(PART_BYTES), b"")
                sent = [request("plain/parts", part) for part in parts] or [request("plain/parts", b"")]
        if capture.returncode != 0:
            raise RuntimeError(f"Not backed up: {step['reason']}")
        step["receipts"] = [json.load(reply)["receipt"] for reply in sent]
    return api("plain/backups", {"call": call, "steps": plan["steps"], "gaps": plan["gaps"]})["id"]


def record_after(backup: str) -> None:
    """Records what the call changed, by which undo tells that from later work."""
    listings = [listing(step) for step in api(f"plain/backups/{backup}")["steps"]]
    api(f"plain/backups/{backup}/after", {"listings": listings}, "PUT")


def undo(backup: str, force: bool = False) -> None:
    """Takes the call back, and names what it leaves alone."""
    for index, step in enumerate(api(f"plain/backups/{backup}")["steps"]):
        choice = api(f"plain/backups/{backup}/undo", {"step": index, "listing": listing(step), "force": force})
        for item in choice["items"]:
            if "note" in item:
                print(f"{item['status']} {item['key']}: {item['note']}")
        if "input" not in choice:
            continue
        with subprocess.Popen(step["revert"], shell=True, stdin=subprocess.PIPE) as revert:
            revert.stdin.write(os.fsencode(choice["input"]))
            shutil.copyfileobj(request(f"plain/backups/{backup}/output?step={index}"), revert.stdin)
        if revert.returncode != 0:
            raise RuntimeError(f"Not undone: {step['reason']}")


with tempfile.TemporaryDirectory() as folder:
    video, notes, content = Path(folder, "uploads/video.mp4"), Path(folder, "uploads/notes.txt"), os.urandom(20 << 20)
    video.parent.mkdir()
    video.write_bytes(content)
    notes.write_text("old")

    backup = protect("rm -r uploads", folder)
    assert backup
    subprocess.run("rm -r uploads", shell=True, cwd=folder, check=True)
    record_after(backup)
    notes.parent.mkdir()
    notes.write_text("later")

    for listed in api("backups")["items"]:
        print(listed["id"], listed["coverage"], listed["bytes"], "bytes")
    undo(backup)
    assert (video.read_bytes(), notes.read_text()) == (content, "later")
    print(f"Undid {backup}, and the later edit stays.")
