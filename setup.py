"""Compiles each fastembed/_core/*.pyx, and each C kernel that it names once per instruction set."""

import os
import platform
import re
import shlex
import sys
import sysconfig
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError, PlatformError

# Name: (flags for GCC and Clang, flags for MSVC). csrc/dispatch.h lists the same names.
X86 = {
    "avx2": (["-mavx2", "-mfma", "-mprfchw"], ["/arch:AVX2"]),
    "avx512": (["-mavx512f", "-mfma", "-mprfchw"], ["/arch:AVX512"]),
}
ARM = {"neon": ([], [])}
# (compile flags, link flags), tried in turn: GCC and Clang, then Apple's Clang with a libomp that
# it finds by itself, or with Homebrew's.
APPLE = ["-Xpreprocessor", "-fopenmp"]
HOMEBREW = f"{os.environ.get('HOMEBREW_PREFIX', '/opt/homebrew')}/opt/libomp"
OPENMP = [
    (["-fopenmp"], ["-fopenmp"]),
    (APPLE, ["-lomp"]),
    ([*APPLE, f"-I{HOMEBREW}/include"], [f"-L{HOMEBREW}/lib", "-lomp"]),
]
OPENMP_MSVC = [(["/openmp"], [])]
# Cython's own helpers, which would otherwise be compiled again into every extension.
UTILITIES = "fastembed._core._cyutility"
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
}


def instruction_sets() -> dict[str, tuple[list[str], list[str]]]:
    target = sysconfig.get_platform().replace("universal2", platform.machine())
    x86, arm = target.endswith(("x86_64", "amd64")), target.endswith(("aarch64", "arm64"))
    return {"portable": ([], []), **(X86 if x86 else ARM if arm else {})}


def included_files(source: Path, found: set[str]) -> set[str]:
    """Every file of csrc/ that `source` includes, directly or not."""
    for name in re.findall(r'#include "(.+?)"', source.read_text(encoding="utf-8")):
        header = Path("csrc", name)
        if header.is_file() and header.as_posix() not in found:
            found.add(header.as_posix())
            included_files(header, found)
    return found


def kernels_of(ext: Extension) -> list[str]:
    return [source for source in ext.sources if Path(source).parent.name == "kernels"]


class BuildExtensions(build_ext):
    def build_extensions(self) -> None:
        self.msvc = self.compiler.compiler_type == "msvc"
        self.openmp = self.find_openmp()
        self.parallel = self.parallel or os.cpu_count()
        self.translate()
        # The long ones first, so that no core waits at the end.
        self.extensions.sort(key=lambda ext: not kernels_of(ext))
        super().build_extensions()

    def translate(self) -> None:
        """Here and not in `setup()`, so that an sdist or the metadata alone takes no time."""
        translated = cythonize(
            self.extensions,
            nthreads=min(self.parallel, 16),
            build_dir="build/cython",
            compiler_directives=DIRECTIVES,
            shared_utility_qualified_name=UTILITIES,
        )
        for ext, new in zip(self.extensions, translated, strict=True):
            ext.sources = new.sources

    def find_openmp(self) -> tuple[list[str], list[str]]:
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text("#include <omp.h>\nint probe(void) { return omp_get_max_threads(); }")
            for compiling, linking in OPENMP_MSVC if self.msvc else OPENMP:
                try:
                    objects = self.compiler.compile([str(probe)], folder, extra_postargs=compiling)
                    self.compiler.link_shared_lib(objects, "probe", folder, extra_postargs=linking)
                except (CompileError, LinkError):
                    continue
                return compiling, linking
        raise PlatformError(
            "fastembed needs a C compiler with OpenMP: GCC, MSVC, or Clang with libomp "
            "(on macOS, brew install libomp)"
        )

    def build_extension(self, ext: Extension) -> None:
        headers = {path.as_posix() for path in Path("csrc/simd").iterdir()}
        for source in ext.sources:
            included_files(Path(source), headers)
        ext.depends = sorted({*headers, *ext.sources})
        built = Path(self.get_ext_fullpath(ext.name))
        newest = max(map(os.path.getmtime, ext.depends))
        if not self.force and built.exists() and built.stat().st_mtime > newest:
            return

        # Any CFLAGS at all replaces Python's own flags, and with them its optimisation.
        usual = ["-O3", "-g0", "-fvisibility=hidden", "-fno-math-errno"]
        common = ["/std:c11"] if self.msvc else usual + shlex.split(os.environ.get("CFLAGS", ""))
        kernels = kernels_of(ext)
        for name, flags in instruction_sets().items():
            ext.extra_objects += self.compiler.compile(
                kernels,
                output_dir=str(Path(self.build_temp, ext.name, name)),
                macros=[("FE_SIMD_HEADER", f"<simd/{name}.h>")],
                include_dirs=ext.include_dirs,
                extra_postargs=common + flags[self.msvc],
            )
        # Extensions share these files and are built at once, so each needs objects of its own.
        plain = [s for s in ext.sources if Path(s).parts[0] == "csrc" and s not in kernels]
        ext.extra_objects += self.compiler.compile(
            plain,
            output_dir=str(Path(self.build_temp, ext.name)),
            include_dirs=ext.include_dirs,
            extra_postargs=common,
        )
        ext.sources = [source for source in ext.sources if source not in kernels + plain]
        ext.extra_compile_args += common
        if ext.name == "fastembed._core.job":  # the one module that starts threads
            ext.extra_compile_args += self.openmp[0]
            ext.extra_link_args += self.openmp[1]
        super().build_extension(ext)


def extension(name: str, sources: list[str]) -> Extension:
    macros = [("Py_LIMITED_API", "0x030B0000")]
    return Extension(name, sources, ["csrc"], macros, py_limited_api=True)


# Where processes are spawned, each of Cython's workers imports this file.
if __name__ == "__main__":
    if sys.platform == "darwin":  # a universal Python asks for two architectures; libomp has one
        os.environ.setdefault("ARCHFLAGS", f"-arch {platform.machine()}")
    modules = sorted(Path("fastembed/_core").glob("*.pyx"))
    setup(
        ext_modules=[
            extension(UTILITIES, []),
            *(extension(f"fastembed._core.{path.stem}", [path.as_posix()]) for path in modules),
        ],
        cmdclass={"build_ext": BuildExtensions},
        options={"bdist_wheel": {"py_limited_api": "cp311"}},
    )
