"""The server's side of openGauss's md5, sha256 and sm3 logins."""

import hashlib
import hmac
import struct
from dataclasses import dataclass

PROTOCOL_3_0 = 0x30000
PROTOCOL_3_50 = 0x30032
PROTOCOL_3_51 = 0x30033
ITERATIONS = 10_000


@dataclass(frozen=True)
class Challenge:
    request: bytes  # The body of the `R` message.
    answer: bytes  # The body of the one `p` message that passes.


def md5_challenge(user: str, password: str, token: bytes) -> Challenge:
    stored = hashlib.md5((password + user).encode()).hexdigest()
    answer = hashlib.md5(stored.encode() + token).hexdigest()
    return Challenge(struct.pack(">I", 5) + token, f"md5{answer}\0".encode())


def salted_challenge(
    method: str, password: str, protocol: int, salt: bytes, token: bytes
) -> Challenge:
    # "Sever" is the real server's spelling.
    code, stored_as, label = {"sha256": (10, 2, b"Sever Key"), "sm3": (13, 3, b"Server Key")}[
        method
    ]
    key = hashlib.pbkdf2_hmac("sha1", password.encode(), salt, ITERATIONS, 32)
    client_key = hmac.digest(key, b"Client Key", "sha256")
    mask = hmac.digest(hashlib.new(method, client_key).digest(), token, "sha256")
    proof = bytes(a ^ b for a, b in zip(client_key, mask, strict=True))
    signature = hmac.digest(hmac.digest(key, label, "sha256"), token, "sha256")
    tail = {
        PROTOCOL_3_0: signature.hex().encode(),
        PROTOCOL_3_50: b"",
        PROTOCOL_3_51: struct.pack(">I", ITERATIONS),
    }[protocol]
    request = struct.pack(">II", code, stored_as) + (salt + token).hex().encode() + tail
    return Challenge(request, proof.hex().encode() + b"\0")
