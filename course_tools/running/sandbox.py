"""Confine a process on Linux: Landlock for files, seccomp for everything else, and rlimits."""

import errno
import os
import resource
import site
import socket
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyseccomp as seccomp
from py_landlock import AccessFs, Landlock

from course_lib.locations import PACKAGE
from course_tools.running import limits

NOBODY = 65534
# No network, processes, signals to others, or changes to a file's mode, owner or times.
SYSTEM_CALLS = """
    read write readv writev pread64 pwrite64 close lseek fstat stat lstat newfstatat statx access
    faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir dup dup2 dup3 fsync ftruncate
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 mmap munmap mremap mprotect
    madvise brk futex rseq set_robust_list sched_yield sched_getaffinity rt_sigaction
    rt_sigprocmask rt_sigreturn sigaltstack restart_syscall getpid gettid getuid geteuid getgid
    getegid getrandom uname getrusage times time gettimeofday clock_gettime clock_getres nanosleep
    clock_nanosleep select pselect6 poll ppoll exit exit_group fchdir fdatasync msync sendfile
    statfs fstatfs sysinfo getppid getcpu alarm setitimer getitimer pipe pipe2 eventfd2
    epoll_create1 epoll_ctl epoll_wait epoll_pwait getsockname sendto recvfrom
"""
CLONE_THREAD, FIONBIO = 0x10000, 0x5421
HARMLESS_FCNTL = (1, 2, 3, 1030)  # F_GETFD, F_SETFD, F_GETFL, F_DUPFD_CLOEXEC
# What libraries read of the system as they load.
SYSTEM_FILES = """/usr/lib /usr/lib64 /lib /lib64 /etc/ld.so.cache /dev/urandom /etc/localtime
    /etc/mime.types /usr/share/zoneinfo /usr/share/fonts /proc/cpuinfo /proc/meminfo
    /sys/devices/system/cpu"""


class Sandbox:
    """With `by_account`, an account with no rights takes Landlock's place."""

    def __init__(self, by_account: bool, secrets: list[Path]):
        self.by_account, self.calls = by_account, _system_calls()
        libraries = {*site.getsitepackages(), site.getusersitepackages(), *SYSTEM_FILES.split()}
        libraries |= {path for path in sys.path if path.endswith("-packages")}
        libraries |= {sysconfig.get_path("stdlib"), f"{sys.base_prefix}/lib"}
        libraries |= {str(PACKAGE), str(PACKAGE.with_name("course_tools"))}
        roots = {Path(path).resolve() for path in libraries if os.path.exists(path)}
        # PYTHONPATH may name a library, or a folder of work, which is known by what it holds.
        for path in map(Path, os.environ.pop("PYTHONPATH", "").split(os.pathsep)):
            holds_work = (path / "solutions").exists() or any(
                private.is_relative_to(path.resolve())
                for private in (*secrets, PACKAGE, Path.home())
            )
            if path.is_absolute() and path.exists() and not holds_work:
                roots.add(path.resolve())
        # Any installed copy of the course has its solutions inside the package.
        patterns = (
            "course_lib/course",
            "python*/*-packages/course_lib/course",
            "*-packages/course_lib/course",
        )
        copies = [copy for root in roots for pattern in patterns for copy in root.glob(pattern)]
        hidden = [path.resolve() for path in (*secrets, *copies, PACKAGE / "course")]
        self.readable = [(p, p.is_dir()) for root in roots for p in _around(root, hidden)]

    def enter(self, scratch: Path) -> None:
        os.chdir(scratch)
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
        in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        _limit(resource.RLIMIT_DATA, in_use + limits.MEMORY)
        _limit(resource.RLIMIT_FSIZE, limits.DISK)
        _limit(resource.RLIMIT_NOFILE, 256)
        _limit(resource.RLIMIT_CORE, 0)
        _limit(resource.RLIMIT_CPU, 2 * round(limits.NOTEBOOK_SECONDS))
        if self.by_account:
            os.chown(scratch, NOBODY, NOBODY)
            os.setgroups([])
            os.setgid(NOBODY)
            os.setuid(NOBODY)
        else:
            files, read = Landlock(strict=False), AccessFs.READ_FILE
            for path, is_folder in self.readable:
                files.add_path_rule(path, access=read | AccessFs.READ_DIR if is_folder else read)
            for name in ("maps", "stat", "statm", "status"):
                files.add_path_rule(f"/proc/self/{name}", access=read)
            files.add_path_rule(os.devnull, access=read | AccessFs.WRITE_FILE)
            files.allow_read_write(scratch).apply()
        self.calls.load()


def _limit(kind: int, most: int) -> None:
    """Or less, if the grader itself has less, since no process may raise its own hard limit."""
    hard = resource.getrlimit(kind)[1]
    most = most if hard == resource.RLIM_INFINITY else min(most, hard)
    resource.setrlimit(kind, (most, most))


def _around(root: Path, hidden: list[Path]) -> Iterator[Path]:
    """Paths that cover all of `root` except what is hidden within it."""
    if root in hidden or root.is_symlink():
        return
    if not any(root in path.parents and path.exists() for path in hidden):
        yield root
    else:
        for child in root.iterdir():
            yield from _around(child, hidden)


def _system_calls() -> seccomp.SyscallFilter:
    calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, argument: int, mask: int, value: int) -> None:
        calls.add_rule(seccomp.ALLOW, name, seccomp.Arg(argument, seccomp.MASKED_EQ, mask, value))

    for name in SYSTEM_CALLS.split():
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            calls.add_rule(seccomp.ALLOW, name)
    # Before Linux 6.2, Landlock lets a file that may only be read be opened with O_TRUNC.
    allow("openat", 2, os.O_TRUNC, 0)
    allow("openat", 2, os.O_ACCMODE, os.O_WRONLY)
    allow("openat", 2, os.O_ACCMODE, os.O_RDWR)
    allow("clone", 0, CLONE_THREAD, CLONE_THREAD)
    for command in HARMLESS_FCNTL:
        allow("fcntl", 1, 0xFFFFFFFF, command)
    calls.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")  # so that the C library tries clone
    # asyncio, and so a cell with `await`, wakes itself through a pair that leads nowhere else.
    allow("socketpair", 1, 0xF, socket.SOCK_STREAM)
    calls.add_rule(seccomp.ALLOW, "ioctl", seccomp.Arg(1, seccomp.EQ, FIONBIO))
    calls.add_rule(seccomp.ERRNO(errno.ENOTTY), "ioctl", seccomp.Arg(1, seccomp.NE, FIONBIO))
    calls.add_rule(seccomp.ALLOW, "prlimit64", seccomp.Arg(2, seccomp.EQ, 0))  # to read, not set
    return calls
