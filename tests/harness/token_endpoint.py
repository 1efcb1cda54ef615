"""An OAuth server that grants client credentials, with tokens that a real broker can verify."""

import base64
import json
import secrets
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote_plus

from harness.certificates import Certificates

ISSUER, AUDIENCE, SCOPE = "test-issuer", "kafka", "kafka:read kafka:write"


@dataclass(frozen=True)
class _Client:
    secret: str
    seconds: int
    audience: str


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


class TokenEndpoint:
    """Every token's subject is `cdc`. It answers at /token, on `port` and on `tls_port`."""

    def __init__(self, folder: Path, certificates: Certificates, address: str = "127.0.0.1"):
        self.tokens: list[str] = []
        self._issued: Counter[str] = Counter()
        self._clients: dict[str, _Client] = {}
        self._down = False
        self._key = folder / "tokens.key"
        self.keys = folder / "jwks.json"
        subprocess.run(["openssl", "genrsa", "-out", self._key], check=True, capture_output=True)
        modulus = subprocess.check_output(
            ["openssl", "rsa", "-in", self._key, "-modulus", "-noout"]
        )
        number = _encode(bytes.fromhex(modulus.decode().partition("=")[2]))
        key = {"kty": "RSA", "kid": "one", "alg": "RS256", "n": number, "e": "AQAB"}
        self.keys.write_text(json.dumps({"keys": [key]}))

        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                status, reply = answer(self)
                body = json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Location", "/token")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: object) -> None:
                pass

        plain, tls = self._servers = [ThreadingHTTPServer((address, 0), Handler) for _ in range(2)]
        tls.socket = certificates.server_context().wrap_socket(tls.socket, server_side=True)
        self.port, self.tls_port = plain.server_port, tls.server_port
        for server in self._servers:
            threading.Thread(target=server.serve_forever, daemon=True).start()

    def admit(self, client: str, seconds: int = 3600, audience: str = AUDIENCE) -> str:
        """Gives the client a new secret, with characters that need encoding."""
        secret = f"{secrets.token_hex(8)}:+% é"
        self._clients[client] = _Client(secret, seconds, audience)
        return secret

    def secrets(self) -> list[str]:
        return [client.secret for client in self._clients.values()]

    def issued(self, client: str) -> int:
        return self._issued[client]

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """As a proxy in front of it would say."""
        self._down = True
        try:
            yield
        finally:
            self._down = False

    def close(self) -> None:
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def _answer(self, request: BaseHTTPRequestHandler) -> tuple[int, dict[str, object]]:
        form = parse_qs(request.rfile.read(int(request.headers["Content-Length"])).decode())
        if self._down:
            return 503, {}
        if request.path != "/token":
            return 307 if request.path == "/moved" else 404, {}
        login = base64.b64decode(request.headers["Authorization"].removeprefix("Basic ")).decode()
        name, secret = map(unquote_plus, login.split(":"))
        client = self._clients.get(name)
        if client is None or client.secret != secret:
            return 401, {"error": "invalid_client", "error_description": f"{secret} is wrong"}
        is_form = request.headers["Content-Type"] == "application/x-www-form-urlencoded"
        if not is_form or form.get("grant_type") != ["client_credentials"]:
            return 400, {"error": "unsupported_grant_type"}
        if form.get("scope", [SCOPE]) != [SCOPE]:
            return 400, {"error": "invalid_scope"}
        token = self._sign(client)
        self.tokens.append(token)
        self._issued[name] += 1
        return 200, {"access_token": token, "token_type": "Bearer", "expires_in": client.seconds}

    def _sign(self, client: _Client) -> str:
        now = int(time.time())
        claims = {"sub": "cdc", "iss": ISSUER, "aud": client.audience, "scope": SCOPE}
        parts = [{"alg": "RS256", "kid": "one"}, claims | {"iat": now, "exp": now + client.seconds}]
        text = ".".join(_encode(json.dumps(part).encode()) for part in parts)
        command: list[str | Path] = ["openssl", "dgst", "-sha256", "-sign", self._key]
        return f"{text}.{_encode(subprocess.check_output(command, input=text.encode()))}"
