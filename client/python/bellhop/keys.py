"""Loads private keys, and proves one to an agent."""

import base64
import os
from collections.abc import Sequence
from typing import Union

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from .errors import BadReply, InvalidParams, PermissionDenied
from .protocol.values import to_base64

Key = Union[str, "os.PathLike[str]", Ed25519PrivateKey]

_MAX_FILE_BYTES = 64 << 10
_NONCE_BYTES = 32


def load_keys(keys: Key | Sequence[Key] | None) -> list[Ed25519PrivateKey]:
    if isinstance(keys, (str, os.PathLike, Ed25519PrivateKey)):
        keys = [keys]
    return [key if isinstance(key, Ed25519PrivateKey) else _load(key) for key in keys or []]


def _load(given: "str | os.PathLike[str]") -> Ed25519PrivateKey:
    path = os.path.expanduser(given)
    if "PRIVATE KEY-----" in path:  # The error of `open` would show it.
        raise InvalidParams("`key` takes the path of a key, and not its text", delivery="not_sent")
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        text = file.read(_MAX_FILE_BYTES)
    try:
        key = serialization.load_ssh_private_key(text, None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        wanted = "an OpenSSH private key of the type Ed25519, with no passphrase"
        raise InvalidParams(f"{path} is not {wanted}", delivery="not_sent")
    if status.st_uid == os.geteuid() and status.st_mode & 0o044:
        complaint = f"others may read the key {path}; run: chmod 600 {path}"
        raise PermissionDenied(complaint, delivery="not_sent")
    return key


def prove(key: Ed25519PrivateKey, nonce_base64: str) -> dict[str, str]:
    """The params of `auth`. The fixed prefix and length keep a guest from choosing the message."""
    try:
        nonce = base64.b64decode(nonce_base64, validate=True)
    except ValueError:
        nonce = b""
    if len(nonce) != _NONCE_BYTES:
        raise BadReply(f"the agent's nonce is not {_NONCE_BYTES} bytes in base64")
    raw = key.public_key().public_bytes(serialization.Encoding.Raw, serialization.PublicFormat.Raw)
    return {"key": to_base64(raw), "signature": to_base64(key.sign(b"bellhop-auth-v1\n" + nonce))}
