"""A Deep Agents backend. Its file tools are `BaseSandbox`'s, and need python3 in the guest."""

from deepagents.backends.protocol import (
    ExecuteResponse,
    FileDownloadResponse,
    FileOperationError,
    FileUploadResponse,
)
from deepagents.backends.sandbox import BaseSandbox

from .. import STDOUT, Sandbox, errors
from ..blocking.bridge import run

_MAX_OUTPUT_BYTES = 16 << 20
_TIMEOUT_STATUS = 124  # As `timeout` has it.

_FILE_ERRORS: dict[type[errors.Error], FileOperationError] = {
    errors.NotFound: "file_not_found",
    errors.PermissionDenied: "permission_denied",
    errors.IsADirectory: "is_directory",
    errors.NotADirectory: "invalid_path",
    errors.InvalidParams: "invalid_path",
}


def _absolute(path: str) -> str:
    if not path.startswith("/"):
        raise errors.InvalidParams(f"{path!r} is not an absolute path", delivery="not_sent")
    return path


def _name_of(error: errors.Error) -> FileOperationError | str:
    return _FILE_ERRORS.get(type(error), str(error))


class BellhopBackend(BaseSandbox):
    """`timeout` is for commands that name none, in seconds. You delete the sandbox."""

    def __init__(self, sandbox: Sandbox, *, timeout: int = 600) -> None:
        self.sandbox = sandbox
        self._timeout = timeout

    @property
    def id(self) -> str:
        return self.sandbox.id

    def execute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        return run(self.aexecute(command, timeout=timeout))

    async def aexecute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        seconds = (self._timeout if timeout is None else timeout) or None
        try:
            result = await self.sandbox.aio.exec(
                command, timeout=seconds, stderr=STDOUT, max_output=_MAX_OUTPUT_BYTES
            )
        except errors.TimeoutExpired as error:
            note = f"\n[killed, since it timed out after {seconds} s]"
            return ExecuteResponse(f"{error.output}{note}", _TIMEOUT_STATUS)
        except errors.OutputTooLarge as error:
            note = f"\n[killed, since it wrote over {_MAX_OUTPUT_BYTES} bytes]"
            return ExecuteResponse(error.stdout + note, None, truncated=True)
        return ExecuteResponse(result.stdout, result.exit_code)

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[FileUploadResponse]:
        return [self._upload(path, content) for path, content in files]

    def download_files(self, paths: list[str]) -> list[FileDownloadResponse]:
        return [self._download(path) for path in paths]

    def _upload(self, path: str, content: bytes) -> FileUploadResponse:
        try:
            self.sandbox.filesystem.write(_absolute(path), content)
        except errors.Error as error:
            return FileUploadResponse(path, _name_of(error))
        return FileUploadResponse(path)

    def _download(self, path: str) -> FileDownloadResponse:
        try:
            return FileDownloadResponse(path, self.sandbox.filesystem.read_bytes(_absolute(path)))
        except errors.Error as error:
            return FileDownloadResponse(path, None, _name_of(error))
