"""Compiles each fastembed/_core/*.pyx, and each C kernel that it names once per instruction set."""

import os
import re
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
# (compile flags, link flags), tried in turn: GCC and Clang, then Apple's Clang with libomp.
OPENMP = [(["-fopenmp"], ["-fopenmp"]), (["-Xpreprocessor", "-fopenmp"], ["-lomp"])]
OPENMP_MSVC = [(["/openmp"], [])]


def instruction_sets() -> dict[str, tuple[list[str], list[str]]]:
    platform = sysconfig.get_platform()
    x86, arm = platform.endswith(("x86_64", "amd64")), platform.endswith(("aarch64", "arm64"))
    return {"portable": ([], []), **(X86 if x86 else ARM if arm else {})}


def included_files(source: Path, found: set[str]) -> set[str]:
    """Every file of csrc/ that `source` includes, directly or not."""
    for name in re.findall(r'#include "(.+?)"', source.read_text(encoding="utf-8")):
        header = Path("csrc", name)
        if header.is_file() and header.as_posix() not in found:
            found.add(header.as_posix())
            included_files(header, found)
    return found


class BuildExtensions(build_ext):
    def build_extensions(self) -> None:
        self.msvc = self.compiler.compiler_type == "msvc"
        self.openmp = self.find_openmp()
        self.parallel = self.parallel or os.cpu_count()
        super().build_extensions()

    def find_openmp(self) -> tuple[list[str], list[str]]:
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text("#include <omp.h>\nint main(void) { return !omp_get_max_threads(); }")
            for compiling, linking in OPENMP_MSVC if self.msvc else OPENMP:
                try:
                    objects = self.compiler.compile([str(probe)], folder, extra_postargs=compiling)
                    self.compiler.link_executable(objects, "probe", folder, extra_postargs=linking)
                except (CompileError, LinkError):
                    continue
                return compiling, linking
        raise PlatformError("fastembed needs a C compiler with OpenMP: GCC, or Clang with libomp")

    def build_extension(self, ext: Extension) -> None:
        headers = {path.as_posix() for path in Path("csrc/simd").iterdir()}
        for source in ext.sources:
            included_files(Path(source), headers)
        ext.depends = sorted({*headers, *ext.sources})
        built = Path(self.get_ext_fullpath(ext.name))
        newest = max(map(os.path.getmtime, ext.depends))
        if not self.force and built.exists() and built.stat().st_mtime > newest:
            return

        common = ["/std:c11"] if self.msvc else ["-g0", "-fvisibility=hidden", "-fno-math-errno"]
        kernels = [source for source in ext.sources if Path(source).parent.name == "kernels"]
        for name, flags in instruction_sets().items():
            ext.extra_objects += self.compiler.compile(
                kernels,
                output_dir=str(Path(self.build_temp, ext.name, name)),
                macros=[("FE_SIMD_HEADER", f"<simd/{name}.h>")],
                include_dirs=ext.include_dirs,
                extra_postargs=common + (flags[1] if self.msvc else ["-O3", *flags[0]]),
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


extensions = [
    Extension(
        f"fastembed._core.{path.stem}",
        [path.as_posix()],
        include_dirs=["csrc"],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
    )
    for path in sorted(Path("fastembed/_core").glob("*.pyx"))
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
    cmdclass={"build_ext": BuildExtensions},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
