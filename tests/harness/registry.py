"""A real schema registry, Confluent's deserializer as the reader, and a front that can fail."""

import base64
import json
import ssl
import threading
import urllib.error
import urllib.request
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

from harness.kafka import Record
from harness.servers import Server
from harness.wait import PATIENCE


class RegistryServer(Server):
    script = "registry"


def send(method: str, url: str, body: bytes | None, content_type: str) -> tuple[int, bytes]:
    request = urllib.request.Request(url, body, {"Content-Type": content_type}, method=method)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(request, timeout=PATIENCE) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


def schema_id(framed: bytes | None) -> int:
    assert framed is not None
    assert framed[0] == 0
    return int.from_bytes(framed[1:5])


class Registry:
    def __init__(self, url: str) -> None:
        self.url = url
        self.path = urlsplit(url).path
        self.origin = url.removesuffix(self.path)
        self.own_api = f"{self.origin}/apis/registry/v2"  # Apicurio's.
        self._client = SchemaRegistryClient({"url": url})
        self._deserialize = AvroDeserializer(self._client)

    def fields(self, **options: object) -> dict[str, object]:
        """For `configure`. The options are those of kafka.debezium."""
        return {
            "kafka.format": "debezium",
            "kafka.debezium": {"encoding": "Avro", **options},
            "kafka.schemaRegistry": {"url": self.url},
        }

    def key(self, record: Record) -> Any:
        context = SerializationContext(record.topic, MessageField.KEY)
        return self._deserialize(record.raw_key, context)

    def value(self, record: Record) -> Any:
        context = SerializationContext(record.topic, MessageField.VALUE)
        return self._deserialize(record.raw_value, context)

    def schema(self, framed: bytes | None) -> Any:
        return json.loads(self._client.get_schema(schema_id(framed)).schema_str or "")

    def subjects(self, prefix: str) -> set[str]:
        return {subject for subject in self._client.get_subjects() if subject.startswith(prefix)}

    def allow_any_change(self, subject: str) -> None:
        """Apicurio cannot add a subject's first rule through Confluent's API."""
        rules = f"{self.own_api}/groups/default/artifacts/{subject}/rules"
        rule = json.dumps({"type": "COMPATIBILITY", "config": "NONE"}).encode()
        status, body = send("POST", rules, rule, "application/json")
        assert status == 204, body


class RegistryFront:
    """A proxy such as a company puts before its registry. It notes each request."""

    def __init__(self, registry: Registry, tls: ssl.SSLContext | None = None) -> None:
        self.requests: list[str] = []
        self.login: str | None = None  # As user:password.
        self.failure: int | None = None  # The status of each answer, or 0 to hang up.
        self.read_only = False
        front = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def handle(self) -> None:
                with suppress(OSError):  # The client has gone, or dislikes the certificate.
                    super().handle()

            def answer(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                front.requests.append(f"{self.command} {self.path.removeprefix(registry.path)}")
                refusal = front._refusal(self.headers.get("Authorization"))
                if refusal == 0:
                    self.close_connection = True
                    return
                status, reply = refusal or 0, b""
                if refusal is None:
                    kind = self.headers.get("Content-Type", "application/json")
                    status, reply = send(self.command, registry.origin + self.path, body, kind)
                self.send_response(status)
                self.send_header("Content-Length", str(len(reply)))
                self.end_headers()
                self.wfile.write(reply)

            do_GET = do_POST = answer  # noqa: N815

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        scheme = "https" if tls else "http"
        self.url = f"{scheme}://127.0.0.1:{self._server.server_port}{registry.path}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def _refusal(self, authorization: str | None) -> int | None:
        if (
            self.login
            and authorization != f"Basic {base64.b64encode(self.login.encode()).decode()}"
        ):
            return 401
        method, path = self.requests[-1].split()
        if self.read_only and method == "POST" and path.endswith("/versions"):
            return 403
        return self.failure

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
