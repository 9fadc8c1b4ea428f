"""Calls every operation of the OpenAPI description that the daemon serves, and holds the answers against it."""

import contextlib
import http.client
import json
from typing import Any

import jsonschema  # type: ignore[import]
from case import PATTERN, Case, paint, stream
from serving import connect

SETTINGS = {"input": PATTERN, "fps": 10, "filters": ["copy"], "outputs": [{"listen": "extra.sock", "pixels": "GREY"}]}

# Each is an operation, the name in its path, its body and the status that it must give.
CALLS: list[tuple[str, str, Any, int]] = [
    ("getHealth", "", None, 200),
    ("getMetrics", "", None, 200),
    ("getStatus", "", None, 200),
    ("listStreams", "", None, 200),
    ("getStream", "door", None, 200),
    ("getStream", "absent", None, 404),
    ("getStreamToml", "door", None, 200),
    ("getJpeg", "door", None, 200),
    ("getPng", "door", None, 200),
    ("getMjpeg", "door", None, 200),
    ("getMp4", "door", None, 200),
    ("getResults", "door", None, 200),
    ("addKey", "door", {"name": "kitchen", "scope": "pictures"}, 201),
    ("listKeys", "door", None, 200),
    ("revokeKey", "door", None, 204),
    ("putStream", "extra", SETTINGS, 201),
    ("putStream", "extra", SETTINGS, 200),
    ("patchStream", "extra", {"fps": None, "timeout_seconds": 3}, 200),
    ("deleteStream", "extra", None, 204),
    ("postBoxes", "door", {"pts": 0, "boxes": []}, 409),
    ("putChain", "door", ["mask boxes=posted"], 200),
    ("postBoxes", "door", {"pts": 0, "boxes": [[0, 0, 0.5, 0.5]]}, 204),
    ("putChain", "door", ["copy"], 200),
    ("addFilter", "door", {"filter": "copy", "index": 0}, 200),
    ("putFilter", "door", {"filter": "threshold"}, 200),
    ("setParameters", "door", {"level": 0.4}, 200),
    ("setParameters", "door", {"level": 7}, 400),
    ("deleteFilter", "door", None, 200),
    ("revertStream", "door", None, 200),
    ("restartStream", "door", None, 200),
    ("getEvents", "", None, 200),
    ("getStoredEvents", "", None, 200),
    ("getStoredEvent", "", None, 404),
    ("getEventPicture", "", None, 404),
    ("getEventClip", "", None, 404),
    ("listFilters", "", None, 200),
    ("getFilterSource", "blur", None, 200),
    ("putKernel", "paint", paint(), 200),
    ("putKernel", "paint", paint().replace("rgba", "rbga"), 400),
    ("listKernels", "", None, 200),
    ("getKernel", "paint", None, 200),
    ("deleteKernel", "paint", None, 204),
    ("reload", "", None, 200),
]


class Answers(Case):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "in").mkdir()
        self.daemon = self.serve(stream("door") + '[folders.inbox]\nwatch = "in"\noutput = "out"\n')
        self.description = self.daemon.must("GET", "/openapi.json").json()
        self.operations = {operation["operationId"]: (method.upper(), path, operation)
                           for path, item in self.description["paths"].items()
                           for method, operation in item.items() if method != "parameters"}

    def validate(self, value: Any, content: Any) -> None:
        schema = {**content["application/json"]["schema"], "components": self.description["components"]}
        jsonschema.validate(value, schema, jsonschema.Draft202012Validator)

    def check(self, operation_id: str, name: str, body: Any, status: int) -> None:
        method, path, operation = self.operations[operation_id]
        self.assertEqual(body is not None, "requestBody" in operation)
        if isinstance(body, (dict, list)):
            self.validate(body, operation["requestBody"]["content"])
            body = json.dumps(body)

        promised = operation["responses"][str(status) if status < 400 else "default"]
        if "$ref" in promised:
            promised = self.description["components"]["responses"][promised["$ref"].split("/")[-1]]
        with contextlib.closing(http.client.HTTPConnection("localhost")) as link:
            link.sock = connect(self.daemon.control)
            link.request(method, path.format(name=name, index=0, id=1, key="kitchen"), body)
            with link.getresponse() as answer:  # Only JSON is read, since video and events have no end.
                self.assertEqual(answer.status, status)
                self.assertLessEqual({key.lower() for key in promised.get("headers", ())},
                                     {key.lower() for key in answer.headers})
                if status != 204:
                    self.assertIn(answer.headers.get_content_type(), promised["content"])
                if answer.headers.get_content_type() == "application/json":
                    self.validate(json.load(answer), promised["content"])

    def test_every_operation_answers_as_described(self) -> None:
        self.assertEqual({call[0] for call in CALLS}, set(self.operations))
        self.daemon.wait_until("door", lambda status: status["state"] == "live" and status["frames_out"] > 0)
        for call in CALLS:
            with self.subTest(operation=call[0], status=call[3]):
                self.check(*call)
