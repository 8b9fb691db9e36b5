"""Firefox, driven through WebDriver BiDi, which Playwright does not speak to a system's Firefox."""

import json
import os
import re
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

# Nothing but the page under test is to be fetched.
PREFERENCES = {
    "network.proxy.type": 0,
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "dom.w3c_touch_events.enabled": 1,
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
}
_WAIT = """async (selector, text) => {
    for (const deadline = Date.now() + 120000; Date.now() < deadline; await new Promise((on) => setTimeout(on, 100))) {
        const fits = (node) => node.checkVisibility() && (node.textContent + node.value).includes(text);
        const found = [...document.querySelectorAll(selector)].find(fits);
        if (document.getElementById("page-message")?.textContent) break;
        if (!found || found.disabled) continue;
        found.scrollIntoView({block: "center"});
        for (const _ of "123") await new Promise(requestAnimationFrame);  // a touch lands on what is painted
        if (found.isConnected) return JSON.stringify(found.getBoundingClientRect());
    }
    throw new Error(`no ${selector} with "${text}" in: ${document.body.innerText}`);
}"""
ENTER = "\ue007"


class Firefox:
    def __init__(self, socket):
        self._socket, self._sent, self.faults = socket, 0, []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._context = self._call("browsingContext.getTree")["contexts"][0]["context"]

    def _call(self, method, **params):
        self._sent += 1
        self._socket.send(json.dumps({"id": self._sent, "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(900))).get("id") != self._sent:
            if answer["params"].get("type") == "javascript":
                self.faults.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        assert "exceptionDetails" not in answer["result"], answer["result"]["exceptionDetails"]["text"]
        return answer["result"]

    def _run(self, function, *arguments):
        given = [{"type": "string", "value": each} for each in arguments]
        target = {"context": self._context}
        return self._call(
            "script.callFunction",
            functionDeclaration=function,
            arguments=given,
            target=target,
            awaitPromise=True,
        )["result"]

    def _act(self, kind, actions, **more):
        self._call(
            "input.performActions",
            context=self._context,
            actions=[{"type": kind, "id": kind, "actions": actions, **more}],
        )

    def open(self, url, width, height):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")
        self._call(
            "browsingContext.setViewport", context=self._context, viewport={"width": width, "height": height}
        )

    def find(self, selector, text=""):
        """Waits for a visible element that holds `text`, and gives its x, y, width and height."""
        return json.loads(self._run(_WAIT, selector, text)["value"])

    def swipe(self, first, *rest):
        moves = [{"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in (first, *rest)]
        rests = {
            "type": "pause",
            "duration": 400 if rest else 20,
        }  # or it is a fling, which the next tap only stops
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act(
            "pointer", [moves[0], down, *moves[1:], rests, up, rests], parameters={"pointerType": "touch"}
        )

    def tap(self, selector, text=""):
        box = self.find(selector, text)
        self.swipe((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2))

    def type(self, text):
        self._act("key", [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")])

    def choose(self, selector, *paths):
        node = self._run("(selector) => document.querySelector(selector)", selector)
        self._call(
            "input.setFiles",
            context=self._context,
            element={"sharedId": node["sharedId"]},
            files=list(map(str, paths)),
        )


@contextmanager
def firefox(program, folder):
    """A headless Firefox with its profile, and its downloads, in `folder`."""
    (profile := folder / "profile").mkdir()
    preferences = PREFERENCES | {"browser.download.dir": str(folder)}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines), "utf-8")
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | {"LC_ALL": "C.UTF-8"},
    ) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", open_timeout=120, max_size=None, ping_interval=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
