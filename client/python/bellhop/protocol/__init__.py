"""The wire protocol, with no socket, thread or clock: bytes in, calls and bytes out."""
