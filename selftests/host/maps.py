# SPDX-License-Identifier: GPL-2.0
"""maps, on recordings of known contents."""

import sqlite3

from host_cli import SECOND, START, RecordingCase

BUILD_ID, NO_BUILD_ID, TIMED_OUT, PENDING = 0, 1, 9, 7
LONG_ID = "00ab" * 32
KERNEL = 0xffffffff81000000


class Maps(RecordingCase):
    def setUp(self):
        super().setUp()
        s = self.builder()
        s.thread(1, "cc1", tid=10)
        s.thread(2, "ld", tid=20)
        s.send("file", 1, "/bin/a", 5, PENDING, None, None)
        s.send("file", 2, "/bin/a", 5, BUILD_ID, "00", None)
        s.send("file", 3, "/lib/b", 6, NO_BUILD_ID, None, "5a" * 32)
        s.send("file", 4, b"/fuse/\xff", 7, TIMED_OUT, None, None)
        s.send("file", 5, "/bin/a", 5, BUILD_ID, LONG_ID, None)
        s.send("mapping", 1, 10, 11, START + SECOND // 2, 0x1000, 0x2000, 0x3000, 5, 1)
        s.send("mapping", 0, 0, 0, 0, KERNEL, 0x1000, 0, 5, 2)
        for file in 3, 4, 5:
            s.send("mapping", 2, 20, 20, START, 0x1000, 0x1000, 0, 7, file)
        s.loss("mmap_records", 3)
        s.commit()
        s.send("file", 1, "/bin/a", 5, BUILD_ID, LONG_ID, None)
        s.close()

    def test_rows(self):
        listing = self.json("maps")
        first, kernel, hashed, hung, _ = listing["rows"]
        self.assertEqual(first, dict(
            time=0.5, pid=10, tid=11, process_id=1, comm="cc1", start="0x1000", end="0x3000",
            offset="0x3000", prot="r-xp", path="/bin/a", device="8:1", inode=5, build_id=LONG_ID,
            build_id_len=64, content_id=None, status="build-id"))
        self.assertEqual((kernel["pid"], kernel["start"], kernel["build_id"]),
                         (0, hex(KERNEL), "00"))
        self.assertEqual((hashed["build_id"], hashed["content_id"]), (None, "5a" * 32))
        self.assertEqual((hung["path"], hung["status"]), (r"/fuse/\xff", "timed-out"))
        self.assertEqual(listing["lost"]["mmap_records"], 3)
        self.assertRegex(self.perfledger("maps").stdout,
                         r"content:5a5a.*/lib/b\n.*\[timed-out\](?s:.*)mappings: 3")

    def test_files_are_distinct_by_identity(self):
        self.assertCountEqual(
            [(row["build_id"], row["mappings"]) for row in self.csv("maps", "--files")
             if row["path"] == "/bin/a"], [("00", "1"), (LONG_ID, "2")])

    def test_filters(self):
        self.assertEqual(len(self.json("maps", "--pid", "20")["rows"]), 3)
        self.assertEqual(len(self.json("maps", "--files", "--comm", "cc1")["rows"]), 1)
        self.assertIn("no mapping matches", self.perfledger("maps", "--pid", "3").stdout)

    def test_the_view_agrees(self):
        db = sqlite3.connect("perfledger.db")
        self.addCleanup(db.close)
        keys = "pid", "comm", "prot", "path", "device", "build_id", "content_id", "status"
        self.assertEqual(list(db.execute(f"SELECT time_s, address, {','.join(keys)} FROM maps")),
                         [tuple(row[key] for key in ("time", "start", *keys))
                          for row in self.json("maps")["rows"]])

    def test_a_recording_without_maps_says_so(self):
        self.builder(maps="none").close()
        self.assertRefused(["maps"], "recorded without mappings")


class Runs(RecordingCase):
    """A thread's mappings in a row are stored together."""

    def setUp(self):
        super().setUp()
        s = self.builder()
        s.thread(1, "many", tid=10)
        for file in 1, 2:
            s.send("file", file, f"/lib/{file}", file, BUILD_ID, "00", None)
        self.sent = [(10 + i // 700, START + 1000 * i, 0x7f0000000000 + (i << 16),
                      4096 * (1 + i % 3), 4096 * (i % 5000), 1 + i % 2) for i in range(6000)]
        # None of these can follow another: unaligned, in the kernel's half, and back in time.
        self.sent[100:103] = [(10, START + 10**5, 0x1001, 1, 0, 1),
                              (10, START + 10**5, KERNEL, 1, 0, 1), (10, START, 0x1000, 1, 0, 1)]
        for tid, time, address, length, offset, file in self.sent:
            s.send("mapping", 1, 10, tid, time, address, length, offset, 5, file)
        s.commit()
        s.close()
        self.db = sqlite3.connect("perfledger.db")
        self.addCleanup(self.db.close)

    def test_every_mapping_comes_back_in_order(self):
        expected = [(tid, (time - START) / SECOND, hex(address), length, offset, f"/lib/{file}")
                    for tid, time, address, length, offset, file in self.sent]
        self.assertEqual(self.db.execute("SELECT tid, time_s, address, length, file_offset, path "
                                         "FROM maps").fetchall(), expected)
        self.assertEqual([(row["tid"], row["time"], row["start"],
                           int(row["end"], 16) - int(row["start"], 16), int(row["offset"], 16),
                           row["path"]) for row in self.json("maps")["rows"]], expected)
        self.assertLess(self.db.execute("SELECT count(*) FROM mappings").fetchone()[0], 100)

    def test_damage_is_refused(self):
        for more in "x", "[1]", "[[1,2]]", "[[1,2,0]]", "[[1,2,999999]]", '[[1,"2",1]]':
            with self.subTest(more):
                self.db.execute("UPDATE mappings SET more = ? WHERE rowid = 1", [more])
                self.db.commit()
                self.assertRefused(["maps", "--files"], "some mappings make no sense")
