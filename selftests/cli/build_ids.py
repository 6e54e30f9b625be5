# SPDX-License-Identifier: GPL-2.0
"""The recording has the id that readelf gives for the file that was mapped at that moment."""

import hashlib
import mmap
import os
import platform
import re
import shutil
import signal
import struct
import threading
import time
import unittest
from pathlib import Path

import ktap
from elf_file import build_id_note, readelf_id, readelf_ids, write_elf
from guest_cli import Case, Recorder, note, only, perfledger, record, run, scratch_directory, select

FIXTURES = Path(os.environ["PERFLEDGER_BUILD"], "fixtures")
GOFMT = shutil.which("gofmt")
x86_only = unittest.skipUnless(platform.machine() == "x86_64", "needs an x86-64 guest")


def elf(path, build_id, **options):
    return write_elf(path, build_id_note(build_id), **options)


def map_code(path):
    with open(path, "rb") as file:
        mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_EXEC).close()


def drop_from_cache(path):
    with open(path, "rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def own_code():
    """This process's executable mappings of files, as rows of "maps" should have them."""
    lines = re.findall(r"(\w+)-(\w+) (..x.) (\w+) (\w+):(\w+) (\d+) +(/.*)",
                       Path("/proc/self/maps").read_text())
    return [{"pid": os.getpid(), "start": hex(int(start, 16)), "end": hex(int(end, 16)),
             "prot": prot, "offset": hex(int(offset, 16)), "inode": int(inode), "path": path,
             "device": f"{int(major, 16)}:{int(minor, 16)}"}
            for start, end, prot, offset, major, minor, inode, path in lines]


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


class Recorded(Case):
    """One recording for the class, in which each map_ method has made its mappings."""

    @classmethod
    def setUpClass(cls):
        # The files are on a disk, so that they can be dropped from the page cache.
        cls.top = cls.enterClassContext(scratch_directory("/var/tmp"))
        cls.running = own_code()
        with Recorder("-p", os.getpid()) as cls.recording:
            for name in vars(cls).copy():
                if name.startswith("map_"):
                    getattr(cls, name)()

    def rows(self, path):
        return select(self.recording.maps(), path=str(self.top / path))

    def ids(self, path):
        return [row["build_id"] for row in self.rows(path)]

    def assertIdsAreReadelfs(self, paths):
        expected = readelf_ids(self.top / path for path in paths)
        self.assertNotIn(None, expected.values())
        self.assertEqual({path: set(self.ids(path)) for path in expected},
                         {path: {build_id} for path, build_id in expected.items()})
        return expected


class Formats(Recorded):
    PROGRAMS = ["sha1", "md5", "uuid", "32-byte", "no-pie", "static", "static-pie"]

    @classmethod
    def map_lengths(cls):
        cls.lengths = [elf(f"zeros-{size}", bytes(size)) for size in range(1, 65)]
        cls.lengths += [elf(f"holes-{size}", b"\0\xab\0"[:size] + bytes(range(size - 3)))
                        for size in (3, 8, 20, 21, 64)]
        run("pl-map", *cls.lengths)

    def test_any_length_with_zero_bytes(self):
        self.assertEqual(len(set(self.assertIdsAreReadelfs(self.lengths).values())), 69)

    @classmethod
    def map_programs(cls):
        run("sh", "-ec", ";".join(str(path) for path in FIXTURES.iterdir() if not path.suffix))
        run("pl-map", "--dlopen", FIXTURES / "lld.so")

    def test_styles_of_id_static_and_pie(self):
        ids = self.assertIdsAreReadelfs(FIXTURES / name for name in self.PROGRAMS)
        self.assertEqual([len(build_id) // 2 for build_id in ids.values()][:4], [20, 16, 16, 32])

    def test_lld(self):
        self.assertIdsAreReadelfs([FIXTURES / "lld.so"])

    @x86_only
    def test_32_bit_programs(self):
        self.assertIdsAreReadelfs([FIXTURES / "i386-static", FIXTURES / "i386-pie"])

    @classmethod
    def map_odd_notes(cls):
        drop_from_cache(elf("cold", b"far and cold", offset=4 << 20))
        run("pl-map", "cold", elf("outside", b"in a section", in_segment=False),
            elf("outside-32", b"in a section too", in_segment=False, bits=32),
            elf("elf-32", b"thirty-two", bits=32))

    def test_far_note_with_a_cold_cache(self):
        self.assertIdsAreReadelfs(["cold"])

    def test_note_outside_pt_note(self):
        self.assertIdsAreReadelfs(["outside", "outside-32"])

    def test_32_bit_file(self):
        self.assertIdsAreReadelfs(["elf-32"])

    @classmethod
    def map_go(cls):
        if GOFMT:
            run(GOFMT, input="")

    @x86_only
    @unittest.skipUnless(GOFMT, "needs gofmt, as a program that Go's linker made")
    def test_go(self):
        self.assertIdsAreReadelfs([Path(GOFMT).resolve()])

    @classmethod
    def map_files_without_an_id(cls):
        Path("text").write_text("no ELF")
        run("pl-map", "text", write_elf("bare-1", b""), write_elf("bare-2", b"", offset=600),
            elf("too-long", bytes(65)), write_elf("overrun", build_id_note(b"abcd", 0xfffffff0)),
            write_elf("endless", struct.pack("<III", 0, 0, 0) * 100_000))

    def test_file_without_an_id_has_a_content_id(self):
        for path in "bare-1", "bare-2", "text", FIXTURES / "no-id":
            row = only(self.rows(path))
            self.assertEqual((row["build_id"], row["content_id"]), (None, sha256(self.top / path)))

    def test_status_says_why_there_is_no_id(self):
        expected = {"elf-32": "build-id", "bare-1": "no-build-id", "text": "not-elf",
                    "too-long": "id-too-long", "overrun": "malformed", "endless": "malformed"}
        self.assertEqual({path: only(self.rows(path))["status"] for path in expected}, expected)

    def assertVdsoIsReadelfs(self, name):
        run("sh", "-c", f"{FIXTURES / name} dump >vdso")
        row = only(self.recording.maps(), path="[vdso]", comm=name)
        self.assertEqual((row["build_id"], row["status"]), (readelf_id("vdso"), "build-id"))

    def test_vdso(self):
        self.assertVdsoIsReadelfs("sha1")

    @x86_only
    def test_32_bit_vdso(self):
        if not Path("/proc/sys/kernel/ns_last_pid").exists():
            self.assertEqual(only(self.recording.maps(), path="[vdso]", comm="i386-pie")["status"],
                             "not-read")
            self.skipTest("it has no id without CONFIG_CHECKPOINT_RESTORE")
        self.assertVdsoIsReadelfs("i386-pie")
        self.assertVdsoIsReadelfs("i386-static")

    def test_kernel_and_modules(self):
        kernel = write_elf("kernel", Path("/sys/kernel/notes").read_bytes())
        ids = readelf_ids([kernel, os.environ["PERFLEDGER_KO"]]).values()
        self.assertNotIn(None, ids)
        self.assertEqual([only(self.recording.maps(), pid=0, path=path)["build_id"]
                          for path in ("[kernel.kallsyms]", "[perfledger]")], list(ids))

    def test_process_that_was_already_running(self):
        self.assertIdsAreReadelfs({row["path"] for row in self.running})
        for row in self.running:
            self.assertTrue(select(self.recording.maps(), **row), row)

    @classmethod
    def map_in_a_thread(cls):
        def work():
            with open(elf("fields", b"fields", offset=3 * mmap.PAGESIZE), "r+b") as file:
                cls.times = [time.monotonic_ns()]
                with mmap.mmap(file.fileno(), 2 * mmap.PAGESIZE, offset=mmap.PAGESIZE,
                               prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC):
                    cls.times.append(time.monotonic_ns())
                    cls.fields = only(own_code(), path=str(cls.top / "fields"))

        cls.thread = threading.Thread(target=work)
        cls.thread.start()
        cls.thread.join()

    def test_fields_are_those_of_proc(self):
        row = only(self.recording.maps(), **self.fields)
        self.assertEqual((row["tid"], row["build_id_len"]), (self.thread.native_id, 6))
        (start,), = self.recording.sql("SELECT start_ns FROM origin")
        self.assertWithin(*self.times, start + row["time"] * 1e9)


class Lifetimes(Recorded):
    # A digest covers one piece of a file, two adjacent pieces, or two with a gap.
    OFFSETS = 512, 100_000, 300_000

    @classmethod
    def map_overlay(cls):
        for name in "lower", "upper", "work", "merged":
            os.mkdir(name)
        elf("lower/file", b"below")
        elf("lower/outside", b"below, in a section", in_segment=False)
        run("mount", "-t", "overlay", "-o", "lowerdir=lower,upperdir=upper,workdir=work", "overlay",
            "merged")
        cls.addClassCleanup(run, "umount", cls.top / "merged")
        map_code("merged/file")
        map_code("merged/outside")
        map_code(elf("merged/file", b"above"))

    def test_overlayfs_before_and_after_copy_up(self):
        expected = readelf_ids(self.top / path
                               for path in ("lower/file", "upper/file", "lower/outside"))
        self.assertEqual(self.ids("merged/file") + self.ids("merged/outside"),
                         list(expected.values()))

    def test_module_that_was_loaded_meanwhile(self):
        if not Path("/sys/module/overlay/notes").exists():
            self.skipTest("overlayfs is built into this kernel")
        notes = Path("/sys/module/overlay/notes/.note.gnu.build-id").read_bytes()
        self.assertEqual(only(self.recording.maps(), pid=0, path="[overlay]")["build_id"],
                         readelf_id(write_elf("module", notes)))

    @classmethod
    def map_nameless(cls):
        cls.nameless = [elf("in-memory", b"memfd"), elf("doomed", b"deleted"),
                        elf("in-memory-2", b"memfd 2", in_segment=False),
                        elf("doomed-2", b"deleted 2", in_segment=False)]
        cls.nameless_ids = list(readelf_ids(cls.nameless).values())
        run("pl-map", "--memfd", *cls.nameless[::2], "--unlink", *cls.nameless[1::2])

    def test_memfd(self):
        self.assertEqual(self.ids("/memfd:in-memory (deleted)") +
                         self.ids("/memfd:in-memory-2 (deleted)"), self.nameless_ids[::2])

    def test_deleted_file(self):
        self.assertEqual(self.ids("doomed (deleted)") + self.ids("doomed-2 (deleted)"),
                         self.nameless_ids[1::2])

    @classmethod
    def map_versions(cls):
        cls.versions = [elf(f"version-{i}", b"version %d" % i, in_segment=i < 3) for i in range(5)]
        for version in cls.versions:
            os.link(version, "next")
            os.rename("next", "replaced")
            map_code("replaced")
        for contents in [version.read_bytes() for version in cls.versions[:3]]:
            with open("overwritten", "ab"), open("overwritten", "r+b") as file:
                file.write(contents)
            map_code("overwritten")

    def test_file_replaced_at_the_same_path(self):
        self.assertEqual(self.ids("replaced"), list(readelf_ids(self.versions).values()))

    def test_file_overwritten_in_place(self):
        self.assertEqual(self.ids("overwritten"), list(readelf_ids(self.versions[:3]).values()))

    @classmethod
    def map_faster_than_the_collector(cls):
        cls.recording.process.send_signal(signal.SIGSTOP)
        for i in range(3):
            map_code(elf("rushed", b"rushed %d" % i, in_segment=False))
        for offset in cls.OFFSETS:
            for i in range(2):
                path = elf(f"same-time-{offset}", b"tick %d" % i, offset=offset, in_segment=False)
                os.utime(path, (1, 1))
                map_code(path)
        cls.recording.process.send_signal(signal.SIGCONT)

    def test_file_overwritten_before_it_could_be_read_never_has_a_later_id(self):
        self.assertEqual(self.ids("rushed"), [None, None, readelf_id(self.top / "rushed")])
        self.assertEqual([(row["status"], row["content_id"]) for row in self.rows("rushed")[:2]],
                         [("changed", None)] * 2)
        self.assertEqual(self.recording.report()["lost"]["files"], 2 + len(self.OFFSETS))

    def test_overwrite_that_keeps_the_size_and_the_mtime(self):
        for path in (self.top / f"same-time-{offset}" for offset in self.OFFSETS):
            self.assertEqual([(row["status"], row["build_id"]) for row in self.rows(path)],
                             [("changed", None), ("build-id", readelf_id(path))])

    @classmethod
    def map_in_a_namespace(cls):
        os.mkdir("private")
        cls.originals = [elf("a", b"namespace"), elf("b", b"namespace too", in_segment=False)]
        elf("private/a", b"decoy")
        elf("private/b", b"decoy")
        run("unshare", "--mount", "sh", "-ec", "busybox mount -t tmpfs none private; "
            "busybox cp a b private; exec pl-map private/a private/b")

    def test_mount_namespace_that_is_gone(self):
        self.assertEqual(self.ids("private/a") + self.ids("private/b"),
                         list(readelf_ids(self.originals).values()))

    @classmethod
    def map_and_change(cls):
        output = run("pl-map", "--dlopen", FIXTURES / "one.so", FIXTURES / "two.so",
                     "--mprotect", elf("protected", b"mprotect"),
                     "--mremap", elf("moved", b"mremap"), "--grow", elf("grown", b"grown"),
                     "--data", elf("data", b"data")).stdout
        cls.addresses = [int(line) for line in output.split()]

    def starts(self, path):
        return [int(row["start"], 16) for row in self.rows(path)]

    def test_dlopen_reusing_an_address(self):
        one, two = FIXTURES / "one.so", FIXTURES / "two.so"
        self.assertEqual(self.addresses[0], self.addresses[1])
        self.assertEqual(self.starts(one), self.starts(two))
        self.assertEqual(len(set(self.assertIdsAreReadelfs([one, two]).values())), 2)

    def test_mprotect_to_executable(self):
        self.assertIdsAreReadelfs(["protected"])
        self.assertEqual(self.starts("protected"), [self.addresses[2]])
        self.assertEqual(self.rows("data"), [])

    def test_mremap(self):
        self.assertIdsAreReadelfs(["moved"])
        self.assertEqual(self.starts("moved")[1:], [self.addresses[3]])

    def test_mremap_in_place(self):
        self.assertIdsAreReadelfs(["grown"])
        start = self.addresses[4]
        self.assertEqual([(row["start"], row["end"]) for row in self.rows("grown")],
                         [(hex(start), hex(start + pages * mmap.PAGESIZE)) for pages in (1, 2)])


@ktap.kernels("6.12")
class Compile(Case):
    def test_every_id_of_a_real_compile(self):
        Path("hello.c").write_text('int say(void); int main(void) { say(); }\n')
        Path("say.c").write_text('int puts(const char *); int say(void) { return puts("hi"); }\n')
        Path("Makefile").write_text("CC = gcc\nrun: hello; ./hello\nhello: hello.o say.o\n")
        recording = record("-a", "-I", 1000, "--strict", "--", "make", "-j2")
        rows = [row for row in recording.maps() if row["pid"] and row["path"].startswith("/")]
        expected = readelf_ids({row["path"] for row in rows})
        wrong = [row for row in rows if row["build_id"] != expected[row["path"]]]
        note(f"{len(rows)} mappings of {len(expected)} files, {len(wrong)} unlike readelf's")
        self.assertEqual(wrong, [])
        self.assertLessEqual({"make", "cc1", "collect2", "hello"},
                             {Path(path).name for path in expected})
        self.assertEqual(len(select(recording.rows("process"), comm="cc1")), 2)
        self.assertRegex(perfledger("maps", recording.path, "--comm", "hello").stdout,
                         f"{expected[str(self.directory / 'hello')]} +{self.directory}/hello\n")
