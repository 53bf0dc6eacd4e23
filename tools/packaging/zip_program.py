"""Usage: zip_program.py MAIN_MODULE MODULE... OUTPUT

Packs Python files into one executable, which calls `main` of the first.
"""

import shutil
import sys
import tempfile
import zipapp
from pathlib import Path

if __name__ == "__main__":
    *modules, output = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        for module in modules:
            shutil.copy(module, folder)
        main = f"{Path(modules[0]).stem}:main"
        zipapp.create_archive(folder, output, "/usr/bin/env python3", main)
    Path(output).chmod(0o755)
