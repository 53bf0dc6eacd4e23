"""Runs a command in a sandbox, and writes and reads a file there."""

from bellhop import Sandbox

sbx = Sandbox.create(template="code-interpreter")
r = sbx.exec("python -c 'print(2 ** 10)'")  # r.stdout == "1024\n", r.exit_code == 0
sbx.filesystem.write("/tmp/note.txt", "hello from the host")
note = sbx.filesystem.read("/tmp/note.txt")  # "hello from the host"
sbx.delete()

print(r.exit_code, r.stdout + note)
