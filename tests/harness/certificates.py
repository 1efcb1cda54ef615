"""A throwaway certificate authority, and a server certificate that it signed."""

import ssl
import subprocess
from pathlib import Path


class Certificates:
    """The server's certificate names `address` and nothing else."""

    def __init__(self, folder: Path, address: str = "127.0.0.1") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.ca = folder / "ca.crt"
        # These are the names that PostgreSQL looks for in its data folder.
        self.certificate = folder / "server.crt"
        self.key = folder / "server.key"
        _issue(self.ca, "test authority", "-addext", "keyUsage=critical,keyCertSign")
        self._sign(self.certificate, "test server", "-addext", f"subjectAltName=IP:{address}")

    def client(self, name: str) -> tuple[str, str]:
        """A new certificate and its key, as PEM."""
        certificate = self.ca.with_name(f"{name}.crt")
        self._sign(certificate, name)
        return certificate.read_text(), certificate.with_suffix(".key").read_text()

    def _sign(self, certificate: Path, name: str, *options: str) -> None:
        signer = ["-CA", str(self.ca), "-CAkey", str(self.ca.with_suffix(".key"))]
        _issue(certificate, name, *signer, "-addext", "basicConstraints=CA:FALSE", *options)

    def server_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, self.key)
        return context


def _issue(certificate: Path, name: str, *options: str) -> None:
    command = ["openssl", "req", "-x509", "-noenc", "-days", "2", "-subj", f"/CN={name}"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-out", str(certificate), "-keyout", str(certificate.with_suffix(".key"))]
    subprocess.run([*command, *options], check=True, capture_output=True)
